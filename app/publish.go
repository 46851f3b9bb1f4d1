package app

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

// The steps that other code asks about. Their names are stored with the job.
const (
	branchStep    = "branch"
	pullStep      = "pull"
	grantsStep    = "grants"
	questionStep  = "question"
	endingStep    = "ending"
	deliverStep   = "deliver"
	checkWaitStep = "check-wait"
	checkEndStep  = "check-end"
)

// publish does whatever the record calls for and GitHub has not been told yet.
// A comment that fails holds back the comments after it, and nothing else.
func (j *job) publish(ctx context.Context) error {
	if j.Judged != nil {
		return j.publishJudged(ctx)
	}
	ended := j.record.Ending != nil
	if !ended && j.awaitsGrants() {
		return j.askForGrants(ctx)
	}
	// A job that ended before anything was shown gets no pull request just to say so.
	if j.opensAtStart() && (!ended || j.begun(branchStep)) {
		if err := j.open(ctx); err != nil {
			return err
		}
	}
	talk := &conversation{job: j}
	// Rounds reach the branch in order, and before the ending: a late one would take it back, and reopen its check.
	var unplaced error
	for _, round := range j.record.Rounds {
		talk.err = cmp.Or(talk.err, j.pushRound(ctx, round))
		if key := roundName(round); !j.done(key) {
			if round.Outcome == fence.Done && unplaced == nil && talk.err == nil {
				_ = j.sign(ctx, round) // for the comment to name; whatever needs it later tries again
			}
			talk.say(ctx, key, j.roundComment(round))
		}
		if unplaced == nil && round.Outcome == fence.Done && j.record.Start.Reviewer != "" {
			var commit string
			commit, unplaced = j.place(ctx, round)
			talk.err = cmp.Or(talk.err, unplaced)
			j.publishReview(ctx, talk, round, commit)
		}
	}
	if !ended || unplaced != nil {
		return talk.err
	}
	if err := errors.Join(j.publishEnding(ctx, talk), talk.err); err != nil {
		return err
	}
	if !j.waiting() {
		if err := j.retire(ctx); err != nil {
			return err
		}
	}
	return errors.Join(j.afterEnding(ctx), j.heedCI(ctx))
}

func (j *job) roundComment(round record.Round) string {
	body := templates.Round(j.shown(), round.Number, j.links())
	if slices.Contains(j.Unpushed, round.Number) {
		body += templates.Unpushed()
	}
	if slices.ContainsFunc(round.Strikes, func(s record.Strike) bool { return s.InformIssuer }) {
		body += templates.InformIssuer(j.Labeller)
	}
	return body
}

// conversation posts a job's comments in order.
type conversation struct {
	job *job
	err error // the first failure
}

func (c *conversation) say(ctx context.Context, key, body string) {
	if c.err != nil || body == "" {
		return
	}
	j := c.job
	c.err = j.step(ctx, key, func(again bool) error {
		id, err := j.repo.Post(ctx, j.thread(), gh.Comment{Key: j.ID + "-" + key, Body: body}, again)
		switch key {
		case grantsStep:
			j.GrantsQuestion = id
		case questionStep, draftStep:
			j.Question = id
		case endingStep:
			j.EndingComment = id
		}
		return err
	})
}

// thread is where a job's comments go: on a pull request that it had from its start, or else on its issue.
func (j *job) thread() int {
	if j.opening() == atStart && j.Pull != 0 {
		return j.Pull
	}
	return cmp.Or(j.Thread, j.Issue)
}

// pull is the job's pull request, or the one that it will take over, or zero.
func (j *job) pull() int { return cmp.Or(j.Pull, j.Thread) }

func (j *job) links() templates.Links {
	links := templates.Links{Repository: j.Details.HTMLURL}
	if j.operator.HasPages() {
		links.Page = j.operator.PublicURL + "/jobs/" + j.ID
	}
	return links
}
