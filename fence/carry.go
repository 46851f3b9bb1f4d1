package fence

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/git"
)

// Carried is earlier work, moved onto the frozen tree.
type Carried struct {
	Tree    string
	Changes []Change
	// Conflicted lists the files that the frozen tree has changed too, in a way that does not merge.
	Conflicted []string
}

// Carry merges onto the frozen tree what commit changed in base, less whatever a writer may not change.
func (f *Fence) Carry(ctx context.Context, base, commit string) (Carried, error) {
	repo := f.terms.Repo
	changes, err := repo.Diff(ctx, base, commit)
	if err != nil {
		return Carried{}, err
	}
	changes = slices.DeleteFunc(changes, f.mayNotChange)
	var undone []git.Change
	for i := range changes {
		if err := f.giveFrozenTests(ctx, &changes[i]); err != nil {
			return Carried{}, err
		}
		undone = append(undone, git.Change{Path: changes[i].Path, After: changes[i].Before})
	}
	var carried Carried
	if slices.ContainsFunc(changes, func(c git.Change) bool { return c.Before != f.listing[c.Path] }) {
		if changes, carried.Conflicted, err = f.merge(ctx, base, undone, changes); err != nil {
			return Carried{}, err
		}
	}
	if carried.Tree, err = repo.Apply(ctx, f.frozen, changes); err != nil {
		return Carried{}, err
	}
	carried.Changes = listChanges(changes)
	return carried, nil
}

// merge returns the changes that take the frozen tree to its merge with the work, which goes from before to after in base.
func (f *Fence) merge(ctx context.Context, base string, before, after []git.Change) ([]git.Change, []string, error) {
	repo := f.terms.Repo
	ancestor, err := repo.Apply(ctx, base, before)
	if err != nil {
		return nil, nil, err
	}
	work, err := repo.Apply(ctx, base, after)
	if err != nil {
		return nil, nil, err
	}
	merged, conflicted, err := repo.MergeTrees(ctx, ancestor, f.frozen, work)
	if err != nil {
		return nil, nil, err
	}
	// A merge follows a rename, which may lead behind the fence.
	changes, err := repo.Diff(ctx, f.frozen, merged)
	return slices.DeleteFunc(changes, f.mayNotChange), slices.DeleteFunc(conflicted, func(name string) bool { return f.offLimits(name) != "" }), err
}

func (f *Fence) mayNotChange(change git.Change) bool {
	return f.offLimits(change.Path) != "" || change.Before.Mode == git.Submodule || change.After.Mode == git.Submodule
}

// giveFrozenTests puts the suite's own tests in both sides of a change to a script that can hold some.
func (f *Fence) giveFrozenTests(ctx context.Context, change *git.Change) error {
	class, owner := f.classify(f.visible, change.Path)
	inline, ok := owner.(stack.InlineTests)
	if !ok || class.Role != stack.Script {
		return nil
	}
	frozen := f.listing[change.Path]
	for _, side := range []*git.Entry{&change.Before, &change.After} {
		texts, err := f.contents(ctx, *side, frozen)
		if err == nil && !inline.KeepsTestsOf(change.Path, texts[0], texts[1]) {
			*side, err = f.withTestsOf(ctx, inline, change.Path, *side, frozen)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|>{7}) [0-9a-f]{40}`)

// StillMarked returns those of the conflicted files in which a tree has the merge's markers yet.
func (f *Fence) StillMarked(ctx context.Context, carried Carried, tree string) ([]string, error) {
	var marked []string
	for _, name := range carried.Conflicted {
		text, err := f.terms.Repo.ReadFile(ctx, tree, name)
		if err != nil && !errors.Is(err, git.ErrNotFound) {
			return nil, err
		}
		if conflictMarker.Match(text) {
			marked = append(marked, name)
		}
	}
	return marked, nil
}
