package app

import (
	"context"
	"errors"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/git"
)

// GitHub tells how two commits relate only along with their diff, and refuses or fails when that takes it too long.
// The mirror answers then, or a large and honest pull request could never get its check.

// maxAhead bounds the commits that are looked through for a writer's.
const maxAhead = 100_000

// ahead lists the commits that head has and base lacks. It lists all of them or fails.
func (e *event) ahead(ctx context.Context, base, head string) ([]string, error) {
	commits, err := e.repo.Ahead(ctx, base, head)
	if !errors.Is(err, gh.ErrUntraceable) && !gh.GaveUp(err) || errors.Is(err, gh.ErrUnrelated) {
		return commits, err
	}
	mirror, err := e.fetchCommits(ctx, base, head)
	if err == nil {
		commits, err = mirror.Ahead(ctx, base, head, maxAhead+1)
	}
	if _, refused := gh.Refused(err); refused || len(commits) > maxAhead {
		return nil, gh.ErrUntraceable
	}
	return commits, err
}

// mergeBase returns the newest commit that base and head share, or "" if they share none.
func (e *event) mergeBase(ctx context.Context, base, head string) (string, error) {
	shared, err := e.repo.MergeBase(ctx, base, head)
	if _, refused := gh.Refused(err); !refused && !gh.GaveUp(err) {
		return shared, err
	}
	mirror, err := e.fetchCommits(ctx, base, head)
	if err == nil {
		shared, err = mirror.MergeBase(ctx, base, head)
	}
	if errors.Is(err, git.ErrNotFound) {
		return "", nil
	}
	return shared, err
}

// fetchCommits returns the repository's mirror with those commits, for an event that may have no job.
func (e *event) fetchCommits(ctx context.Context, commits ...string) (*git.Repo, error) {
	j := &job{App: e.App, repo: e.repo, log: e.log}
	j.Place, j.Repository = e.repo.Place, e.repo.ID
	return j.fetchCommits(ctx, commits...)
}
