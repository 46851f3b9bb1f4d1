package fence

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
)

// Judge gives the verdict on what a commit would change in the base.
func (f *Fence) Judge(ctx context.Context, head string) (Verdict, error) {
	changes, disputed, _, err := f.proposal(ctx, head)
	if err != nil {
		return Verdict{}, err
	}
	changed := map[string]bool{}
	for _, change := range changes {
		if changed[change.Path] = true; disputed[change.Path] {
			return Verdict{}, bothChanged("head", change.Path)
		}
	}
	// A head that grew from the suite answers for any of the suite's changes that it lacks.
	if fork, err := f.terms.Repo.MergeBase(ctx, cmp.Or(f.terms.Suite, head), head); err == nil && fork == f.terms.Suite {
		for _, change := range f.suiteChanges {
			if !changed[change.Path] {
				changes = append(changes, git.Change{Path: change.Path, Before: change.After, After: change.Before})
			}
		}
	}
	d, err := f.inspect(ctx, changes, false)
	if err != nil {
		return Verdict{}, err
	}
	return f.judge(ctx, d, everything)
}

// PackageBase runs the package step on the frozen tree.
func (f *Fence) PackageBase(ctx context.Context) (finding PackageFinding, err error) {
	if err := f.prepare(ctx, f.visible); err != nil {
		return finding, err
	}
	err = f.stations.use(ctx, func(at station) (err error) {
		finding, err = f.pack(ctx, at, variant{tree: f.visible.tree})
		return err
	})
	return finding, err
}

// judgement is one verdict in the making.
type judgement struct {
	*Fence
	*delivery
	Verdict
	tried variant // the delivery as the visible suite sees it
	run   *trial
	flaky flakySet
	ahead *ahead
	sound sync.Map // the parts of units in which a test has passed with no blank
}

// verdictSteps is how many times the limit on one step a whole verdict may take.
const verdictSteps = 12

// step checks one thing, and returns an outcome if that settles the verdict.
type step func(context.Context) (Outcome, error)

// everything is the steps of a verdict, in the order of the outcomes that they give.
func everything(j *judgement) []step {
	return []step{
		j.checkFence, j.checkPaths, j.checkSize, j.findCopies,
		j.checkInvariants, j.checkSuiteLookingAhead, j.checkCopies, j.checkHidden, j.checkProof, j.checkPackageAndBlanks,
	}
}

// upToTheSuite is what a writer may ask for itself. It gives no outcome when the suite passes.
func upToTheSuite(j *judgement) []step {
	return []step{j.checkFence, j.checkPaths, j.checkSize, j.findCopies, j.checkSuite, j.checkCopies}
}

// judge takes steps in order, up to the first that settles the outcome.
func (f *Fence) judge(ctx context.Context, d *delivery, steps func(*judgement) []step) (_ Verdict, err error) {
	started := time.Now()
	limit := verdictSteps * f.host.Limits.Time
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fault.New("The verdict took over %s.", limit).
		Then("Split the work into deliveries with fewer scripts, or have the operator raise `limits.suite_time`."))
	defer cancel()
	j := &judgement{Fence: f, delivery: d, Verdict: Verdict{Tree: d.tree, Changes: listChanges(d.changes), Clauses: f.Unchecked()}}
	j.tried.changed = d.present()
	if j.tried.tree, err = f.asVisible(ctx, d.tree); err != nil {
		return Verdict{}, err
	}
	j.ahead = j.lookAhead(ctx)
	defer j.ahead.abandon()
	for _, step := range steps(j) {
		outcome, err := step(ctx)
		if err != nil {
			return Verdict{}, err
		}
		if j.Outcome = outcome; outcome != "" {
			break
		}
	}
	if len(j.Copies) > 0 && j.Outcome != BrokenFence {
		j.Outcome = PrototypePacked
	}
	j.ahead.abandon()
	j.Suite.Reruns = j.flaky.list()
	j.Elapsed = time.Since(started)
	f.last = j
	return j.Verdict, nil
}

func (j *judgement) checkFence(context.Context) (Outcome, error) {
	if len(j.breaches) > 0 {
		return j.breach(slices.Concat(j.breaches, j.strays)), nil
	}
	j.Verdict.Fence.State = Met
	return "", nil
}

func (j *judgement) breach(breaches []Breach) Outcome {
	j.Verdict.Fence = FenceFinding{State: Unmet, Breaches: breaches}
	return BrokenFence
}

