package app

import (
	"context"
	"errors"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/templates"
)

// unmergedWork returns the dockets whose writers have an unmerged commit in a head's history.
// It does not ask GitHub about those that are known to have a say already.
func (e *event) unmergedWork(ctx context.Context, head, base string, known ...int) (dockets []int, objection *templates.Unjudged, err error) {
	if marked, err := e.store.HasMarks(ctx, e.repo.ID); !marked {
		return nil, nil, err
	}
	commits, err := e.unmerged(ctx, head, base)
	if errors.Is(err, gh.ErrUntraceable) {
		return nil, &templates.Unjudged{Why: templates.Untraceable}, nil
	} else if err != nil {
		return nil, nil, err
	}
	marks, err := e.store.Marks(ctx, e.repo.ID, commits...)
	if err != nil {
		return nil, nil, err
	}
	for _, mark := range marks {
		if mark.Role != writerRole {
			continue
		}
		j, err := e.job(ctx, mark.Job)
		if err != nil {
			return nil, nil, err
		}
		if slices.Contains(dockets, j.docketNumber()) || slices.Contains(known, j.docketNumber()) && !j.drafts() {
			continue
		}
		switch landed, err := j.landed(ctx, mark.Commit); {
		case err != nil:
			return nil, nil, err
		case landed:
		case j.drafts():
			return nil, j.objection(templates.HoldsDraft, mark.Commit), nil
		default:
			dockets = append(dockets, j.docketNumber())
		}
	}
	return dockets, nil, nil
}

// unmerged lists what head has and the default branch lacks. The pull request's
// own base is a last resort, for a branch with a history of its own.
func (e *event) unmerged(ctx context.Context, head, base string) ([]string, error) {
	tip, err := e.repo.Branch(ctx, e.Repository.DefaultBranch)
	if err != nil {
		return nil, err
	}
	if tip != "" {
		if commits, err := e.ahead(ctx, tip, head); !errors.Is(err, gh.ErrUnrelated) || base == "" {
			return commits, err
		}
	}
	return e.ahead(ctx, base, head)
}

// landed reports whether one of the writer's commits was merged: into the job's
// target branch as it is, or by squashing or rebasing a pull request that held it.
func (j *job) landed(ctx context.Context, commit string) (bool, error) {
	tip, err := j.repo.Branch(ctx, j.target())
	if err != nil {
		return false, err
	}
	tips := []string{tip}
	if j.Pull != 0 {
		if pull, err := j.repo.Pull(ctx, j.Pull); err != nil {
			return false, err
		} else if pull != nil && pull.Merged {
			tips = append(tips, pull.Head.SHA)
		}
	}
	for _, tip := range slices.DeleteFunc(tips, func(tip string) bool { return tip == "" }) {
		if missing, err := j.repo.Ahead(ctx, tip, commit); !errors.Is(err, gh.ErrUntraceable) && len(missing) == 0 {
			return err == nil, err
		}
	}
	return false, nil
}

func (j *job) objection(why templates.Objection, commit string) *templates.Unjudged {
	objection := &templates.Unjudged{Why: why, Commit: commit, Issue: j.Issue, Pull: j.Pull, Links: j.links()}
	for _, round := range j.record.Rounds {
		if round.Commit == commit || j.signed(round.Commit) == commit {
			objection.Outcome = round.Outcome
		}
	}
	return objection
}
