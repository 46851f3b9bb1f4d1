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
	parts, blanks, units := make([]unit, len(attempts)), make([]*stack.Emptied, len(attempts)), map[string]stack.Unit{}
	for i, a := range attempts {
		parts[i], blanks[i] = j.likeliest(a.plan), &stack.Emptied{Path: a.plan.Path, Text: a.plan.text, Edits: a.edits()}
		if len(parts[i].Tests) > 0 {
			units[parts[i].name] = parts[i].Unit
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
	defer build.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(j.slots))
	for i, a := range attempts {
		if len(parts[i].Tests) > 0 {
			group.Go(func() (err error) {
				a.seen, err = j.glance(ctx, switchedOn{build, blanks[i]}, switchedOn{build, nil}, parts[i])
				return err
			})
		}
	}
	return group.Wait()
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
	why, losses := o.Tests[test].whyFailed(), 0
	if why == OverLimit {
		return nil, nil // it may be what the runs share that has run out
	}
	steady, err := j.always(ctx, blanked, alone(part, test), w, j.confirmations(part, test, why), func(o *observation) bool {
		lost := o.Tests[test].whyFailed() == why
		if lost {
			losses++
		} else if losses > 0 && o.Tests[test].passed() {
			j.flaky.add(testID{part.name, test}, failedByChance)
		}
		return lost
	})
	if !steady {
		return nil, err
	}
	// Coming last, this also shows that nothing that the runs before it left behind is to blame.
	if o, err = j.observe(ctx, delivered, alone(part, test), w); err != nil || o.Broken != nil || !o.Tests[test].passed() {
		return nil, err
	}
	return &sighting{part, test, why == Hung}, nil
}

// bearsOut reports whether the suite's own run lets a sighting count.
func (s search) bearsOut(seen *sighting) bool {
	return seen != nil && s.counts(seen.unit, seen.test, "") && (!seen.hung || s.watchFor(seen.unit).patience <= leastPatience)
}
