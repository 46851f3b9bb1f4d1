package fence

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
)

// A blank hangs when its unit is silent for this many times the longest wait
// that the delivery needed, and for at least leastPatience.
const (
	hangFactor    = 10
	leastPatience = 10 * time.Second
)

const failedByChance = "It failed with a script blanked, but not when run again that way, so it does not count as noticing."

// search looks for a test that misses one blanked script.
type search struct {
	*judgement
	at      station
	plan    *plannedBlank
	blank   []byte
	blanked variant
	// buildCounts is set when a tree that no longer builds counts as noticing.
	buildCounts bool
}

// whoNotices returns the test or step that fails with an attempt in its script's place, or "".
func (j *judgement) whoNotices(ctx context.Context, a *attempt) (by string, err error) {
	if (search{judgement: j}).bearsOut(a.seen) {
		return TestName(a.seen.unit.name, a.seen.test), nil
	}
	plan, blank := a.plan, a.text()
	blanked, err := j.withBlank(ctx, plan, blank)
	if err != nil {
		return "", err
	}
	err = j.stations.use(ctx, func(at station) error {
		s := search{j, at, plan, blank, blanked, plan.Method != EmptiedBodies}
		parts := j.nearest(plan)
		if by, err = s.through(ctx, parts); by != "" || err != nil {
			return err
		}
		// Tests can miss together what they do not miss apart.
		split, _ := j.visible.wholeOf(slices.DeleteFunc(parts, func(part unit) bool { return !part.partial }))
		if by, err = s.through(ctx, split); by != "" || err != nil || !s.buildCounts {
			return err
		}
		packed, err := j.pack(ctx, at, s.blanked)
		if packed.State == Unmet {
			by = packed.Command
		}
		return err
	})
	return by, err
}

// nearest returns all of the suite, with what is likeliest to notice first.
// Of a unit that is split only the first part is kept; the whole comes last.
func (j *judgement) nearest(plan *plannedBlank) []unit {
	projects := j.visible.active()
	if i := slices.Index(projects, plan.owner); i > 0 {
		projects[0], projects[i] = projects[i], projects[0]
	}
	var parts []unit
	for _, project := range projects {
		whole := map[string]unit{}
		for _, u := range j.visible.units {
			if u.project == project {
				whole[u.Name] = u
			}
		}
		for _, part := range project.Nearest(plan.Path) {
			if u, first := whole[part.Name]; first {
				delete(whole, part.Name)
				u.partial, u.Tests = len(part.Tests) < len(u.Tests), part.Tests
				parts = append(parts, u)
			}
		}
	}
	return parts
}

// through runs units in batches that double, and stops at the first that notices.
func (s search) through(ctx context.Context, units []unit) (string, error) {
	for size := 1; len(units) > 0; size = min(2*size, maxBatch) {
		batch := nextBatch(units, size)
		by, again, err := s.inBatchSteadily(ctx, batch)
		if by != "" || err != nil {
			return by, err
		}
		if !again {
			units = units[len(batch):]
		}
	}
	return "", nil
}

// inBatchSteadily takes a configured step's failure for noticing only if it recurs on a fresh checkout.
func (s search) inBatchSteadily(ctx context.Context, batch []unit) (by string, again bool, err error) {
	step, byStep, again, err := s.inBatch(ctx, batch)
	by = step
	for times, started := stepProbes, time.Now(); byStep && err == nil && times > 0 && time.Since(started) < probeTime; times-- {
		if by, byStep, again, err = s.inBatch(ctx, batch); !byStep {
			s.flaky.add(testID{".", step}, failedByChance)
		}
	}
	if byStep && err == nil && !s.buildCounts {
		err = s.checkBlankCompiles(ctx)
	}
	return by, again, err
}

// inBatch also reports whether a flaky test cut the batch short, so that it must be run again.
func (s search) inBatch(ctx context.Context, batch []unit) (by string, byStep, again bool, err error) {
	var noticing unit
	var test string
	err = s.withBuild(ctx, s.at, s.visible, s.blanked, batch, func(build stack.Build) error {
		observations, err := s.observeAll(ctx, build, batch, s.watchForMended)
		if err != nil {
			return err
		}
		for i, o := range observations {
			u := batch[i]
			if o.Broken != nil && o.Broken.Why == DidNotBuild && s.run.Units[u.name].Broken == nil {
				switch {
				case o.Step != nil:
					by, byStep = o.Step.Step, true
				case s.buildCounts:
					by = "the build of " + u.name
				default:
					return uncompilable(s.plan.Path, o.Broken.Output)
				}
				return nil
			}
			name, why, found := s.firstLoss(u, o)
			if !found {
				again = again || o.stoppedBy != "" // another search has just found that test flaky
				continue
			}
			if steady, err := s.failsSteadily(ctx, build, u, name, why); err != nil || steady {
				noticing, test, by = u, name, TestName(u.name, name)
				return err
			}
			s.flaky.add(testID{u.name, name}, failedByChance)
			again = true
		}
		return nil
	})
	if err == nil && noticing.partial {
		// Out of its usual company, a test may fail with no blank at all.
		if sound, err := s.passesAsDelivered(ctx, noticing, test); !sound {
			return "", false, false, err
		}
	}
	return by, byStep, again, err
}

func uncompilable(script, output string) error {
	return fault.New("`%s` no longer compiles once Fencepost has emptied its functions.", script).
		Then("Report this as a bug in Fencepost; `entry_points` exempts the script meanwhile.").With(output)
}

