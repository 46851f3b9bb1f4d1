package fence

import (
	"context"
	"maps"
	"slices"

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
		own := slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool { return a.plan.owner != project || len(a.bodies) == 0 || a.plan.linked })
		for batch := range slices.Chunk(own, maxBatch) {
			if err := j.stations.use(ctx, func(at station) error { return j.glanceOn(ctx, at, switching, batch) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *judgement) glanceOn(ctx context.Context, at station, project stack.Switching, attempts []*attempt) error {
	parts, blanks := make([]unit, len(attempts)), make([]*stack.Emptied, len(attempts))
	units, queues := map[string]stack.Unit{}, map[string][]int{}
	for i, a := range attempts {
		parts[i], blanks[i] = j.likeliest(a.plan), &stack.Emptied{Path: a.plan.Path, Text: a.plan.text, Edits: a.edits()}
		if name := parts[i].name; len(parts[i].Tests) > 0 {
			units[name], queues[name] = parts[i].Unit, append(queues[name], i)
		}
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
	group.SetLimit(cap(j.slots))
	// A unit's tests are not written to run beside themselves, so its blanks take turns.
	for _, queue := range queues {
		group.Go(func() (err error) {
			for _, i := range queue {
				if attempts[i].seen, err = j.glance(ctx, switchedOn{build, blanks[i]}, switchedOn{build, nil}, parts[i]); err != nil {
					break
				}
			}
			return err
		})
	}
	err = group.Wait()
	build.Close()
	// What one blank's tests left in the checkout may be why another's failed.
	if len(attempts) > 1 && !at.isAsLaid(build) {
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

// likeliest returns the tests nearest to a script that the delivery must pass: of those, the ones that it must mend, if there are any.
func (j *judgement) likeliest(plan *plannedBlank) unit {
	part := j.nearest(plan)[0]
	if part.project != plan.owner {
		return unit{}
	}
	e := j.visible.expectations[part.name]
	required := slices.DeleteFunc(slices.Clone(part.Tests), func(test stack.Declared) bool {
		return e.excused[test.Name] || e.dormant[test.Name] || e.before[test.Name][""].Status == stack.Skipped
	})
	part.Tests, part.partial = slices.DeleteFunc(slices.Clone(required), func(test stack.Declared) bool { return e.before[test.Name].passed() }), true
	if len(part.Tests) == 0 {
		part.Tests = required
	}
	return part
}

func (j *judgement) glance(ctx context.Context, blanked, delivered stack.Build, part unit) (*sighting, error) {
	w := watch{patience: leastPatience, stop: func(event stack.Event) bool {
		return event.Status == stack.Failed || event.Status == stack.Unbuilt
	}}
	o, err := j.observe(ctx, blanked, part, w)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(part.Tests, func(test stack.Declared) bool { return o.Tests[test.Name].any(stack.Failed) })
	if i < 0 {
		return nil, nil
	}
	test := part.Tests[i].Name
	why, losses, wavered := o.Tests[test].whyFailed(), 0, false
	if why == OverLimit {
		return nil, nil // it may be what the runs share that has run out
	}
	steady, err := j.always(ctx, blanked, alone(part, test), w, j.confirmations(part, test, why)-1, func(o *observation) bool {
		lost := o.Tests[test].whyFailed() == why
		if lost {
			losses++
		}
		wavered = losses > 0 && o.Tests[test].passed()
		return lost
	})
	if wavered {
		return &sighting{unit: part, test: test, wavered: true}, nil
	}
	if !steady {
		return nil, err
	}
	// Coming after them, this also shows that nothing that the runs before it left behind is to blame.
	if o, err = j.observe(ctx, delivered, alone(part, test), w); err != nil || o.Broken != nil || !o.Tests[test].passed() {
		return nil, err
	}
	// And the last confirmation shows that the run with no blank did not merely clear that away.
	if o, err = j.observe(ctx, blanked, alone(part, test), w); err != nil || o.Tests[test].whyFailed() != why {
		return nil, err
	}
	return &sighting{unit: part, test: test, hung: why == Hung}, nil
}

// bearsOut reports whether the suite's own run lets a sighting count.
func (s search) bearsOut(seen *sighting) bool {
	return seen != nil && s.counts(seen.unit, seen.test, "") && (!seen.hung || s.watchFor(seen.unit).patience <= leastPatience)
}
