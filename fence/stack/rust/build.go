package rust

import (
	"bytes"
	"context"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// maxScript bounds what is read of one file in a checkout.
const maxScript = 64 << 20

var buildEnv = []string{"CARGO_TARGET_DIR=" + targetFolder, "CARGO_INCREMENTAL=0"}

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

	commands map[*unit]command
	broken   map[*unit]stack.Process
	listings sync.Map // the names in each unit's program
}

// placedDoctest is a doctest in the tree that is built. One that the delivery added has no name.
type placedDoctest struct {
	frozenDoctest
	lines []int
}

// command is a program, as cargo would have run it.
type command struct {
	dir       string
	args, env []string
}

func (p *project) Build(ctx context.Context, tree stack.Tree, asked []stack.Unit) (_ stack.Build, err error) {
	b := &build{
		project: p, secrets: newSecrets(), checkout: tree.Dir,
		doctests: map[string][]placedDoctest{}, blanked: map[string]bool{}, commands: map[*unit]command{}, broken: map[*unit]stack.Process{},
	}
	if reason := p.refusal(tree); reason != "" {
		return refusedBuild(reason), nil
	}
	if b.dir, err = p.newOutFolder(ctx, tree); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	var units []*unit
	for _, u := range asked {
		units = append(units, p.unit(u.Name))
	}
	if err := b.instrument(units, tree.Changed); err != nil {
		return nil, err
	}
	for _, c := range p.tested() {
		for _, isDoc := range []bool{false, true} {
			group := slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.target.crate != c || u.isDoc != isDoc })
			if err := b.compile(ctx, group); err != nil {
				return nil, err
			}
		}
	}
	return b, nil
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

// readRegular returns a file below dir, or nil if it is anything but a regular file.
func readRegular(dir, name string) []byte {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer func() { _ = root.Close() }()
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxScript {
		return nil
	}
	text, _ := root.ReadFile(name)
	return text
}

// instrument writes the copies of the units' files that are compiled in their place.
func (b *build) instrument(units []*unit, changed []string) error {
	ids, roots, names := map[string]bool{}, map[string]*target{}, map[string]bool{}
	for _, name := range changed {
		names[name] = isRust(name) || stack.IsProse(name)
	}
	for _, u := range units {
		roots[u.target.root] = u.target
		for _, name := range u.files {
			names[name] = true
		}
		for _, test := range u.declared {
			ids[test.id] = true
		}
	}
	copies := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !names[name] {
			continue
		}
		text, f, t := readRegular(b.checkout, name), b.files[name], roots[name]
		if hasConst := bytes.Contains(text, []byte(constBlankMark)); hasConst || bytes.Contains(text, []byte(blankMark)) {
			b.blanked[name] = hasConst
		}
		if f == nil {
			f = &file{}
		}
		s := readScript(name, text)
		in := &instrumenter{secrets: b.secrets, name: name, crate: f.crate, ids: ids, watchesMain: t != nil && !isOn(t.Harness, true)}
		in.watchesExits = slices.ContainsFunc(units, func(u *unit) bool { return !u.hasHarness() && slices.Contains(u.files, name) })
		b.placeDoctests(in, s, f)
		if s.root != nil && f.crate != nil {
			in.items(s.root, "", f.isTestCode())
		}
		if t != nil {
			in.canaries(t, len(text))
		}
		if text != nil && len(in.edits) > 0 {
			copies[name] = stack.Apply(text, in.edits)
			b.overlay = append(b.overlay, sandbox.Mount{Source: filepath.Join(b.dir, "overlay", name), Target: path.Join(stack.Checkout, name)})
		}
	}
	return writeFiles(filepath.Join(b.dir, "overlay"), copies)
}

// placeDoctests finds where the frozen tree's doctests are now.
func (b *build) placeDoctests(in *instrumenter, s *script, f *file) {
	unplaced := slices.Clone(f.doctests)
	for _, test := range doctestsOf(s.docs) {
		placed, digest := placedDoctest{lines: test.lineNumbers(s.text)}, test.digest()
		if i := slices.IndexFunc(unplaced, func(frozen frozenDoctest) bool { return frozen.digest == digest }); i >= 0 {
			placed.frozenDoctest, unplaced = unplaced[i], slices.Delete(slices.Clone(unplaced), i, i+1)
		}
		if placed.watched && test.canBeInstrumented() {
			in.doctest(test, placed.name)
		}
		b.doctests[in.name] = append(b.doctests[in.name], placed)
	}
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
		text := readRegular(filepath.Join(b.dir, "out"), path.Join("commands", name+extension))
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