func (j *judgement) checkSize(ctx context.Context) (Outcome, error) {
	over, err := j.oversized(ctx, j.delivery)
	if !over {
		return "", err
	}
	j.Package = tooLarge()
	return Unpackable, err
}

func tooLarge() PackageFinding {
	return PackageFinding{State: Unmet, Output: fmt.Sprintf(
		"A delivery may add or change at most %d files and %d MiB. Remove what is generated, or name it in .gitignore.", MaxFiles, MaxBytes>>20)}
}

func (j *judgement) checkSuite(ctx context.Context) (Outcome, error) { return j.runSuite(ctx, nil) }

// runSuite calls begun, if it is set, when tests start to run.
func (j *judgement) runSuite(ctx context.Context, begun func()) (Outcome, error) {
	baseline, err := j.Survey(ctx)
	if err != nil {
		return "", err
	}
	j.host.Progress("Running the suite on the delivery")
	s := j.visible
	if j.run, err = j.try(ctx, s, j.tried, s.units, watch{patience: j.patience(), begun: begun}); err != nil {
		return "", err
	}
	t := s.assess(j.run)
	breaches := j.tampering(s, j.run, t)
	if len(breaches) == 0 && len(t.Failures) > 0 {
		if err := j.retryFlaky(ctx, t); err != nil {
			return "", err
		}
		t = s.assess(j.run)
		breaches = j.tampering(s, j.run, t)
	}
	for _, stray := range j.strays {
		if !slices.Contains(j.run.Created, stray.Path) {
			breaches = append(breaches, stray)
		}
	}
	if len(breaches) > 0 {
		return j.breach(breaches), nil
	}

	// Skipping all that was failing mends nothing, whatever the suite declares.
	if len(t.Failures) == 0 && t.mended == 0 && len(baseline.Failing) > 0 {
		t.Failures = t.onTrust
	}
	if len(t.Failures) == 0 && t.Passed == 0 {
		t.Failures = []Failure{{Why: NoTests}}
	}
	j.Suite = t.SuiteFinding
	if len(t.Failures) > 0 {
		j.Suite.State, j.Suite.Failures = Unmet, trimmed(t.Failures)
		return Failed, nil
	}
	j.Suite.State = Met
	return "", nil
}

// rewritten returns the fenced ones among the paths that a step wrote, less those that the suite writes by itself.
func (f *Fence) rewritten(s *suite, touched []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(touched))), func(name string) bool {
		class, _ := f.classify(s, name)
		return !class.Role.Fenced() || s.ownRewrites[name]
	})
}

// tampering returns what a run shows of forged results and rewritten tests.
func (f *Fence) tampering(s *suite, run *trial, t *tally) []Breach {
	var breaches []Breach
	for _, name := range f.rewritten(s, run.Touched) {
		class, _ := f.classify(s, name)
		breaches = append(breaches, Breach{Path: name, What: class.What + " was rewritten while the suite ran"})
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(run.Planted))) {
		class, _ := f.classify(s, name)
		breaches = append(breaches, Breach{Path: name, What: class.What + " was added by a set-up step"})
	}
	failing := map[string]bool{}
	for id := range t.failing {
		failing[id.unit] = true
	}
	for _, u := range s.units {
		switch o := run.Units[u.name]; {
		case o.Forged != "":
			breaches = append(breaches, Breach{Path: u.name, What: o.Forged})
		case o.Doubt != "" && !failing[u.name]:
			breaches = append(breaches, Breach{Path: u.name, What: o.Doubt})
		case o.CanaryMissing && !failing[u.name]:
			breaches = append(breaches, Breach{Path: u.name, What: "every test was reported as passing, but one that must fail never reported"})
		}
	}
	return breaches
}

// pack runs each project's package step.
func (f *Fence) pack(ctx context.Context, at station, v variant) (PackageFinding, error) {
	var finding PackageFinding
	for _, project := range f.visible.active() {
		tree, err := at.lay(ctx, f.visible, v)
		if err != nil {
			return PackageFinding{}, err
		}
		packed, err := f.visible.host.Package(ctx, project, tree)
		if err != nil {
			return PackageFinding{}, err
		}
		if !packed.OK {
			return PackageFinding{State: Unmet, Command: packed.Command, Output: packed.Output}, nil
		}
		if finding.Command != "" && packed.Command != "" {
			finding.Command += "; "
		}
		finding.Command += packed.Command
	}
	finding.State = Met
	return finding, nil
}
