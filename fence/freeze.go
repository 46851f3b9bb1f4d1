package fence

import (
	"context"
	"errors"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
)

// freeze lays the suite over the base, and sets the hidden tests apart.
func (f *Fence) freeze(ctx context.Context) (err error) {
	if err := f.checkStackNames(); err != nil {
		return err
	}
	repo := f.terms.Repo
	if f.suiteChanges, err = f.changesToFreeze(ctx); err != nil {
		return err
	}
	if f.frozen, err = repo.Apply(ctx, f.terms.Base, f.suiteChanges); err != nil {
		return err
	}
	if f.listing, err = repo.List(ctx, f.frozen); err != nil {
		return err
	}
	f.fenceWritScripts()
	if err := f.fenceNeighbours(ctx); err != nil {
		return err
	}
	if err := f.fillSubmodules(ctx, ".", f.listing); err != nil {
		return err
	}
	if err := f.setHiddenApart(ctx); err != nil {
		return err
	}
	f.stations = f.newStations("suite")
	visible, err := f.asVisible(ctx, f.frozen)
	if err != nil {
		return err
	}
	if f.visible, err = f.openSuite(ctx, visible); err != nil {
		return err
	}
	if len(f.visible.projects) == 0 {
		return unknownStack()
	}
	if err := f.refuseLFS(ctx); err != nil {
		return err
	}
	return f.openHidden(ctx)
}

// changesToFreeze returns what the suite, and whatever has joined it, change in the base.
func (f *Fence) changesToFreeze(ctx context.Context) (changes []git.Change, err error) {
	joined := f.terms.Joined
	if joined != nil && joined.Suite == f.terms.Suite {
		return f.join(ctx, nil, joined.Whole)
	}
	if f.terms.Suite != "" {
		changes, err = f.testsOf(ctx, "suite", f.terms.Suite, f.terms.SuiteManifests)
	}
	if joined == nil || len(joined.Edits) == 0 || err != nil {
		return changes, err
	}
	return f.join(ctx, changes, joined.Edits...)
}

// asVisible returns a tree as the writer and the visible suite see it.
func (f *Fence) asVisible(ctx context.Context, tree string) (string, error) {
	return f.terms.Repo.Apply(ctx, tree, slices.Concat(f.filled, f.concealed))
}

// proposal returns what a revision would change in the base. Only what it did
// since they parted counts, so that a branch that is behind takes no newer test
// away. With no history in common, as in a shallow clone, it is the plain difference.
func (f *Fence) proposal(ctx context.Context, revision string) (changes []git.Change, disputed map[string]bool, related bool, err error) {
	repo, base := f.terms.Repo, f.terms.Base
	if changes, err = repo.Diff(ctx, base, revision); err != nil {
		return nil, nil, false, err
	}
	fork, err := repo.MergeBase(ctx, base, revision)
	if errors.Is(err, git.ErrNotFound) {
		return changes, nil, false, nil
	}
	if err != nil || fork == base {
		return changes, nil, true, err
	}
	if merged, err := repo.Merge(ctx, base, revision); err == nil {
		changes, err = repo.Diff(ctx, base, merged)
		return changes, nil, true, err
	}
	atFork, err := repo.List(ctx, fork)
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return c.After == atFork[c.Path] })
	disputed = map[string]bool{}
	for _, c := range changes {
		disputed[c.Path] = c.Before != atFork[c.Path]
	}
	return changes, disputed, true, err
}

// testsOf returns the changes to tests and their data that a revision proposes.
func (f *Fence) testsOf(ctx context.Context, label, revision string, manifests bool) ([]git.Change, error) {
	changes, disputed, related, err := f.proposal(ctx, revision)
	if err != nil {
		return nil, err
	}
	if !related {
		changes = withoutRemovals(changes)
	}
	// Only the revision's own tests can show which of its files are their data.
	whole, err := f.terms.Repo.Apply(ctx, f.terms.Base, changes)
	if err != nil {
		return nil, err
	}
	proposed, err := f.openSuite(ctx, whole)
	if err != nil {
		return nil, err
	}
	taken, err := f.taking(ctx, proposed, changes, func(_ git.Change, class stack.Class) bool {
		return class.Role >= stack.TestData || class.Role == stack.Manifest && manifests
	})
	for _, change := range taken {
		if disputed[change.Path] {
			return nil, bothChanged(label, change.Path)
		}
	}
	return taken, err
}

// taking returns the changes that are wanted, and of those to scripts, the tests inside them.
func (f *Fence) taking(ctx context.Context, proposed *suite, changes []git.Change, wanted func(git.Change, stack.Class) bool) (taken []git.Change, err error) {
	for _, change := range changes {
		class, owner := f.classify(proposed, change.Path)
		if inline, ok := owner.(stack.InlineTests); ok && class.Role == stack.Script {
			if change.After, err = f.withTestsOf(ctx, inline, change.Path, change.Before, change.After); err != nil {
				return nil, err
			}
			if change.After == change.Before {
				continue
			}
		} else if !wanted(change, class) {
			continue
		}
		taken = append(taken, change)
	}
	return taken, nil
}

// withoutRemovals is for a revision that may hold nothing but its own few tests.
func withoutRemovals(changes []git.Change) []git.Change {
	return slices.DeleteFunc(changes, func(c git.Change) bool { return c.After.Mode == git.Absent })
}

func bothChanged(label, path string) error {
	return fault.New("The base and the %s have each changed `%s` since they parted.", label, path).
		Then("Merge the base into the %s's branch.", label)
}
