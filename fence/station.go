package fence

import (
	"context"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/git"
)

// maxStations bounds the copies of a repository that one fence keeps on disk.
const maxStations = 4

// station is a checkout on which trees are tried, one after another.
type station struct{ *git.Checkout }

// stations lends them out. The last returned is the next lent, as it has the least to rewrite.
type stations struct {
	shelf git.Shelf
	open  *borrowed
	turns chan struct{}
	idle  chan []station
}

func (f *Fence) newStations(audience ...any) *stations {
	s := &stations{f.shelf(audience...), &f.borrowed, make(chan struct{}, min(cap(f.slots)+1, maxStations)), make(chan []station, 1)}
	s.idle <- nil
	return s
}

func (s *stations) use(ctx context.Context, work func(station) error) (err error) {
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	var at station
	idle := <-s.idle
	if last := len(idle) - 1; last >= 0 {
		at, idle = idle[last], idle[:last]
	}
	s.idle <- idle
	if at.Checkout == nil {
		if at.Checkout, err = s.shelf.Checkout(); err != nil {
			return err
		}
		s.open.add(at.Close)
	}
	defer func() { s.idle <- append(<-s.idle, at) }()
	return work(at)
}

// variant is a tree to try.
type variant struct {
	tree    string
	changed []string // the paths in it that differ from the frozen tree's
}

// lay makes the station hold exactly a variant, whatever ran there before.
func (at station) lay(ctx context.Context, s *suite, v variant) (stack.Tree, error) {
	if err := at.Sync(ctx, v.tree); err != nil {
		return stack.Tree{}, err
	}
	return stack.Tree{ID: v.tree, Dir: at.Dir(), Changed: v.changed}, at.Seed(ctx, s.objects)
}
