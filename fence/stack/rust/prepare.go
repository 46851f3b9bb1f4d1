package rust

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// Where things are inside a sandbox.
const (
	// vendorFolder holds a configuration that cargo finds above any checkout.
	vendorFolder   = "/.cargo"
	witnessFolder  = "/fencepost/rust/witness"
	compiledFolder = "/fencepost/rust/compiled"
	outFolder      = "/fencepost/rust/out"
	targetFolder   = outFolder + "/target"
	receiptsFile   = "/fencepost/rust/receipts"
	switchFile     = "/fencepost/rust/switch"
)

//go:embed witness/*.rs
var witnessFiles embed.FS

// Prepare does not use the checkout. What it caches is made from a skeleton of
// the repository, so that the digest of that covers all that had a hand in it.
func (p *project) Prepare(ctx context.Context, _ stack.Lay) (err error) {
	if p.toolchain, err = p.chooseToolchain(ctx); err != nil {
		return err
	}
	tools := stack.Tools{
		Version: p.toolchain.version,
		Path:    []string{filepath.Join(p.toolchain.root, "bin")},
		Env: []string{
			"CARGO_NET_OFFLINE=true", "CARGO_TARGET_DIR=" + sandbox.Home + "/target", "CARGO_TERM_COLOR=never",
			"CARGO_PROFILE_DEV_DEBUG=0", "CARGO_PROFILE_TEST_DEBUG=0", "RUSTC_WRAPPER=",
		},
		TestCommand: p.testCommand(),
	}
	if p.toolchain.root != "/usr" && p.toolchain.root != "/usr/local" {
		tools.Mounts = []sandbox.Mount{{Source: p.toolchain.root, Target: p.toolchain.root}}
	}
	if p.witnessDir, err = p.installWitness(ctx, p.host.Alone(tools)); err != nil {
		return err
	}
	skeleton, err := p.skeleton(ctx)
	if err != nil {
		return err
	}
	key := []string{filepath.Base(p.witnessDir)}
	for _, name := range slices.Sorted(maps.Keys(skeleton)) {
		key = append(key, name, string(skeleton[name]))
	}
	for _, c := range p.tested() {
		key = append(key, c.dir, fmt.Sprint(p.featureOptions(c)))
	}
	installed, err := p.host.Install("rust-dependencies", stack.Digest(key...), func(into string) error {
		return p.install(ctx, tools, skeleton, into)
	})
	if err != nil {
		return err
	}
	p.compiled, p.vendored = filepath.Join(installed, "out"), filepath.Join(installed, "cargo", "vendor")
	tools.Mounts = append(tools.Mounts, sandbox.Mount{Source: filepath.Join(installed, "cargo"), Target: vendorFolder})
	p.host.Provide(tools)
	return nil
}

func (p *project) testCommand() string {
	var commands []string
	for _, c := range p.tested() {
		words := append([]string{"cargo", "test"}, p.featureOptions(c)...)
		dir := c.dir
		if w := c.workspace; len(w.members) > 1 && len(words) == 2 {
			if dir = w.dir; len(w.Workspace.DefaultMembers) == 0 {
				words = append(words, "--workspace")
			}
		}
		command := strings.Join(words, " ")
		if dir != "." {
			command = "(cd " + dir + " && " + command + ")"
		}
		if !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	return strings.Join(commands, "\n")
}

func (p *project) installWitness(ctx context.Context, host *stack.Host) (string, error) {
	files, key := map[string][]byte{}, []string{p.toolchain.version}
	entries, _ := witnessFiles.ReadDir("witness") // they are embedded
	for _, entry := range entries {
		files[entry.Name()], _ = fs.ReadFile(witnessFiles, "witness/"+entry.Name())
		key = append(key, string(files[entry.Name()]))
	}
	// Its macros must take every expression that the standard ones do.
	edition := "2021"
	if p.toolchain.atLeast("1.85") {
		edition = "2024"
	}
	return p.host.Install("rust-witness", stack.Digest(key...), func(into string) error {
		if err := stack.WriteFiles(into, files); err != nil {
			return err
		}
		for _, args := range [][]string{{"witness.rs", "-O", "--crate-type=rlib", "--crate-name=fencepost_witness"}, {"wrapper.rs"}, {"recorder.rs"}} {
			output, ok, err := host.Output(ctx, into, sandbox.Spec{Args: append([]string{"rustc", "--edition", edition, "--cap-lints=allow"}, args...)})
			if err != nil {
				return err
			}
			if !ok {
				return fault.New("Rust %s on the host cannot compile Fencepost's part of the tests.", p.toolchain.release).
					Then("Check that the toolchain is whole, and that the host has a linker (`cc`).").With(output)
			}
		}
		return nil
	})
}
