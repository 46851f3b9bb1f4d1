package fence

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/fencepost/fencepost/fence/stack"
)

// A forewarning is news of tests that failed last time and fail again, given
// while the rest of the suite runs. It is no verdict, and has no say in the one that follows.

// forewarnFrom is how long a suite's tests must run for a forewarning to be worth more than waiting for all failures.
const forewarnFrom = time.Second

// lastRun is what the latest run of the whole visible suite showed.
type lastRun struct {
	failing map[testID]bool
	took    map[string]time.Duration // by unit
	// refused is set if it was a writer that asked for the run, and it failed.
	refused *judgement
}

func (l *lastRun) note(run *trial, t *tally) {
	*l = lastRun{failing: t.failing, took: map[string]time.Duration{}}
	for name, o := range run.Units {
		l.took[name] = o.Took
	}
}

// suspects returns the units that had a failure, cut down to the tests that failed,
// and the shares of the suite's time that the whole units and those tests take.
func (l *lastRun) suspects(units []unit) (parts []unit, ofUnits, ofTests float64) {
	failed := map[string][]stack.Declared{}
	for id := range l.failing {
		failed[id.unit] = append(failed[id.unit], stack.Declared{Name: id.test})
	}
	var all time.Duration
	for _, u := range units {
		all += l.took[u.name]
		if tests := failed[u.name]; tests != nil {
			took := float64(l.took[u.name])
			if ofUnits += took; u.Opaque || l.failing[testID{u.name, ""}] {
				ofTests += took
			} else {
				ofTests += took * float64(len(tests)) / float64(max(len(tests), len(u.Tests)))
				u.Tests, u.partial = tests, true
			}
			parts = append(parts, u)
		}
	}
	if all < forewarnFrom {
		return nil, 0, 0
	}
	return parts, ofUnits / float64(all), ofTests / float64(all)
}

// trySuite runs the whole visible suite on the delivery. It calls idle once
// cores are about to fall idle, unless it has seen by then that the suite fails.
func (j *judgement) trySuite(ctx context.Context, idle func()) (*trial, error) {
	s := j.visible
	// A check at each edit would have to wait for this verdict.
	if j.warn != nil && !j.checksEachEdit() {
		switch suspects, ofUnits, ofTests := j.lastRun.suspects(s.units); {
		case len(suspects) == 0:
		case ofUnits <= 2.0/3:
			return j.trySuspectsFirst(ctx, suspects, idle)
		case ofTests <= 1.0/2 && len(s.units) <= cap(j.slots):
			return j.trySuspectsBeside(ctx, suspects, idle)
		}
	}
	// A build of so few units keeps about one core busy. But where the runner is slow to start, what follows may build on it.
	if len(s.units) <= cap(j.slots) && !slices.ContainsFunc(s.units, func(u unit) bool { return u.SlowToStart }) {
		idle()
	}
	return j.tryUnits(ctx, s.units, idle)
}

// tryUnits calls lastBegun as the last of the units starts to run.
func (j *judgement) tryUnits(ctx context.Context, units []unit, lastBegun func()) (*trial, error) {
	var mu sync.Mutex
	waiting := len(units)
	return j.try(ctx, j.visible, j.tried, units, watch{patience: j.patience(), begun: func() {
		mu.Lock()
		defer mu.Unlock()
		if waiting--; waiting == 0 {
			lastBegun()
		}
	}})
}

// trySuspectsFirst only changes the order of whole units, so each runs once.
func (j *judgement) trySuspectsFirst(ctx context.Context, suspects []unit, idle func()) (*trial, error) {
	first, others := j.visible.wholeOf(suspects)
	run, err := j.tryUnits(ctx, first, func() {})
	if err != nil {
		return nil, err
	}
	if j.forewarn(first, run) {
		idle = func() {}
	}
	rest, err := j.tryUnits(ctx, others, idle)
	run.add(rest)
	return run, err
}

// trySuspectsBeside also runs the suspects on a checkout of their own, since the order of a unit's tests can matter.
func (j *judgement) trySuspectsBeside(ctx context.Context, suspects []unit, idle func()) (*trial, error) {
	early, cancel := context.WithCancel(ctx)
	var beside sync.WaitGroup
	defer beside.Wait()
	defer cancel()
	return j.tryUnits(ctx, j.visible.units, func() {
		beside.Go(func() {
			if run, err := j.tryUnits(early, suspects, func() {}); err == nil && !j.forewarn(suspects, run) {
				idle()
			}
		})
	})
}

// forewarn reports whether a run of some units, or parts of them, gave cause to warn.
func (j *judgement) forewarn(units []unit, run *trial) bool {
	t := &tally{}
	for _, u := range units {
		j.visible.expectations[u.name].of(u).assess(run.Units[u.name], t)
	}
	again := slices.ContainsFunc(slices.Collect(maps.Keys(t.failing)), func(id testID) bool { return j.lastRun.failing[id] })
	if !again || len(j.strays)+len(j.Copies)+len(j.tampering(j.visible, run, t)) > 0 {
		return false
	}
	t.State, t.Failures = Unmet, trimmed(withoutRepeats(t.Failures))
	j.warn(Verdict{Outcome: Failed, Tree: j.Tree, Suite: t.SuiteFinding})
	return true
}
