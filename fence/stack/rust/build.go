package rust

import (
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// buildEnv keeps all that cargo makes in one folder, wherever the repository's configuration would put it.
var buildEnv = []string{"CARGO_TARGET_DIR=" + targetFolder, "CARGO_BUILD_BUILD_DIR=" + targetFolder, "CARGO_INCREMENTAL=0"}

// build is the test programs of one tree.
type build struct {
	*project
	secrets
	checkout string
	dir      string
	// overlay lays the instrumented files over the checkout's.
	overlay []sandbox.Mount
	// doctests holds those of the tree, by file.
	doctests map[string][]placedDoctest
	// blanked holds the scripts with emptied functions; true where one is a `const fn`.
	blanked map[string]bool
	// switches holds, by script, the edits that put blanks behind a switch.
	switches map[string][]stack.Edit

	commands map[*unit]command
	broken   map[*unit]stack.Process
	listings sync.Map // the names in each unit's program
}

// command is a program, as cargo would have run it.
type command struct {
	dir       string
	args, env []string
}

func (p *project) Build(ctx context.Context, tree stack.Tree, units []stack.Unit) (stack.Build, error) {
	if reason := p.refusal(tree); reason != "" {
		return refusedBuild(reason), nil
	}
	b := p.newBuild(tree)
	if err := b.make(ctx, tree, units); err != nil {
		return nil, err
	}
	return b, nil
}

func (p *project) newBuild(tree stack.Tree) *build {
	return &build{
		project: p, secrets: newSecrets(), checkout: tree.Dir, doctests: map[string][]placedDoctest{},
		blanked: map[string]bool{}, switches: map[string][]stack.Edit{}, commands: map[*unit]command{}, broken: map[*unit]stack.Process{},
	}
}

// make compiles the units' programs. After an error there is nothing to close.
func (b *build) make(ctx context.Context, tree stack.Tree, asked []stack.Unit) (err error) {
	if b.dir, err = b.newOutFolder(ctx, tree); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	// In the project's order, a library comes before the tests that use it.
	units := slices.DeleteFunc(slices.Clone(b.units), func(u *unit) bool {
		return !slices.ContainsFunc(asked, func(other stack.Unit) bool { return other.Name == u.Name })
	})
	if err := b.instrument(units, tree.Changed); err != nil {
		return err
	}
	for _, c := range b.tested() {
		for _, isDoc := range []bool{false, true} {
			group := slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.target.crate != c || u.isDoc != isDoc })
			if err := b.compile(ctx, group); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *build) Close() { _ = sandbox.RemoveAll(b.dir) }

// refusedBuild fails as one that the compiler refused would, so that the writer can mend an innocent clash.
type refusedBuild string

func (reason refusedBuild) Run(context.Context, stack.Unit, []string, func(stack.Event)) (stack.Process, error) {
	return stack.Process{Unbuilt: true, Output: string(reason)}, nil
}

func (refusedBuild) Close() {}

// newOutFolder returns a folder whose `out` holds a target folder with only the dependencies in it.
func (p *project) newOutFolder(ctx context.Context, tree stack.Tree) (string, error) {
	dir, err := os.MkdirTemp(p.host.Scratch, "rust-")
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Join(dir, "out", "commands"), 0o700); err != nil {
		return "", err
	}
	if _, err := os.Lstat(filepath.Join(p.compiled, "target")); err != nil {
		return dir, nil
	}
	// The dependencies' build scripts had a hand in that folder, so it is copied inside a sandbox.
	_, ok, err := p.host.Output(ctx, tree.Dir, sandbox.Spec{
		Args:   []string{"cp", "-a", compiledFolder + "/target", targetFolder},
		Mounts: []sandbox.Mount{{Source: p.compiled, Target: compiledFolder}, outMount(dir)},
	})
	if err == nil && !ok {
		err = sandbox.RemoveAll(filepath.Join(dir, "out", "target")) // the build will make it anew
	}
	return dir, err
}

func outMount(dir string) sandbox.Mount {
	return sandbox.Mount{Source: filepath.Join(dir, "out"), Target: outFolder, Writable: true}
}

