package app

import (
	"cmp"
	"context"
	"errors"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/templates"
)

// opening is when a job's writ lets it open a pull request. Until it has one, a job has no branch and no check.
type opening int

const (
	never opening = iota
	onAssent
	atStart
)

func (t *terms) opening() (when opening) {
	for _, grant := range t.Writ.Grants {
		switch {
		case grant.Action != writ.OpenPR:
		case grant.Assent:
			when = onAssent
		default:
			return atStart
		}
	}
	return when
}

func (j *job) delivery() templates.Delivery {
	return templates.Delivery{
		Commit: j.record.Ending.Delivery, Ref: j.ref("delivery"), Branch: j.Branch, Base: j.BaseBranch, Links: j.links(),
		OnIssue: j.opening() != atStart, OpensPull: j.opening() == onAssent,
	}
}

// publishDelivery is the only code that moves a branch to a writer's work or lets a job's check pass.
func (j *job) publishDelivery(ctx context.Context, talk *conversation) error {
	commit := j.record.Ending.Delivery
	if err := j.step(ctx, "push-delivery", func(bool) error { return j.pushWriters(ctx, "delivery", commit) }); err != nil {
		return err
	}
	// The issue may have been edited, by its author too, while the work waited.
	if j.AssentedBy != "" && j.Withdrawn == nil && !j.begun(deliverStep) {
		issue, err := j.repo.Issue(ctx, j.Issue)
		if err != nil {
			return err
		}
		_, j.Withdrawn = j.outdated(issue)
	}
	switch {
	case j.Withdrawn != nil:
		notice := j.delivery().Withdrawn(j.Withdrawn)
		talk.say(ctx, "withdrawn", notice.Comment())
		return j.step(ctx, checkEndStep, func(bool) error { return j.setStartCheck(ctx, gh.Failure, notice.CheckText) })
	case j.waiting():
		notice := j.delivery().Waiting(j.Outside)
		talk.say(ctx, questionStep, notice.Comment())
		if j.opening() != atStart {
			return nil
		}
		return j.step(ctx, checkWaitStep, func(bool) error { return j.setStartCheck(ctx, gh.ActionRequired, notice.CheckText) })
	}

	if err := j.step(ctx, deliverStep, func(bool) error { return j.moveBranch(ctx, commit) }); err != nil {
		return err
	}
	var trimmings error
	conclusion, text := gh.Failure, j.delivery().Replaced()
	if j.Undelivered != nil {
		notice := j.delivery().Undelivered(j.Undelivered)
		conclusion, text = gh.ActionRequired, notice.CheckText
		talk.say(ctx, "undelivered", notice.Comment())
	} else {
		if err := j.openAssentedPull(ctx); err != nil {
			return err
		}
		talk.say(ctx, "delivered", j.delivered())
		trimmings = errors.Join(j.describe(ctx), j.markReady(ctx))
	}
	return errors.Join(trimmings, j.step(ctx, checkEndStep, func(bool) error {
		if err := j.setStartCheck(ctx, conclusion, text); err != nil {
			return err
		}
		return j.setCheck(ctx, commit, gh.Success, templates.Check(j.record, j.links()))
	}))
}

// moveBranch puts the delivery on the job's branch, unless someone else has pushed to it since it was picked.
func (j *job) moveBranch(ctx context.Context, commit string) (err error) {
	if j.Branch == "" {
		if err = j.pickBranch(ctx); err == nil {
			err = j.save(ctx)
		}
	}
	if err == nil {
		err = j.push(ctx, git.Update{Ref: "refs/heads/" + j.Branch, Commit: commit, Expect: cmp.Or(j.StartCommit, j.Lease)})
	}
	if errors.Is(err, git.ErrMoved) {
		j.Undelivered = fault.New("Someone pushed to the branch, or deleted it, while the job ran, and Fencepost never overwrites a person's work.")
		return nil
	}
	if words, refused := gh.Refused(err); refused {
		j.Undelivered = fault.New("GitHub refused the push; a rule of the repository may forbid it.").With(words)
	}
	return err
}

func (j *job) openAssentedPull(ctx context.Context) error {
	if j.opening() != onAssent {
		return nil
	}
	return j.step(ctx, pullStep, func(bool) error {
		err := j.openPull(ctx, false)
		if words, refused := gh.Refused(err); refused {
			j.Unopened = fault.New("GitHub did not let Fencepost open a pull request.").With(words)
		}
		return err
	})
}

// delivered returns the comment on work that has reached its branch, or "" if the pull request shows it all.
func (j *job) delivered() string {
	switch {
	case j.Pull == 0:
		return j.delivery().Linked(j.AssentedBy, j.Unopened).Comment()
	case j.opening() == onAssent:
		return j.delivery().Assented(j.AssentedBy, j.Pull).Comment()
	case j.AssentedBy != "":
		return j.delivery().Assented(j.AssentedBy, 0).Comment()
	}
	return ""
}

func (j *job) markReady(ctx context.Context) error {
	if !j.Active || !j.Draft {
		return nil
	}
	return j.step(ctx, "ready", func(bool) error { return j.repo.SetDraft(ctx, j.PullNode, false) })
}
