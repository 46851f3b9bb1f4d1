package rust

import (
	"context"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// command is a program, as cargo would have run it.
type command struct {
	dir       string
	args, env []string
}

// compilePackage builds a package's programs and its doctests. Cargo takes both in
// one run, and so uses more cores, only when it is told no targets and builds its usual ones.
func (b *build) compilePackage(ctx context.Context, c *crate, units []*unit) error {
	isSpare := func(t *target) bool {
		asks := func(isDoc bool) bool {
			return slices.ContainsFunc(units, func(u *unit) bool { return u.target == t && u.isDoc == isDoc })
		}
		return t.kind == "example" || t.isTested() != asks(false) || t.hasDoctests() != asks(true)
	}
	if len(units) > 0 && !slices.ContainsFunc(c.targets, isSpare) {
		report, err := b.cargoTest(ctx, c, nil)
		if err != nil {
			return err
		}
		units = slices.DeleteFunc(units, func(u *unit) bool { return b.record(u, report) })
	}
	for _, isDoc := range []bool{false, true} {
		if err := b.compile(ctx, slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.isDoc != isDoc })); err != nil {
			return err
		}
	}
	return nil
}

// compile builds units of one package: programs, or its doctests. Cargo stops
// at the first that fails, so it is run again for the rest.
func (b *build) compile(ctx context.Context, units []*unit) error {
	if len(units) == 0 {
		return nil
	}
	report, err := b.cargoTest(ctx, units[0].target.crate, units)
	if err != nil {
		return err
	}
	var missing, failed []*unit
	for _, u := range units {
		if b.record(u, report) {
			continue
		}
		if missing = append(missing, u); report.failedRoots[u.target.root] && u.target.kind != "lib" {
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
func (b *build) cargoTest(ctx context.Context, c *crate, units []*unit) (*cargoReport, error) {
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
	runner := "CARGO_TARGET_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(b.toolchain.triple)) + "_RUNNER"
	report := newCargoReport(c.workspace.dir)
	result, err := b.host.Run(ctx, b.checkout, sandbox.Spec{
		Args: args, Dir: c.dir, Stdout: report, Stderr: report.stderr, Mounts: slices.Concat(b.buildMounts(b.dir), b.overlay),
		Env: slices.Concat(buildEnv, []string{"FENCEPOST_WITNESS=" + b.witness, runner + "=" + witnessFolder + "/recorder", "RUSTDOC=" + witnessFolder + "/recorder"}),
	})
	if result.Exceeded != "" {
		_, _ = io.WriteString(report.stderr, "\nThe build was stopped at the sandbox's limit on "+string(result.Exceeded)+".")
	}
	return report, err
}

// record takes a unit's command from the recorder, and reports whether there was one.
func (b *build) record(u *unit, report *cargoReport) bool {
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
		return false
	}
	// A test that runs cargo itself must get the real programs.
	env := slices.DeleteFunc(read(".env"), func(entry string) bool {
		return strings.Contains(entry, witnessFolder) || strings.HasPrefix(entry, "FENCEPOST_WITNESS=") || !strings.Contains(entry, "=")
	})
	// Cargo tells rustdoc of the runner too.
	if at := slices.Index(args, witnessFolder+"/recorder"); u.isDoc && at > 1 {
		args = slices.Delete(args, at-1, at+1)
	}
	b.commands[u] = command{args[0], args[1:], env}
	return true
}
