package fence

import (
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/fencepost/fencepost/fence/stack"
)

// A glance is the quick way to find the test that notices a blank: all blanks
// share one build, and only the likeliest tests run. It needs nothing from the
// suite's run, so it can go on beside it. All that it can show is that a test
// notices; whatever it leaves open is settled by a search.

// sighting is a test that, run alone, fails every time with a blank and passes without it.
type sighting struct {
	unit unit
	test string
	hung bool
	// wavered is set when the test turned out to fail only now and then, and so shows nothing.
	wavered bool
	// atOnce is set when it failed in the first run for its blank.
	atOnce bool
}

// glanceAt sets seen on the attempts whose noticing test it can find.
func (j *judgement) glanceAt(ctx context.Context, attempts []*attempt) error {
	// A set-up step would have to run again for each blank.
	if len(j.terms.Settings.Setup) > 0 {
		return nil
	}
	for _, project := range j.visible.active() {
		switching, ok := project.(stack.Switching)
		if !ok {
			continue
		}
		_, rewrites := project.(stack.Rewriting)
		own := slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool {
			return a.plan.owner != project || a.plan.linked || len(a.bodies) == 0 && (!rewrites || a.plan.blank == nil)
		})
		for batch := range slices.Chunk(own, maxBatch) {
			if err := j.stations.use(ctx, func(at station) error { return j.glanceOn(ctx, at, switching, batch) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *judgement) glanceOn(ctx context.Context, at station, project stack.Switching, attempts []*attempt) error {
	parts, blanks := make([][]unit, len(attempts)), make([]*stack.Emptied, len(attempts))
	// A unit's tests are not written to run beside themselves, so its blanks take turns.
	units, turns := map[string]stack.Unit{}, map[string]*sync.Mutex{}
	for i, a := range attempts {
		parts[i], blanks[i] = j.likeliest(a.plan), &stack.Emptied{Path: a.plan.Path, Text: a.plan.text, Edits: a.edits()}
		for _, part := range parts[i] {
			whole := units[part.name]
			part.Tests = slices.Concat(whole.Tests, part.Tests)
			units[part.name], turns[part.name] = part.Unit, &sync.Mutex{}
		}
	}
	if len(units) == 0 {
		return nil
	}
	tree, err := at.lay(ctx, j.visible, j.tried)
	if err != nil {
		return err
	}
	build, err := project.BuildSwitched(ctx, tree, slices.Collect(maps.Values(units)), blanks)
	if build == nil || err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for i, a := range attempts {
		group.Go(func() (err error) {
			for n, part := range parts[i] {
				turns[part.name].Lock()
				a.seen, err = j.glance(ctx, switchedOn{build, blanks[i]}, switchedOn{build, nil}, part, n == 0)
				turns[part.name].Unlock()
				if a.seen != nil || err != nil {
					break
				}
			}
			return err
		})
	}
	err = group.Wait()
	build.Close()
	// What an earlier run left in the checkout may be why a test failed.
	if seen := attempts[0].seen; (len(attempts) > 1 || seen != nil && !seen.atOnce) && !at.isAsLaid(build) {
		for _, a := range attempts {
			a.seen = nil
		}
	}
	return err
}

func (at station) isAsLaid(build stack.Switched) bool {
	traces, err := at.Traces()
	return err == nil && len(slices.DeleteFunc(slices.Concat(traces.Touched, traces.Moved, traces.Created), build.Writes)) == 0
}

// switchedOn is a switched build with one blank on, or none.
type switchedOn struct {
	stack.Switched
	blank *stack.Emptied
}

func (s switchedOn) Run(ctx context.Context, u stack.Unit, only []string, report func(stack.Event)) (stack.Process, error) {
	return s.RunWith(ctx, s.blank, u, only, report)
}

// maxNear is how many of the units nearest to a script are searched for a test that the work must mend.
const maxNear = 4

// likeliest returns the tests to glance at for a script: near ones that the work must mend, whose loss
// is confirmed in fewer runs, and then the rest of the nearest. With no such near ones, those further off come last.
func (j *judgement) likeliest(plan *plannedBlank) []unit {
	near := slices.DeleteFunc(j.nearest(plan), func(part unit) bool { return part.project != plan.owner || len(part.Tests) == 0 })
	near = near[:min(len(near), maxNear)]
	others := j.firstWith(near[:min(len(near), 1)], false)
	if mended := j.firstWith(near, true); mended != nil {
		return append(mended, others...)
	}
	whole, _ := j.visible.wholeOf(near)
	return append(others, j.firstWith(whole, true)...)
}

// firstWith returns the first of parts that has tests which must pass and are mended, or are not, cut down to those.
func (j *judgement) firstWith(parts []unit, mended bool) []unit {
	for _, part := range parts {
		e := j.visible.expectations[part.name]
		part.Tests, part.partial = slices.DeleteFunc(slices.Clone(part.Tests), func(test stack.Declared) bool {
			return e.excused[test.Name] || e.dormant[test.Name] || e.before[test.Name][""].Status == stack.Skipped || j.mended(part, test.Name) != mended
		}), true
		if len(part.Tests) > 0 {
			return []unit{part}
		}
	}
	return nil
}

// maxFalseLeads is how many tests a glance passes over because they fail for another reason than the blank.
const maxFalseLeads = 3

func (j *judgement) glance(ctx context.Context, blanked, delivered stack.Build, part unit, first bool) (*sighting, error) {
	w := watch{patience: leastPatience, stop: func(event stack.Event) bool {
		return event.Status == stack.Failed || event.Status == stack.Unbuilt
	}}
	for lead := range maxFalseLeads {
		o, err := j.observe(ctx, blanked, part, w)
		if err != nil {
			return nil, err
		}
		names := append([]string{o.stoppedBy}, slices.Sorted(maps.Keys(o.Tests))...)
		i := slices.IndexFunc(names, func(name string) bool { return o.Tests[name].any(stack.Failed) })
		if i < 0 {
			return nil, nil
		}
		test, why := names[i], o.Tests[names[i]].whyFailed()
		if why == OverLimit {
			return nil, nil // it may be what the runs share that has run out
		}
		if seen, err := j.confirm(ctx, blanked, delivered, alone(part, test), why, w); seen != nil || err != nil || why != TestFailed {
			if seen != nil {
				seen.atOnce = first && lead == 0
			}
			return seen, err
		}
		part.Tests = slices.DeleteFunc(slices.Clone(part.Tests), func(other stack.Declared) bool { return other.Name == test || o.Tests[other.Name].passed() })
		if len(part.Tests) == 0 {
			break
		}
	}
	return nil, nil
}

// confirm returns a sighting if one test, which has failed once with a blank, fails because of it.
func (j *judgement) confirm(ctx context.Context, blanked, delivered stack.Build, one unit, why Why, w watch) (*sighting, error) {
	test, losses, wavered := one.Tests[0].Name, 0, false
	steady, err := j.always(ctx, blanked, one, w, j.confirmations(one, test, why)-1, func(o *observation) bool {
		lost := o.Tests[test].whyFailed() == why
		if lost {
			losses++
		}
		wavered = losses > 0 && o.Tests[test].passed()
		return lost
	})
	if wavered {
		return &sighting{unit: one, test: test, wavered: true}, nil
	}
	if !steady {
		return nil, err
	}
	// Coming after them, this also shows that nothing that the runs before it left behind is to blame.
	if o, err := j.observe(ctx, delivered, one, w); err != nil || o.Broken != nil || !o.Tests[test].passed() {
		return nil, err
	}
	// And the last confirmation shows that the run with no blank did not merely clear that away.
	if o, err := j.observe(ctx, blanked, one, w); err != nil || o.Tests[test].whyFailed() != why {
		return nil, err
	}
	return &sighting{unit: one, test: test, hung: why == Hung}, nil
}

// bearsOut reports whether the suite's own run lets a sighting count.
func (s search) bearsOut(seen *sighting) bool {
	return seen != nil && s.counts(seen.unit, seen.test, "") && (!seen.hung || s.watchFor(seen.unit).patience <= leastPatience)
}
