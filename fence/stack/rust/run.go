package rust

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// failedExit is how the standard test runner ends when a test has failed, as the canary always has.
const failedExit = 101

// run is one process of a unit.
type run struct {
	*build
	unit     *unit
	only     map[string]bool // nil for all
	more     []sandbox.Mount
	report   func(stack.Event)
	receipts *os.File
	env      []string // beside the recorded command's
	process  stack.Process
}

func (b *build) Run(ctx context.Context, asked stack.Unit, only []string, report func(stack.Event)) (stack.Process, error) {
	return b.run(ctx, asked, only, nil, report)
}

func (b *build) run(ctx context.Context, asked stack.Unit, only []string, more []sandbox.Mount, report func(stack.Event)) (stack.Process, error) {
	u := b.unit(asked.Name)
	if process, broken := b.broken[u]; broken {
		return process, nil
	}
	receipts, err := os.CreateTemp(b.dir, "receipts-")
	if err != nil {
		return stack.Process{}, err
	}
	defer func() { _ = receipts.Close() }()
	r := &run{build: b, unit: u, more: more, report: report, receipts: receipts}
	if only != nil {
		r.only = map[string]bool{}
	}
	for _, name := range only {
		r.only[name] = true
	}
	switch {
	case u.isDoc:
		err = r.runDoctests(ctx)
	case u.hasHarness():
		err = r.runTests(ctx)
	default:
		err = r.runWithoutHarness(ctx)
	}
	return r.process, err
}

// start runs the unit's recorded command with more arguments.
func (r *run) start(ctx context.Context, stdout, stderr io.Writer, args ...string) (sandbox.Result, error) {
	c, mounts := r.commands[r.unit], r.buildMounts(r.dir)
	for i := range mounts {
		// The runs of a switched build must leave nothing in the target folder for one another.
		mounts[i].Writable = mounts[i].Writable && len(r.switches) == 0
	}
	spec := sandbox.Spec{
		Args: slices.Concat(c.args, args), Dir: c.dir, Env: slices.Concat(c.env, r.env), Stdout: stdout, Stderr: stderr,
		Mounts: slices.Concat(mounts, r.more, []sandbox.Mount{{Source: r.receipts.Name(), Target: receiptsFile, Writable: true}}),
	}
	if r.unit.isDoc {
		spec.Args, spec.Mounts = append([]string{"rustdoc"}, spec.Args...), append(spec.Mounts, r.overlay...)
	}
	result, err := r.host.RunTests(ctx, r.checkout, spec)
	r.process.Exceeded = result.Exceeded
	return result, err
}

func (r *run) wants(name string) bool { return r.only == nil || r.only[name] }

// list returns the tests in the unit's program, in the order in which they run.
func (r *run) list(ctx context.Context) (names []string, ok bool, err error) {
	if listed, known := r.listings.Load(r.unit); known {
		return listed.([]string), true, nil
	}
	var printed strings.Builder
	capture := sandbox.NewCapture(stack.MaxStepOutput)
	result, err := r.start(ctx, io.MultiWriter(&printed, capture), capture, "--list", "--format=terse")
	for line := range strings.Lines(printed.String()) {
		if name, _, found := strings.Cut(line, ": test\n"); found {
			names = append(names, name)
		} else if name, _, found := strings.Cut(line, ": benchmark\n"); found {
			names = append(names, name)
		}
	}
	// A crate that is configured away has no canary either.
	if r.process.Output = capture.String(); result.ExitCode != 0 || len(names) == 0 && len(r.unit.Tests) > 0 {
		return nil, false, err
	}
	r.listings.Store(r.unit, names)
	return names, true, err
}

// chosen returns those of a program's tests that are to run.
func (r *run) chosen(listed []string) []string {
	var modules []string
	for name := range r.only {
		if module := r.unit.declared[name].module; module != nil {
			modules = append(modules, *module)
		}
	}
	return slices.DeleteFunc(slices.Clone(listed), func(name string) bool {
		_, isDeclared := r.unit.declared[name]
		isGenerated := !isDeclared && slices.ContainsFunc(modules, func(module string) bool { return strings.HasPrefix(name, module) })
		cannotNotice := len(r.blanked) > 0 && !r.unit.owns(name)
		return (!r.wants(name) && !isGenerated || cannotNotice) && name != r.canary
	})
}

func (r *run) runTests(ctx context.Context) error {
	listed, ok, err := r.list(ctx)
	if !ok {
		return err
	}
	names := r.chosen(listed)
	for _, name := range names {
		if name != r.canary {
			r.report(stack.Event{Test: name, Status: stack.Waiting})
		}
	}
	r.reportMissing(func(name string) bool { return slices.Contains(listed, name) })
	outcomes := map[string]outcome{}
	reader := newLibtestReader(names, func(o outcome) {
		if outcomes[o.name] = o; o.name == r.canary {
			r.process.Canary = o.status
			return
		}
		// Only an attribute on a test can ignore it, and those are fenced.
		r.report(stack.Event{Test: o.name, Status: o.status, Output: o.output, Declared: o.status == stack.Skipped})
	})
	args := []string{"--test-threads=1", "--color=never"}
	if len(names) < len(listed) {
		args = slices.Concat(args, []string{"--exact"}, names)
	}
	result, err := r.start(ctx, reader, reader, args...)
	r.process.Output, r.process.Completed = reader.all.String(), reader.finished > 0
	r.process.BadExit = result.ExitCode != failedExit && len(names) > 0
	r.process.Forged = r.contradicted(outcomes)
	return err
}

// reportMissing fails the tests of a new module that the delivery has not declared.
func (r *run) reportMissing(isThere func(name string) bool) {
	for _, name := range slices.Sorted(maps.Keys(r.unit.declared)) {
		if awaited := r.unit.declared[name].awaited; awaited != "" && r.wants(name) && !isThere(name) {
			r.report(stack.Event{Test: name, Status: stack.Unbuilt, Output: awaited + " is not part of the crate: no `mod` declares it."})
		}
	}
}
