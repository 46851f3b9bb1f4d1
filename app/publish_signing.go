package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
)

// Whatever goes on a branch is made by GitHub, which signs it. So a verified round has two
// commits with one tree: the host's, which the record names, and the one that people see.

// signed returns GitHub's commit for one of the host's, or else the host's own.
func (j *job) signed(commit string) string { return cmp.Or(j.Signed[commit], commit) }

// shown returns the record with the commits that are on the branch in the place of the host's.
func (j *job) shown() record.Record {
	rec := j.record
	rec.Rounds, rec.Reviews = slices.Clone(rec.Rounds), slices.Clone(rec.Reviews)
	for i, round := range rec.Rounds {
		rec.Rounds[i].Commit = j.signed(round.Commit)
	}
	for i, review := range rec.Reviews {
		rec.Reviews[i].Commit = j.signed(review.Commit)
	}
	if rec.Ending != nil {
		ending := *rec.Ending
		ending.Delivery, rec.Ending = j.signed(ending.Delivery), &ending
	}
	return rec
}

// remake has GitHub commit the tree of a commit that it holds, and marks the result before anyone can learn of it.
func (j *job) remake(ctx context.Context, mirror *git.Repo, role, commit, message string, parents ...string) (string, error) {
	tree, err := mirror.TreeOf(ctx, commit)
	if err == nil && message == "" {
		message, err = mirror.Message(ctx, commit)
	}
	if err != nil {
		return "", err
	}
	made, err := j.repo.Sign(ctx, tree, message, parents...)
	if err != nil {
		return "", err
	}
	return made, j.store.AddMarks(ctx, j.Repository, store.Mark{Commit: made, Role: role, Job: j.ID})
}

// keepSigned is keep for one of GitHub's commits, which needs no transfer.
func (j *job) keepSigned(ctx context.Context, name, commit string) error {
	key := "keep-" + name
	if j.done(key) {
		return nil
	}
	if err := j.repo.CreateRef(ctx, j.ref(name), commit); err != nil {
		return err
	}
	j.Steps[key] = true
	return j.save(ctx)
}

// pushToBranch moves the job's branch to a commit that keepSigned has kept, if it is still where it is expected.
func (j *job) pushToBranch(ctx context.Context, commit, expected string) error {
	if _, err := j.fetchCommits(ctx, commit); err != nil {
		return err
	}
	return j.push(ctx, git.Update{Ref: "refs/heads/" + j.Branch, Commit: commit, Expect: expected})
}

// sign has GitHub make the commit for a verified round, to go on the job's branch as the job last left it.
func (j *job) sign(ctx context.Context, round record.Round) error {
	if j.Signed[round.Commit] == "" {
		// This takes the round's tree and the suite's to GitHub, with their modes and links.
		if err := j.pushRound(ctx, round); err != nil {
			return err
		}
		if slices.Contains(j.Unpushed, round.Number) { // a second try gets it there, or tells why not
			if err := j.pushWriters(ctx, roundName(round), round.Commit); err != nil {
				return err
			}
		}
		made, err := j.signOnBranch(ctx, round.Commit)
		if err != nil {
			return err
		}
		if j.Signed == nil {
			j.Signed = map[string]string{}
		}
		j.Signed[round.Commit] = made
		if err := j.save(ctx); err != nil {
			return err
		}
	}
	return j.keepSigned(ctx, fmt.Sprint("signed-", round.Number), j.Signed[round.Commit])
}

func (j *job) signOnBranch(ctx context.Context, commit string) (string, error) {
	start := j.record.Start
	under, err := j.foundation(ctx)
	if err != nil {
		return "", err
	}
	mirror, err := j.fetchCommits(ctx, under, start.Base)
	if err != nil {
		return "", err
	}
	parents := []string{under}
	fork, err := mirror.MergeBase(ctx, under, start.Base)
	if err != nil && !errors.Is(err, git.ErrNotFound) {
		return "", err
	} else if fork != start.Base {
		parents = append(parents, start.Base)
	}
	if apart, err := j.suiteGoesApart(ctx, mirror, cmp.Or(fork, start.Base), under); err != nil {
		return "", err
	} else if apart {
		suite, err := j.remake(ctx, mirror, suiteRole, start.SuiteCommit, "", parents...)
		if err != nil {
			return "", err
		}
		parents = []string{suite}
	}
	return j.remake(ctx, mirror, writerRole, commit, "", parents...)
}

// foundation is what the job's next commit goes on. That is the tip, unless the tip is an empty first commit that may be replaced.
func (j *job) foundation(ctx context.Context) (string, error) {
	tip, base := j.tip(), j.record.Start.Base
	if tip == "" {
		return base, nil
	}
	if j.OnBranch != "" || j.StartCommit == "" && !j.Carried.Bare {
		return tip, nil
	}
	if blocked, err := j.repo.BlocksForcePushes(ctx, j.Branch); blocked || err != nil {
		return tip, err
	}
	return base, nil
}

// suiteGoesApart reports whether the suite can have a commit of its own: the branch lacks it, and holds no work that it would undo.
func (j *job) suiteGoesApart(ctx context.Context, mirror *git.Repo, fork, under string) (bool, error) {
	start := j.record.Start
	if start.SuiteCommit == "" {
		return false, nil
	}
	held, err := mirror.Diff(ctx, fork, under)
	if err != nil || slices.ContainsFunc(held, func(change git.Change) bool {
		return !slices.ContainsFunc(start.Baseline.SuiteChanges, func(c fence.Change) bool { return c.Path == change.Path })
	}) {
		return false, err
	}
	lacked, err := mirror.Diff(ctx, under, start.SuiteCommit)
	return len(lacked) > 0, err
}
