package rust

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/registry"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// skeleton returns the manifests and cargo's configuration, with stubs for all source.
func (p *project) skeleton(ctx context.Context) (map[string][]byte, error) {
	files, err := p.source.Read(ctx, p.source.Files(func(name string) bool {
		base := path.Base(name)
		return p.isVendored(name) || base == "Cargo.toml" || base == "Cargo.lock" || isCargoConfig(name)
	})...)
	stub := func(name, text string) {
		if filepath.IsLocal(name) {
			files[name] = []byte(text)
		}
	}
	for _, c := range p.crates {
		if !slices.ContainsFunc(c.targets, (*target).isProduct) {
			stub(path.Join(c.dir, "src/lib.rs"), "")
		}
		if p.source.Has(c.buildScript()) {
			stub(c.buildScript(), "fn main() {}\n")
		}
		for _, t := range c.targets {
			if t.kind == "lib" {
				stub(t.root, "")
			} else if t.kind == "bin" || t.isListed {
				stub(t.root, "fn main() {}\n")
			}
		}
		// One test has the development dependencies compiled, so a new one costs no install.
		stub(path.Join(c.dir, "tests/skeleton.rs"), "")
	}
	return files, err
}

func isCargoConfig(name string) bool {
	return stack.HasPart(path.Dir(name), ".cargo") && strings.TrimSuffix(path.Base(name), ".toml") == "config"
}

func (p *project) install(ctx context.Context, tools stack.Tools, skeleton map[string][]byte, into string) error {
	dir, err := os.MkdirTemp(p.host.Scratch, "skeleton-")
	if err != nil {
		return err
	}
	defer func() { _ = sandbox.RemoveAll(dir) }()
	vendor, out := filepath.Join(into, "cargo"), filepath.Join(into, "out")
	for _, folder := range []string{vendor, out, filepath.Join(out, "target")} {
		if err := os.Mkdir(folder, 0o700); err != nil {
			return err
		}
	}
	if err := stack.WriteFiles(dir, skeleton); err != nil {
		return err
	}
	if err := p.download(ctx, p.host.Alone(tools), dir, vendor, skeleton); err != nil {
		return err
	}
	tools.Mounts = append(slices.Clone(tools.Mounts), sandbox.Mount{Source: vendor, Target: vendorFolder})
	return p.compileDependencies(ctx, p.host.Alone(tools), dir, into)
}

// download copies the dependencies' source, in a sandbox that reaches only the operator's registry.
func (p *project) download(ctx context.Context, host *stack.Host, dir, into string, skeleton map[string][]byte) error {
	var manifests []string
	for _, c := range p.tested() {
		if name := path.Join(c.workspace.dir, "Cargo.toml"); !slices.Contains(manifests, name) && !vendorsItself(c, skeleton) {
			manifests = append(manifests, name)
		}
	}
	if len(manifests) == 0 {
		return nil
	}
	proxy, err := operatorRegistry()
	if err != nil {
		return err
	}
	args := []string{
		"cargo", "vendor", "--respect-source-config", "--versioned-dirs", "/vendored/vendor",
		"--config", `source.crates-io.replace-with="host"`, "--config", `source.host.registry="sparse+` + registry.Address + `/"`,
		"--manifest-path=" + path.Join(stack.Checkout, manifests[0]),
	}
	for _, name := range manifests[1:] {
		args = append(args, "--sync="+path.Join(stack.Checkout, name))
	}
	host.Progress("Downloading the dependencies of " + strings.Join(manifests, ", "))
	output, ok, err := host.Output(ctx, dir, sandbox.Spec{
		Args: args, Dir: sandbox.Home, // away from the repository's configuration, which can name programs
		Env:    []string{"CARGO_NET_OFFLINE=false", "CARGO_NET_RETRY=1"},
		Mounts: []sandbox.Mount{{Source: into, Target: "/vendored", Writable: true}},
		Serve:  map[int]http.Handler{registry.Port: proxy},
	})
	if err != nil {
		return err
	}
	if !ok {
		return fault.New("The dependencies of `%s` could not be downloaded.", strings.Join(manifests, "`, `")).
			Then("Check that `cargo fetch` works there. Vendor any that come from git or from a second registry.").With(output)
	}
	if err := os.MkdirAll(filepath.Join(into, "vendor"), 0o700); err != nil {
		return err
	}
	config := "[source.crates-io]\nreplace-with = \"fencepost\"\n[source.fencepost]\ndirectory = \"" + vendorFolder + "/vendor\"\n"
	return os.WriteFile(filepath.Join(into, "config.toml"), []byte(config), 0o600)
}

// vendorsItself reports whether the repository's configuration takes a package's dependencies from a folder.
func vendorsItself(c *crate, skeleton map[string][]byte) bool {
	for name, text := range skeleton {
		var settings cargoSettings
		if isCargoConfig(name) && stack.Within(c.dir, path.Dir(path.Dir(name))) && toml.Unmarshal(text, &settings) == nil &&
			settings.Source[settings.Source["crates-io"].ReplaceWith].Directory != "" {
			return true
		}
	}
	return false
}

// compileDependencies fills the folder that every target folder starts as. What
// fails to compile here is left to each build, which can say why.
func (p *project) compileDependencies(ctx context.Context, host *stack.Host, dir, into string) error {
	cargo := func(c *crate, stdout io.Writer, args ...string) (ok bool, err error) {
		result, err := host.Run(ctx, dir, sandbox.Spec{
			Args: append([]string{"cargo"}, args...), Dir: c.dir, Env: buildEnv, Stdout: stdout, Stderr: io.Discard,
			Mounts: p.buildMounts(into),
		})
		return result.ExitCode == 0, err
	}
	for _, c := range p.tested() {
		var tree strings.Builder
		ok, err := cargo(c, &tree, append([]string{"tree", "--prefix=none", "--format={p}"}, p.featureOptions(c)...)...)
		if err != nil {
			return err
		}
		clean, hasForeign := []string{"clean"}, false
		for line := range strings.Lines(tree.String()) {
			if name, _, _ := strings.Cut(line, " "); strings.Contains(line, "("+stack.Checkout) {
				clean = append(clean, "--package="+name)
			} else {
				hasForeign = true
			}
		}
		if !ok || !hasForeign {
			continue
		}
		host.Progress("Compiling the dependencies of " + c.Package.Name)
		for _, args := range [][]string{{"test", "--no-run", "--tests"}, {"build"}} {
			if _, err := cargo(c, io.Discard, append(args, p.featureOptions(c)...)...); err != nil {
				return err
			}
		}
		// Cargo goes by modification times, and would take a stub for any older source.
		if ok, err := cargo(c, io.Discard, clean...); err != nil || !ok {
			return errors.Join(err, sandbox.RemoveAll(filepath.Join(into, "out", "target")))
		}
	}
	return nil
}
