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
		{"pull", "open a pull request", j.openPull},
		{"check-start", "start the check", func(ctx context.Context) error {
			return j.setCheck(ctx, j.StartCommit, gh.InProgress, templates.Check(record.Record{Job: j.ID, Start: j.record.Start}, j.links()))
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
		if err := j.planBranch(ctx); err != nil {
			return err
		}
	}
	err := j.push(ctx, git.Update{Ref: "refs/heads/" + j.Branch, Commit: j.StartCommit, Expect: j.Lease})
	if errors.Is(err, git.ErrMoved) {
		return &gh.RefusalError{Words: "Someone pushed to " + j.Branch + " just then."}
	}
	return err
}

// planBranch picks fencepost/issue-N, unless a person's commit is at its tip;
// then it is fencepost/issue-N-2, and so on. It makes the empty start commit.
func (j *job) planBranch(ctx context.Context) error {
	first := fmt.Sprint("fencepost/issue-", j.Issue)
	tips, err := j.repo.Branches(ctx, first)
	if err != nil {
		return err
	}
	j.Branch = first
	for n := 2; tips[j.Branch] != ""; n++ {
		marks, err := j.store.Marks(ctx, j.Repository, tips[j.Branch])
		if err != nil {
			return err
		}
		if j.Branch != j.BaseBranch && slices.ContainsFunc(marks, func(m store.Mark) bool { return m.Job != "" }) {
			break
		}
		j.Branch = fmt.Sprint(first, "-", n)
	}
	j.Lease = tips[j.Branch]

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
func (j *job) openPull(ctx context.Context) error {
	text := gh.PullText{Title: templates.PullTitle(j.record), Body: templates.PullBody(j.record, j.Issue, j.links()), Base: j.BaseBranch}
	pull, err := j.repo.OwnPull(ctx, j.Branch)
	switch {
	case err != nil:
	case pull == nil:
		pull, err = j.repo.OpenPull(ctx, j.Branch, text)
	default:
		err = j.reusePull(ctx, pull, text)
	}
	if err == nil {
		j.Pull, j.PullNode, j.Draft = pull.Number, pull.Node, pull.Draft
	}
	return err
}

func (j *job) reusePull(ctx context.Context, pull *gh.Pull, text gh.PullText) error {
	if err := j.repo.EditPull(ctx, pull.Number, text); err != nil || pull.Draft {
		return err
	}
	err := j.repo.SetDraft(ctx, pull.Node, true)
	if _, refused := gh.Refused(err); refused {
		return nil // the plan has no drafts
	}
	pull.Draft = true
	return err
}
