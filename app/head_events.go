package app

import (
	"context"
	"errors"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/ledger"
)

// jobEnded is the action of the event that a job's ending sends to its pull request.
const jobEnded = "job_ended"

// checkPull answers for a pull request that someone opened, moved, edited or labelled.
func (e *event) checkPull(ctx context.Context) error {
	switch {
	case e.Action == "labeled":
		if ours, err := e.labelledPull(ctx); !ours {
			return err
		}
	case e.Action == "edited" && e.Changes.Base == nil:
		return nil
	}
	dk, err := e.docket(ctx, e.repo, e.Pull.Number)
	if err != nil {
		return err
	}
	if dk.anchor != nil {
		if e.Action == "synchronize" && dk.takeover == nil {
			if err := e.withdrawOrdinaryPass(ctx, e.Pull.Head.SHA); err != nil {
				return err
			}
		}
		if err := e.noteMove(ctx, dk); err != nil {
			return err
		}
		// An event says what happened, and may be late. What there is to judge is what stands now.
		pull, err := e.openPull(ctx, dk.number)
		if err != nil {
			return err
		}
		if pull != nil {
			if err := e.lookAt(ctx, pull, false); err != nil || pull.Head.SHA == e.Pull.Head.SHA {
				return err
			}
		}
	}
	if e.Pull.Head.SHA == "" {
		return nil
	}
	return e.settle(ctx, query{commit: e.Pull.Head.SHA, pull: dk.number, base: e.Pull.Base.SHA, target: e.Pull.Base.Ref, author: e.Pull.Author.Login})
}

// noteMove records who moved a judged pull request's head or target. Only the event's sender counts: anyone can be a commit's author.
func (e *event) noteMove(ctx context.Context, dk *docket) error {
	if e.Action != "synchronize" && e.Action != "edited" {
		return nil
	}
	maintainer, err := e.repo.CanWrite(ctx, e.Sender.Login)
	switch {
	case err != nil:
		return err
	case e.Action == "synchronize" && e.Before != "" && e.After != "":
		return e.notePush(ctx, e.repo, dk.number, ledger.Push{Before: e.Before, After: e.After, By: e.Sender.Login, Maintainer: maintainer})
	case e.Action == "edited" && maintainer:
		if pull, err := e.openPull(ctx, dk.number); pull == nil || pull.Base.Ref != e.Pull.Base.Ref {
			return err
		}
		return e.noteTarget(ctx, dk, e.Pull.Base.Ref)
	}
	return nil
}

func (e *event) noteTarget(ctx context.Context, dk *docket, branch string) error {
	return e.note(ctx, e.repo, dk.number, "target "+e.guid, note{Target: &retarget{Branch: branch, Anchor: dk.anchor.ID}})
}

// lookAt answers for a pull request as it stands. With again, a verdict that its head already has does not count.
func (e *event) lookAt(ctx context.Context, pull *gh.Pull, again bool) error {
	followed := e.goOn(ctx, pull)
	q := queryOf(pull)
	q.again = again
	q.moved = e.Pull.Head.SHA == q.commit && slices.Contains([]string{"synchronize", "edited", "labeled"}, e.Action)
	err := e.settle(ctx, q)
	if e.Action == jobEnded && err == nil {
		err = e.afterJob(ctx, pull)
	}
	return errors.Join(followed, err)
}

// afterJob tidies a pull request whose job has just ended.
func (e *event) afterJob(ctx context.Context, pull *gh.Pull) error {
	dk, err := e.docket(ctx, e.repo, pull.Number)
	if err != nil || dk.anchor == nil {
		return err
	}
	if dk.anchor.revisesAPass() && dk.anchor.OnBranch == "" && pull.Head.SHA == dk.origin() {
		err = e.leaveDraft(ctx, dk, pull)
	}
	if dk.hasStatus {
		err = errors.Join(err, e.showStatus(ctx, pull.Number))
	}
	return err
}