// compile builds units of one package: all programs, or its doctests. Cargo stops
// at the first that fails, so it is run again for the rest.
func (b *build) compile(ctx context.Context, units []*unit) error {
	if len(units) == 0 {
		return nil
	}
	report, err := b.cargoTest(ctx, units)
	if err != nil {
		return err
	}
	var missing, failed []*unit
	for _, u := range units {
		if recorded, ok := b.recorded(u, report); ok {
			b.commands[u] = recorded
		} else if missing = append(missing, u); report.failedRoots[u.target.root] && u.target.kind != "lib" {
			failed = append(failed, u)
		}
	}
	if len(failed) == 0 && len(missing) > 1 && missing[0].target.kind == "lib" && report.failedRoots[missing[0].target.root] {
		failed = missing[:1] // perhaps only as a test, and then the others still build
	}
	if len(failed) == 0 {
		failed = missing
	}
	for _, u := range failed {
		b.broken[u] = b.brokenBy(report)
	}
	return b.compile(ctx, slices.DeleteFunc(slices.Clone(missing), func(u *unit) bool { return slices.Contains(failed, u) }))
}

// brokenBy says how a unit ends that did not compile. The compiler runs macros
// and `const fn`, so there a blank can be missed before any test starts.
func (b *build) brokenBy(report *cargoReport) stack.Process {
	missed := len(b.blanked) > 0
	for name, hasConst := range b.blanked {
		missed = missed && (hasConst || !report.failedFiles[name])
	}
	return stack.Process{Unbuilt: !missed, Completed: missed, BadExit: missed, Output: report.String()}
}

// cargoTest runs `cargo test` with a recorder in place of each program that it would start.
func (b *build) cargoTest(ctx context.Context, units []*unit) (*cargoReport, error) {
	c := units[0].target.crate
	args := append([]string{"cargo", "test", "--message-format=json"}, b.featureOptions(c)...)
	for _, u := range units {
		switch {
		case u.isDoc:
			args = append(args, "--doc")
		case u.target.kind == "lib":
			args = append(args, "--lib")
		default:
			args = append(args, "--"+u.target.kind+"="+u.target.Name)
		}
	}
	recorder := "CARGO_TARGET_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(b.toolchain.triple)) + "_RUNNER"
	if units[0].isDoc {
		recorder = "RUSTDOC"
	}
	report := newCargoReport(c.workspace.dir)
	result, err := b.host.Run(ctx, b.checkout, sandbox.Spec{
		Args: args, Dir: c.dir, Stdout: report, Stderr: report.stderr, Mounts: slices.Concat(b.mounts(), b.overlay),
		Env: slices.Concat(buildEnv, []string{
			"RUSTC_WRAPPER=" + witnessFolder + "/wrapper", "FENCEPOST_WITNESS=" + b.witness, recorder + "=" + witnessFolder + "/recorder",
		}),
	})
	if result.Exceeded != "" {
		_, _ = io.WriteString(report.stderr, "\nThe build was stopped at the sandbox's limit on "+string(result.Exceeded)+".")
	}
	return report, err
}

func (b *build) mounts() []sandbox.Mount {
	return []sandbox.Mount{outMount(b.dir), {Source: b.witnessDir, Target: witnessFolder}}
}

func (b *build) recorded(u *unit, report *cargoReport) (command, bool) {
	name := path.Base(report.programs[program{u.target.root, u.target.Name}])
	if u.isDoc {
		name = "doctests-" + u.target.crate.Package.Name
	}
	read := func(extension string) []string {
		text := stack.ReadRegular(filepath.Join(b.dir, "out"), path.Join("commands", name+extension))
		return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
	}
	args := read(".args")
	if len(args) < 2 {
		return command{}, false
	}
	// A test that runs cargo itself must get the real programs.
	env := slices.DeleteFunc(read(".env"), func(entry string) bool {
		return strings.Contains(entry, witnessFolder) || strings.HasPrefix(entry, "FENCEPOST_WITNESS=") || !strings.Contains(entry, "=")
	})
	return command{args[0], args[1:], env}, true
}
