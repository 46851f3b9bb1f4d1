package runner

import (
	"context"
	"slices"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/git"
)

// TestsAmong returns those changes to terms' base that are tests or their data through and through. It runs nothing.
func (r *Runner) TestsAmong(ctx context.Context, terms fence.Terms, changes []git.Change) ([]git.Change, error) {
	tree, err := terms.Repo.Apply(ctx, terms.Base, changes)
	if err != nil {
		return nil, err
	}
	if terms.Suite, err = terms.Repo.Commit(ctx, tree, "Propose tests", terms.Base); err != nil {
		return nil, err
	}
	terms.SuiteManifests = false
	f, err := fence.Open(ctx, r.host, terms)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	taken, err := terms.Repo.Diff(ctx, terms.Base, f.Frozen())
	return slices.DeleteFunc(taken, func(t git.Change) bool {
		return !slices.ContainsFunc(changes, func(c git.Change) bool { return c.Path == t.Path && c.After == t.After })
	}), err
}
