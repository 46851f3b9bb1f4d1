package fence

import (
	"context"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
)

// What the fence makes of the steps that a repository configures: its set-up, its services and its test command.

// noProgram matches how sh, bash, env and make say that a program is not on the PATH.
var noProgram = regexp.MustCompile(`(?m)(?:: ([\w.+-]+): (?:command )?not found|(?:make(?:\[\d+\])?|env): ['‘]?([\w.+-]+)['’]?: No such file or directory)$`)

// lastLines is how near the end of a step's output a complaint must be to be its cause.
const lastLines = 8

// refuseUnfit stops a job whose configured steps fail on the base in a way that no delivery could mend.
func (f *Fence) refuseUnfit(s *suite, run *trial) error {
	for _, u := range s.units {
		o := run.Units[u.name]
		if u.Opaque && o.Completed && o.CanaryMissing && !o.anyUnbuilt() {
			return fault.New("The test command's report on the base does not show the canary failing.").
				Then("In `%s`, put the canary where the command finds it, and let the command go on after a test fails.", config.RepositoryFile)
		}
		if o.Step != nil {
			if err := f.beyondTheWork(o.Step); err != nil {
				return err
			}
		}
		if u.Unread && !o.Completed {
			return fault.New("The test command reports no test on the base, and Fencepost can find none in their source, so it cannot tell what a delivery must pass.").
				Then("Under `commands` in `%s`, give a `declaration` that matches them, or add stubs to the base so that the tests run.", config.RepositoryFile).With(o.Broken.Output)
		}
	}
	return nil
}

// anyUnbuilt reports whether some test's file did not load. The canary may be in that file.
func (o *observation) anyUnbuilt() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(o.Tests)), func(test cases) bool { return test[""].Why == DidNotBuild })
}

func (f *Fence) beyondTheWork(step *stack.StepFailure) error {
	lines := strings.Split(strings.TrimSpace(step.Output), "\n")
	end := strings.Join(lines[max(0, len(lines)-lastLines):], "\n")
	if program := noProgram.FindStringSubmatch(end); program != nil {
		return fault.New("On the base, %s needs `%s`, which the sandbox lacks.", step.Step, program[1]+program[2]).
			Then("Install it under `/usr` on the host, or in its `rootfs`, or add it to the repository's dependencies.").With(step.Output)
	}
	for _, script := range slices.Sorted(maps.Keys(f.named)) {
		if _, present := f.listing[script]; !present && isCode(script, nil) && strings.Contains(end, script) {
			return fault.New("On the base, %s runs `%s`, which is missing, and which no delivery may add.", step.Step, script).
				Then("Commit it, or correct the command in `%s`.", config.RepositoryFile).With(step.Output)
		}
	}
	if step.Service {
		return fault.New("On the base, %s %s.", step.Step, step.How).
			Then("Correct its `command`, `port` or `ready` in `%s`. It has no network, and no privileges.", config.RepositoryFile).With(step.Output)
	}
	return nil
}

// plantedBySetUp returns the tests and runners' settings that the set-up steps
// have just created, which delivered code may have had a hand in. Those that the
// frozen tree ignores are a build's products.
func (f *Fence) plantedBySetUp(ctx context.Context, s *suite, at station) ([]string, error) {
	if len(s.host.Setup) == 0 {
		return nil, nil
	}
	traces, err := at.Traces()
	planted := slices.DeleteFunc(traces.Created, func(name string) bool {
		class, _ := f.classify(s, name)
		return !class.Role.Fenced() || class.Role == stack.TestData || s.ownTraces[name] ||
			slices.ContainsFunc(s.projects, func(p stack.Project) bool { return p.Leftover(name) })
	})
	if err != nil || len(planted) == 0 {
		return nil, err
	}
	frozen, err := f.checkOut(ctx, s.tree)
	if err != nil {
		return nil, err
	}
	defer frozen.Close()
	return frozen.Unignored(ctx, planted)
}

// checkBlankCompiles tells a step that missed what a script does, as a
// generator would, from one that met a blank that does not compile. It lets
// the set-up run on the delivery, and only then puts the blank in place.
func (s search) checkBlankCompiles(ctx context.Context) error {
	plan := s.plan
	if !isActive(plan.owner) {
		return nil // its toolchain is not installed
	}
	tree, err := s.at.lay(ctx, s.visible, s.tried)
	if err != nil {
		return err
	}
	if err := s.visible.host.SetUp(ctx, tree.Dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(tree.Dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.RemoveAll(plan.Path); err != nil {
		return err
	}
	if err := root.WriteFile(plan.Path, s.blank, 0o755); err != nil {
		return err
	}
	packed, err := plan.owner.Package(ctx, tree)
	if err == nil && !packed.OK {
		return uncompilable(plan.Path, packed.Output)
	}
	return err
}

// setUp runs the set-up steps in a writer's checkout, and notes what they wrote.
// One that fails is the writer's to mend, and the brief has its output.
func (w *Workspace) setUp(ctx context.Context, laid string) error {
	f := w.fence
	if len(f.terms.Settings.Setup) == 0 {
		return nil
	}
	w.used.Store(true)
	err := f.visible.host.With(w.mounts).SetUp(ctx, w.checkout.Dir())
	if _, failed := errors.AsType[*stack.StepFailure](err); err != nil && !failed {
		return err
	}
	w.created, w.rewritten = map[string]bool{}, map[git.Change]bool{}
	tree, err := w.checkout.Snapshot(ctx, git.Selection{MaxBytes: MaxBytes, Leftover: func(name string, _ []byte) bool {
		w.created[name] = true
		return true
	}})
	if err != nil {
		return err
	}
	changes, err := f.terms.Repo.Diff(ctx, laid, tree)
	for _, change := range changes {
		w.rewritten[change] = true
	}
	return err
}
