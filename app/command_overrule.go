package app

import (
	"context"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/templates"
)

// overrule lets verified work pass without the reviewer's approval.
func (e *event) overrule(ctx context.Context, latest *job, _ order) (reply string, err error) {
	if latest == nil {
		return "", errNoJob
	}
	err = e.withJob(ctx, latest.ID, func(j *job) error {
		if j.OverruledBy != "" {
			reply = templates.Overruled(j.OverruledBy)
			return nil
		}
		// The findings have to be there to be read.
		if !j.unapproved() || !j.begun(endingStep) || e.Comment.ID != 0 && e.Comment.ID < j.EndingComment {
			return fault.New("No verified work here waits on a review.").Then("If a job's review does not approve, its check will say so.")
		}
		j.OverruledBy, j.Active, reply = e.Sender.Login, true, templates.Overruled(e.Sender.Login)
		j.log.Info("the review was overruled", "by", j.OverruledBy)
		return j.save(ctx, publishing(j.ID))
	})
	return reply, err
}

// overruleHead lets a head pass whose only want is a reviewer's approval.
func (e *event) overruleHead(ctx context.Context) (reply string, handled bool, err error) {
	pull, f, err := e.waitingHead(ctx)
	if err != nil || f == nil || f.unapproved == nil {
		return "", err != nil, err
	}
	if e.Run.HeadSHA == "" {
		dk, err := e.docket(ctx, e.repo, pull.Number)
		if err != nil {
			return "", true, err
		}
		if !dk.wasAsked(pull.Head.SHA, e.Comment.ID) {
			return "", true, fault.New("The head has moved, and may not be the one that you read.").Then("Read it, and write `/fencepost overrule` in a new comment.")
		}
	}
	e.log.Info("the review was overruled", "pull", pull.Number, "commit", pull.Head.SHA, "by", e.Sender.Login)
	overruled := reviewed{work: work{f.unapproved.Judged.Head, f.unapproved.Judged.Base}, Statement: digestOf(f.unapproved.Statement), Approved: true, OverruledBy: e.Sender.Login}
	if err := e.note(ctx, e.repo, f.Docket, "overrule "+e.guid, note{Review: &overruled}); err != nil {
		return "", true, err
	}
	return templates.Overruled(e.Sender.Login), true, e.lookAt(ctx, pull, false)
}
