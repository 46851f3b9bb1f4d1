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
	warn  func(Verdict) // nil when nobody waits for a forewarning
	sound sync.Map      // the parts of units in which a test has passed with no blank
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
