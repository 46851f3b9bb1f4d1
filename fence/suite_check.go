package fence

import (
	"context"
	"slices"
)

func (j *judgement) checkSuite(ctx context.Context) (Outcome, error) {
	outcome, err := j.runSuite(ctx, func() {})
	if outcome == Failed && len(j.strays) == 0 && j.run.isRepeatable() {
		j.lastRun.refused = j
	}
	return outcome, err
}

// recallRefusal takes over the run that the writer has just asked for, if it failed on this very tree.
// A pass is never taken over, as a writer could ask until it had one.
func (j *judgement) recallRefusal() bool {
	asked := j.lastRun.refused
	if j.lastRun.refused = nil; asked == nil || asked.tried.tree != j.tried.tree || len(j.strays) > 0 {
		return false
	}
	j.run, j.Suite, j.flaky.reasons = asked.run, asked.Suite, asked.flaky.reasons
	return true
}

// runSuite calls idle when cores fall idle.
func (j *judgement) runSuite(ctx context.Context, idle func()) (Outcome, error) {
	baseline, err := j.Survey(ctx)
	if err != nil {
		return "", err
	}
	j.host.Progress("Running the suite on the delivery")
	s := j.visible
	if j.run, err = j.trySuite(ctx, idle); err != nil {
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
	j.lastRun.note(j.run, t)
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
		case o == nil: // the run was of other units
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
