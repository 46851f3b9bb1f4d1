package fence

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/git"
)

// keptFrom is the number of files from which checkouts are kept between jobs. Fewer are as quickly written anew.
const keptFrom = 500

// shelf returns the checkouts of those who see the same files as audience does.
func (f *Fence) shelf(audience ...any) git.Shelf {
	shelf := git.Shelf{Repo: f.terms.Repo, Scratch: f.scratch, Audience: fmt.Sprintf("%q %q", f.terms.Settings.Hidden, audience)}
	if len(f.listing)+len(f.filled) >= keptFrom {
		shelf.Dir = filepath.Join(f.host.CacheDir, "checkouts")
	}
	return shelf
}

// sourceOf lists a tree for the stacks. What they make of it is kept.
func (f *Fence) sourceOf(ctx context.Context, tree string, foreign func(string) bool) (*stack.Source, error) {
	source, err := stack.NewSource(ctx, f.terms.Repo, tree, foreign)
	source.Readings = filepath.Join(f.host.CacheDir, "readings")
	return source, err
}

// checkOut lays a tree in a checkout that is not kept. The caller must close it.
func (f *Fence) checkOut(ctx context.Context, tree string) (*git.Checkout, error) {
	checkout, err := git.Shelf{Repo: f.terms.Repo, Scratch: f.scratch}.Checkout()
	if err != nil {
		return nil, err
	}
	if err := checkout.Sync(ctx, tree); err != nil {
		checkout.Close()
		return nil, err
	}
	return checkout, nil
}

// borrowed is what a fence must give back to its shelves.
type borrowed struct {
	mu      sync.Mutex
	returns []func()
	busy    sync.WaitGroup // work in the background that uses them
}

// add returns a function that gives the thing back early.
func (b *borrowed) add(giveBack func()) func() {
	b.mu.Lock()
	defer b.mu.Unlock()
	giveBack = sync.OnceFunc(giveBack)
	b.returns = append(b.returns, giveBack)
	return giveBack
}

func (b *borrowed) giveBack() {
	b.busy.Wait()
	var all sync.WaitGroup
	for _, giveBack := range b.returns {
		all.Go(giveBack)
	}
	all.Wait()
}
