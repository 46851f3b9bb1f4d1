package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/templates"
	"github.com/fencepost/fencepost/webhook"
)

// opening is when a job's writ lets it open a pull request. Until it has one, a job has no branch and no check.
type opening int

const (
	never opening = iota
	onAssent
	atStart
)

func (t *terms) opening() (when opening) {
	if t.Thread != 0 {
		return atStart
	}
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
		Commit: j.signed(j.record.Ending.Delivery), Ref: j.ref("delivery"), Branch: j.Branch, Base: j.target(), Links: j.links(),
		OnIssue: j.opening() != atStart, OpensPull: j.opening() == onAssent,
	}
}

// publishDelivery is the only code that lets a job's check pass.
func (j *job) publishDelivery(ctx context.Context, talk *conversation) error {
	round := j.record.Rounds[slices.IndexFunc(j.record.Rounds, func(r record.Round) bool { return r.Commit == j.record.Ending.Delivery })]
	if err := j.step(ctx, "push-delivery", func(bool) error {
		err := j.sign(ctx, round)
		if _, refused := gh.Refused(err); err != nil && !refused {
			return err
		}
		if made := j.Signed[round.Commit]; made != "" {
			return j.keepSigned(ctx, "delivery", made)
		}
		return j.keep(ctx, "delivery", round.Commit)
	}); err != nil {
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

	if err := j.step(ctx, deliverStep, func(bool) error { return j.moveBranch(ctx, round) }); err != nil {
		return err
	}
	var trimmings error
	if j.Undelivered != nil {
		talk.say(ctx, "undelivered", j.delivery().Undelivered(j.Undelivered).Comment())
	} else {
		if err := j.openAssentedPull(ctx); err != nil {
			return err
		}
		talk.say(ctx, "delivered", j.delivered())
		trimmings = errors.Join(j.describe(ctx), j.markReady(ctx, j.approved()))
	}
	if err := j.step(ctx, checkEndStep, j.endDeliveryChecks(ctx)); err != nil || j.OverruledBy == "" {
		return errors.Join(trimmings, err)
	}
	return errors.Join(trimmings, j.step(ctx, "check-overruled", j.endDeliveryChecks(ctx)))
}

// endDeliveryChecks ends the check on the commit that held the delivery's place, and then the delivery's own.
func (j *job) endDeliveryChecks(ctx context.Context) func(bool) error {
	return func(bool) (err error) {
		if j.Undelivered != nil {
			err = j.setStartCheck(ctx, gh.ActionRequired, j.delivery().Undelivered(j.Undelivered).CheckText)
		} else {
			err = j.endReplacedCheck(ctx)
		}
		if err != nil {
			return err
		}
		conclusion, text := gh.Success, templates.Check(j.shown(), j.links())
		switch {
		case !j.approved():
			conclusion = gh.ActionRequired
		case !j.record.Approved():
			text = templates.OverruledCheck(j.shown(), j.OverruledBy, j.links())
		}
		return j.setCheck(ctx, j.signed(j.record.Ending.Delivery), conclusion, text)
	}
}

func (j *job) endReplacedCheck(ctx context.Context) error {
	if j.Replaced == "" {
		return nil
	}
	return j.setCheck(ctx, j.Replaced, gh.Failure, templates.Delivery{Commit: j.OnBranch, Links: j.links()}.Replaced())
}

// place puts a verified round on the branch ahead of its review, with its check still in
// progress. It returns the commit there, or "" if the round has to stay off the branch.
func (j *job) place(ctx context.Context, round record.Round) (string, error) {
	name := fmt.Sprint("place-", round.Number)
	err := j.step(ctx, name, func(again bool) error {
		abandoned := j.record.Ending != nil && j.record.Ending.Delivery == ""
		waits := j.deliveryNeedsAssent() || j.Withdrawn != nil
		if j.opening() != atStart || j.Pull == 0 || waits || j.Overtaken || (abandoned && !again) {
			return nil
		}
		return j.moveBranch(ctx, round)
	})
	if err != nil || !slices.Contains(j.Placed, round.Number) {
		return "", err
	}
	commit := j.signed(round.Commit)
	return commit, j.step(ctx, "check-"+name, func(bool) error {
		if err := j.endReplacedCheck(ctx); err != nil {
			return err
		}
		running := j.shown()
		running.Rounds, running.Ending = running.Rounds[:round.Number], nil
		return j.setCheck(ctx, commit, gh.InProgress, templates.Check(running, j.links()))
	})
}

// moveBranch is the only code that puts a writer's work on a branch. It sets Undelivered if
// GitHub refuses, or if anyone has moved the branch since the job last saw it.
func (j *job) moveBranch(ctx context.Context, round record.Round) (err error) {
	if j.Undelivered = nil; j.signed(round.Commit) == j.OnBranch {
		return nil
	}
	if j.Branch == "" {
		if err = j.pickBranch(ctx); err == nil {
			err = j.save(ctx)
		}
	}
	if err == nil {
		err = j.sign(ctx, round)
	}
	commit, before := j.signed(round.Commit), cmp.Or(j.tip(), j.Lease)
	if err == nil {
		err = j.pushToBranch(ctx, commit, before)
	}
	if err == nil {
		err = j.noteOwnPush(ctx, before, commit)
	}
	words, refused := gh.Refused(err)
	switch {
	case err == nil:
		j.Replaced, j.OnBranch, j.Placed = j.speaksFor(), commit, append(j.Placed, round.Number)
	case errors.Is(err, git.ErrMoved):
		j.Overtaken, err = true, nil
		j.Undelivered = fault.New("Someone pushed to the branch, or deleted it, while the job ran, and Fencepost never overwrites a person's work.").
			Then("After a maintainer's push, a new job merges the two unasked. After anyone else's, read what they pushed and write `/fencepost retry`.")
	case refused:
		cause, next := gh.ExplainRefusal(words)
		j.Undelivered, err = fault.New("GitHub refused the push. %s", cause).Then("%s Then write `/fencepost retry`, which starts from this work.", next).With(words), nil
	}
	return err
}

func (j *job) openAssentedPull(ctx context.Context) error {
	if j.opening() != onAssent {
		return nil
	}
	return j.step(ctx, pullStep, func(again bool) error {
		err := j.openPull(ctx, false, again)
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

func (j *job) markReady(ctx context.Context, passes bool) error {
	if !j.Active || !j.Draft || !passes {
		return nil
	}
	return j.step(ctx, readyStep, func(bool) error { return j.repo.SetDraft(ctx, j.PullNode, false) })
}

const readyStep = "ready"

// afterEnding has the pull request looked at again: people may have pushed while the job ran, and no check may be left waiting for it.
func (j *job) afterEnding(ctx context.Context) error {
	if j.pull() == 0 {
		return nil
	}
	delivery := j.ownEvent(webhook.PullRequest, j.ID+"-ended")
	delivery.Event.Action, delivery.Event.Pull.Number = jobEnded, j.pull()
	if !j.revisesAPass() && !j.begun(checkStartStep) {
		delivery.Event.Pull.Head.SHA = j.Carried.Tip // its check may be waiting for this job
	}
	return j.save(ctx, store.Task{Queue: checksQueue, Payload: delivery})
}