// counts reports whether a test passed on the delivery, reliably, so that its loss means something.
func (s search) counts(u unit, test, subtest string) bool {
	was := s.run.Units[u.name].Tests[test]
	return (was.passed() || was[subtest].Status == stack.Passed) && !s.flaky.has(testID{u.name, test})
}

func (s search) watchFor(u unit) watch {
	return watch{
		patience: max(leastPatience, hangFactor*s.run.Units[u.name].LongestWait),
		stop: func(event stack.Event) bool {
			return (event.Status == stack.Failed || event.Status == stack.Unbuilt) && s.counts(u, event.Test, event.Case)
		},
	}
}

// mended reports whether a test did not pass without the work. It is the likelier to depend on it.
func (j *judgement) mended(u unit, test string) bool {
	return !j.visible.expectations[u.name].before[test].passed()
}

// maxLossesPassed is how many losses a run goes past while it waits for a mended test.
const maxLossesPassed = 30

// watchForMended is watchFor, but goes on to the mended tests of the same file,
// as the loss of one of those is confirmed in half as many runs.
func (s search) watchForMended(u unit) watch {
	w := s.watchFor(u)
	if !u.SlowToStart {
		return w
	}
	fileOf, toCome := map[string]string{}, map[string]map[string]bool{}
	for _, test := range u.Tests {
		if fileOf[test.Name] = test.File; toCome[test.File] == nil {
			toCome[test.File] = map[string]bool{}
		}
		if s.mended(u, test.Name) && s.counts(u, test.Name, "") {
			toCome[test.File][test.Name] = true
		}
	}
	isLoss, losses := w.stop, 0
	w.stop = func(event stack.Event) bool {
		awaited := toCome[fileOf[event.Test]]
		if event.Status == stack.Passed && event.Case == "" {
			delete(awaited, event.Test)
		}
		if !isLoss(event) {
			return false
		}
		losses++
		return event.Status == stack.Unbuilt || len(awaited) == 0 || awaited[event.Test] || losses > maxLossesPassed
	}
	return w
}

// firstLoss returns a test that passed on the delivery and fails in o, or "" for a unit that fails as a whole.
func (s search) firstLoss(u unit, o *observation) (test string, why Why, found bool) {
	names := []string{o.stoppedBy}
	if o.stoppedBy == "" {
		names = slices.Sorted(maps.Keys(o.Tests))
	}
	for _, name := range names {
		for subtest, r := range o.Tests[name] {
			if r.Status == stack.Failed && s.counts(u, name, subtest) {
				return name, r.Why, true
			}
		}
	}
	if u.Opaque && o.Completed {
		// A part of its suite that no longer builds is simply missing from the report.
		for _, name := range vanished(s.run.Units[u.name].Tests, o.Tests, func(name string) bool { return o.Tests[name] != nil && !o.Tests[name].passed() }) {
			if s.counts(u, name, "") {
				return name, NeverReported, true
			}
		}
	}
	if o.Broken == nil || s.run.Units[u.name].Broken != nil {
		return "", "", false
	}
	for _, declared := range u.Tests {
		if o.Tests[declared.Name].unfinished() && s.counts(u, declared.Name, "") {
			return declared.Name, o.Broken.Why, true
		}
	}
	return "", o.Broken.Why, !s.flaky.has(testID{u.name, ""})
}

// confirmations is how many more times a test must fail with a blank before that counts.
func (j *judgement) confirmations(u unit, test string, why Why) int {
	switch {
	case why == DidNotBuild:
		return 0
	case why == Hung || why == OverLimit:
		return 1 // enough to rule out a moment of load
	case j.mended(u, test):
		return probes
	}
	return 2 * probes
}

// failsSteadily runs a test again with the blank in place, to tell a loss from a flake.
func (s search) failsSteadily(ctx context.Context, build stack.Build, u unit, test string, why Why) (bool, error) {
	times := s.confirmations(u, test, why)
	if times == 0 {
		return true, nil
	}
	lost := func(o *observation) bool {
		return o.Tests[test].any(stack.Failed) || o.Broken != nil || u.Opaque && test != "" && o.Tests[test] == nil
	}
	if test != "" {
		if steady, err := s.always(ctx, build, alone(u, test), s.watchFor(u), times, lost); steady || err != nil {
			return steady, err
		}
	}
	// It may miss the script only after the tests before it have run.
	return s.always(ctx, build, u, s.watchFor(u), 2*probes, lost)
}

// passesAsDelivered runs a part with no blank, as far as test. Scripts and functions that the same test notices share one such run.
func (s search) passesAsDelivered(ctx context.Context, part unit, test string) (sound bool, err error) {
	key := stack.Digest(append(part.only(), part.name, test)...)
	if _, known := s.sound.Load(key); known {
		return true, nil
	}
	w := watch{patience: s.patience(), stop: func(event stack.Event) bool {
		return event.Test == test && event.Case == "" && event.Status == stack.Passed
	}}
	err = s.withBuild(ctx, s.at, s.visible, s.tried, []unit{part}, func(build stack.Build) error {
		o, err := s.observe(ctx, build, part, w)
		sound = err == nil && o.Broken == nil && (test == "" || o.Tests[test].passed())
		return err
	})
	if sound {
		s.sound.Store(key, true)
	}
	return sound, err
}
