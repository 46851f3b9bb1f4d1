package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

// open gives the job its branch, its draft pull request and its check. If GitHub refuses one, it sets Unopened.
func (j *job) open(ctx context.Context) error {
	for _, s := range []struct {
		key, what string
		act       func(context.Context) error
	}{
		{branchStep, "create the job's branch", j.openBranch},
		{pullStep, "open a pull request", func(ctx context.Context) error { return j.openPull(ctx, true) }},
		{"check-start", "start the check", func(ctx context.Context) error {
			return j.setStartCheck(ctx, gh.InProgress, templates.Check(record.Record{Job: j.ID, Start: j.record.Start}, j.links()))
		}},
	} {
		if j.Unopened != nil {
			return nil
		}
		err := j.step(ctx, s.key, func(bool) error {
			err := s.act(ctx)
			if words, refused := gh.Refused(err); refused {
				j.Unopened = fault.New("GitHub did not let Fencepost %s.", s.what).
					Then("Check the App's permissions and the repository's rules for branches under `fencepost/`. %s", relabel).With(words)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *job) openBranch(ctx context.Context) error {
	if j.StartCommit == "" {
		if err := j.planStart(ctx); err != nil {
			return err
		}
	}
	err := j.push(ctx, git.Update{Ref: "refs/heads/" + j.Branch, Commit: j.StartCommit, Expect: j.Lease})
	if errors.Is(err, git.ErrMoved) {
		return &gh.RefusalError{Words: "Someone pushed to " + j.Branch + " just then."}
	}
	return err
}

// pickBranch picks fencepost/issue-N, or if that is not free, fencepost/issue-N-2, and so on.
func (j *job) pickBranch(ctx context.Context) error {
	first := fmt.Sprint("fencepost/issue-", j.Issue)
	tips, err := j.repo.Branches(ctx, first)
	if err != nil {
		return err
	}
	branch := first
	for n := 2; tips[branch] != ""; n++ {
		if free, err := j.mayTakeOver(ctx, branch, tips[branch]); err != nil {
			return err
		} else if free {
			break
		}
		branch = fmt.Sprint(first, "-", n)
	}
	j.Branch, j.Lease = branch, tips[branch]
	return nil
}

// mayTakeOver reports whether an earlier job left a branch, and a push to it
// would change no pull request but one that this job makes its own.
func (j *job) mayTakeOver(ctx context.Context, branch, tip string) (bool, error) {
	marks, err := j.store.Marks(ctx, j.Repository, tip)
	if branch == j.BaseBranch || !slices.ContainsFunc(marks, func(m store.Mark) bool { return m.Job != "" }) {
		return false, err
	}
	own, others, err := j.repo.PullsFrom(ctx, branch)
	return !others && (own == nil || j.opening() != never), err
}

// planStart picks the branch and makes the empty start commit.
func (j *job) planStart(ctx context.Context) error {
	if err := j.pickBranch(ctx); err != nil {
		return err
	}
	mirror, err := j.mirror(ctx)
	if err != nil {
		return err
	}
	if j.StartCommit, err = mirror.Commit(ctx, j.Base, "Start Fencepost job "+j.ID, j.Base); err != nil {
		return err
	}
	if err := j.store.AddMarks(ctx, j.Repository, store.Mark{Commit: j.StartCommit, Role: startRole, Job: j.ID}); err != nil {
		return err
	}
	return j.save(ctx)
}

// openPull takes over the pull request that an earlier job or an earlier try left open, or else opens one.
func (j *job) openPull(ctx context.Context, draft bool) error {
	text := gh.PullText{Title: templates.PullTitle(j.record), Body: templates.PullBody(j.record, j.Issue, j.links()), Base: j.BaseBranch}
	pull, _, err := j.repo.PullsFrom(ctx, j.Branch)
	switch {
	case err != nil:
	case pull == nil:
		pull, err = j.repo.OpenPull(ctx, j.Branch, text, draft)
	default:
		err = j.reusePull(ctx, pull, text, draft)
	}
	if err == nil {
		j.Pull, j.PullNode, j.Draft = pull.Number, pull.Node, pull.Draft
	}
	return err
}

func (j *job) reusePull(ctx context.Context, pull *gh.Pull, text gh.PullText, draft bool) error {
	if err := j.repo.EditPull(ctx, pull.Number, text); err != nil || pull.Draft || !draft {
		return err
	}
	err := j.repo.SetDraft(ctx, pull.Node, true)
	if _, refused := gh.Refused(err); refused {
		return nil // the plan has no drafts
	}
	pull.Draft = true
	return err
}

// placement is where a job's work stands on GitHub.
type placement struct {
	Branch      string `json:"branch,omitempty"`
	Lease       string `json:"lease,omitempty"` // where an earlier job left the branch
	StartCommit string `json:"start_commit,omitempty"`
	PullNode    string `json:"pull_node,omitempty"`
	Draft       bool   `json:"draft,omitempty"`
}
