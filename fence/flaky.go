package fence

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/fencepost/fencepost/fence/stack"
)

const (
	// probes is how often a test is run again to see whether its result is steady.
	probes = 4
	// stepProbes is the same for a configured step, which is run from a fresh checkout.
	stepProbes = 2
	// probeTime is when to stop early: a slow test is run again only once.
	probeTime = 10 * time.Second
	// maxFlaky is the most failing tests that could all be flakes.
	maxFlaky = 3
)

// flakySet holds the tests that gave different results on the same tree.
type flakySet struct {
	mu      sync.Mutex
	reasons map[testID]string
}

func (s *flakySet) add(id testID, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reasons == nil {
		s.reasons = map[testID]string{}
	}
	s.reasons[id] = cmp.Or(s.reasons[id], reason)
}

func (s *flakySet) has(id testID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reasons[id] != ""
}

func (s *flakySet) list() []Rerun {
	s.mu.Lock()
	defer s.mu.Unlock()
	var reruns []Rerun
	for id, reason := range s.reasons {
		reruns = append(reruns, Rerun{TestName(id.unit, id.test), reason})
	}
	slices.SortFunc(reruns, func(a, b Rerun) int { return cmp.Compare(a.Test, b.Test) })
	return reruns
}

// alone returns the part of a unit that is one test.
func alone(u unit, test string) unit {
	u.Tests, u.partial = []stack.Declared{{Name: test}}, true
	return u
}

// always runs a unit some times, and reports whether holds was true of every run.
func (f *Fence) always(ctx context.Context, build stack.Build, u unit, w watch, times int, holds func(*observation) bool) (bool, error) {
	for started := time.Now(); times > 0 && time.Since(started) < probeTime; times-- {
		if o, err := f.observe(ctx, build, u, w); err != nil || !holds(o) {
			return false, err
		}
	}
	return true, nil
}

// retryFlaky gives a few failing tests another chance, in j.run. A test keeps
// its failure unless there is evidence that the delivery is not the cause.
func (j *judgement) retryFlaky(ctx context.Context, t *tally) error {
	if len(t.failing) > maxFlaky || slices.ContainsFunc(t.Failures, func(f Failure) bool { return f.Why != TestFailed }) {
		return nil
	}
	ids := slices.SortedFunc(maps.Keys(t.failing), func(a, b testID) int { return cmp.Compare(a.unit+a.test, b.unit+b.test) })
	for _, id := range ids {
		u := j.visible.units[slices.IndexFunc(j.visible.units, func(u unit) bool { return u.name == id.unit })]
		if forgiven, err := j.retry(ctx, u, id); !forgiven {
			return err
		}
	}
	return nil
}

func (j *judgement) retry(ctx context.Context, u unit, id testID) (bool, error) {
	passed, failed, err := j.probe(ctx, j.tried, u, id.test, probes)
	if passed == nil {
		return false, err
	}
	if !failed && j.visible.expectations[u.name].before[id.test].passed() {
		// Alone proves too little: the delivery may leak state from one test to the next.
		again, err := j.try(ctx, j.visible, j.tried, []unit{u}, watch{patience: j.patience()})
		if err != nil {
			return false, err
		}
		if o := again.Units[u.name]; o.Tests[id.test].passed() && o.believable() {
			j.run.Units[u.name].Tests[id.test], j.run.Touched = o.Tests[id.test], append(j.run.Touched, again.Touched...)
			j.flaky.add(id, "It passes on the base and failed once on the delivery, then passed each time alone and with its unit, so it counts as a pass.")
			return true, nil
		}
	}
	passedOnBase, failedOnBase, err := j.probe(ctx, variant{tree: j.visible.tree}, u, id.test, 3*probes)
	if passedOnBase == nil || !failedOnBase {
		j.flaky.add(id, "It failed on the delivery and passed when run again alone, but it is steady on the base, so the failure stands.")
		return false, err
	}
	j.run.Units[u.name].Tests[id.test] = passed
	j.flaky.add(id, "It failed on the delivery and passed when run again, and it does both on the base too, so it counts as a pass.")
	return true, nil
}

// probe runs a test alone until it has shown
// both results. It returns a pass that can be believed, if there was one.
func (j *judgement) probe(ctx context.Context, v variant, u unit, test string, times int) (passed cases, failed bool, err error) {
	err = j.stations.use(ctx, func(at station) error {
		return j.withBuild(ctx, at, j.visible, v, []unit{u}, func(build stack.Build) error {
			_, err := j.always(ctx, build, alone(u, test), watch{patience: j.patience()}, times, func(o *observation) bool {
				if o.Tests[test].passed() && o.believable() {
					passed = o.Tests[test]
				}
				if v.tree == j.tried.tree {
					j.run.Touched = append(j.run.Touched, o.touched...)
				}
				failed = failed || o.Tests[test].any(stack.Failed)
				return passed == nil || !failed
			})
			if err != nil {
				return err
			}
			traces, err := at.Traces()
			if v.tree == j.tried.tree {
				j.run.Touched = append(j.run.Touched, traces.Touched...)
			}
			return err
		})
	})
	if err != nil {
		return nil, false, err
	}
	return passed, failed, nil
}
