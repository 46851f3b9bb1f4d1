package fence

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fencepost/fencepost/fence/stack"
)

// maxBatch bounds the units that are built at once, and so the disk that their binaries take.
const maxBatch = 64

// trial is a run of units on one tree.
type trial struct {
	Units   map[string]*observation `json:"units"`
	Touched []string                `json:"touched,omitempty"`
	Created []string                `json:"created,omitempty"`
	// Planted is the fenced files that the set-up steps created.
	Planted []string `json:"planted,omitempty"`
}

// add joins a run of other units on the same tree.
func (t *trial) add(other *trial) {
	maps.Copy(t.Units, other.Units)
	t.Touched, t.Created, t.Planted = append(t.Touched, other.Touched...), append(t.Created, other.Created...), append(t.Planted, other.Planted...)
}

// isRepeatable reports whether no configured step failed and nothing was stopped, as either may go otherwise on another day.
func (t *trial) isRepeatable() bool {
	limited := func(r result) bool { return r.Why == Hung || r.Why == OverLimit }
	for _, o := range t.Units {
		for _, test := range o.Tests {
			if slices.ContainsFunc(slices.Collect(maps.Values(test)), limited) {
				return false
			}
		}
		if o.Step != nil || o.Broken != nil && (limited(*o.Broken) || stack.ShowsALimit(o.Broken.Output)) {
			return false
		}
	}
	return true
}

// patience is how long a suite may show no sign of life.
func (f *Fence) patience() time.Duration { return f.host.Limits.Time / 5 }

// try runs units on a tree, and notes which files they wrote.
func (f *Fence) try(ctx context.Context, s *suite, v variant, units []unit, w watch) (*trial, error) {
	t := &trial{Units: map[string]*observation{}}
	return t, s.stations.use(ctx, func(at station) error {
		for len(units) > 0 {
			batch := nextBatch(units, maxBatch)
			units = units[len(batch):]
			err := f.withBuild(ctx, at, s, v, batch, func(build stack.Build) error {
				planted, err := f.plantedBySetUp(ctx, s, at)
				if err != nil {
					return err
				}
				t.Planted = append(t.Planted, planted...)
				observations, err := f.observeAll(ctx, build, batch, func(unit) watch { return w })
				for i, o := range observations {
					if t.Units[batch[i].name] = o; o != nil {
						t.Touched = append(t.Touched, o.touched...)
					}
				}
				return err
			})
			if err != nil {
				return err
			}
			traces, err := at.Traces()
			if err != nil {
				return err
			}
			t.Touched, t.Created = slices.Concat(t.Touched, traces.Touched, traces.Moved), append(t.Created, traces.Created...)
		}
		return nil
	})
}

// nextBatch returns the leading units, at most size, that one project can build together.
func nextBatch(units []unit, size int) []unit {
	names := map[string]bool{}
	for i, u := range units {
		if i == size || u.project != units[0].project || names[u.name] {
			return units[:i]
		}
		names[u.name] = true
	}
	return units
}

// withBuild lays a variant afresh and builds a batch on it, so that no test has had a hand in what is compiled.
func (f *Fence) withBuild(ctx context.Context, at station, s *suite, v variant, batch []unit, use func(stack.Build) error) error {
	tree, err := at.lay(ctx, s, v)
	if err != nil {
		return err
	}
	units := make([]stack.Unit, len(batch))
	for i, u := range batch {
		units[i] = u.Unit
	}
	build, err := s.host.Build(ctx, batch[0].project, tree, units)
	if err != nil {
		return err
	}
	defer build.Close()
	return use(build)
}

func (f *Fence) observeAll(ctx context.Context, build stack.Build, batch []unit, watchOf func(unit) watch) ([]*observation, error) {
	observations := make([]*observation, len(batch))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(f.slots))
	for i, u := range batch {
		group.Go(func() (err error) {
			observations[i], err = f.observe(ctx, build, u, watchOf(u))
			return err
		})
	}
	return observations, group.Wait()
}
