package app

import (
	"context"
	"slices"

	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/templates"
)

// assent answers whatever the latest job asks.
func (e *event) assent(ctx context.Context, latest *job, o order) (reply string, err error) {
	switch {
	case latest == nil:
		return templates.NothingToAssentTo(), nil
	case latest.draftWaits():
		return e.assentToDraft(ctx, latest, o)
	case latest.unapproved() && !latest.waiting() && e.Comment.ID > max(latest.Answer, latest.GrantsAnswer):
		return e.overrule(ctx, latest, o)
	case !latest.Active || latest.drafts() && !latest.awaitsGrants():
		return templates.NothingToAssentTo(), nil
	}
	err = e.withJob(ctx, latest.ID, func(j *job) (err error) {
		reply, err = e.assentToJob(ctx, j)
		return err
	})
	return reply, err
}

// assentToJob applies the comment or the button to whatever the job asks. It returns the reply, or "" when the delivery will be one.
// Comments are numbered in order, and one from before a question is no answer to it.
func (e *event) assentToJob(ctx context.Context, j *job) (string, error) {
	running := j.record.Ending == nil
	switch id := e.Comment.ID; {
	case id != 0 && id == j.GrantsAnswer:
		return templates.GrantsAssented(e.Sender.Login, j.deliveryNeedsAssent()), nil
	case running && j.awaitsGrants():
		if id == 0 || !j.begun(grantsStep) || id < j.GrantsQuestion {
			break
		}
		j.GrantsAnswer = id
		j.log.Info("assent to the grants", "by", e.Sender.Login, "comment", id)
		return templates.GrantsAssented(e.Sender.Login, j.deliveryNeedsAssent()), j.save(ctx, writing(j.ID))
	case j.AssentedBy != "" && running:
		return templates.AssentedEarly(j.AssentedBy), nil
	case j.AssentedBy != "":
		return "", nil
	case j.waiting() && (j.begun(questionStep) || j.begun(checkWaitStep)) && (id > max(j.Question, j.GrantsAnswer) || e.Run.ID != 0),
		(running || j.waiting()) && e.mayAssentEarly(j):
		j.AssentedBy, j.Answer = e.Sender.Login, id
		j.log.Info("assent to the delivery", "by", j.AssentedBy, "comment", id)
		if running {
			return templates.AssentedEarly(j.AssentedBy), j.save(ctx)
		}
		return "", j.save(ctx, publishing(j.ID))
	}
	return templates.NothingToAssentTo(), nil
}

// mayAssentEarly reports whether the comment can allow a pull request before the job has asked. An
// outsider's work has to be read first; and until a round is over, it may be a second answer about the grants.
func (e *event) mayAssentEarly(j *job) bool {
	return j.opening() == onAssent && j.Outside == templates.Outside{} && !e.Issue.UpdatedAt.Before(j.LabelledAt) &&
		e.Comment.ID > j.GrantsAnswer && (j.GrantsAnswer == 0 || len(j.record.Rounds) > 0)
}

func (t *terms) deliveryNeedsAssent() bool {
	return t.Outside != templates.Outside{} || t.opening() == onAssent
}

// waiting reports whether verified work is held back for a person's assent.
func (j *job) waiting() bool {
	verified := j.record.Ending != nil && j.record.Ending.Delivery != ""
	return verified && j.deliveryNeedsAssent() && j.AssentedBy == "" && j.Withdrawn == nil
}

// grantsToAsk returns the grants that need assent before the job can start.
func (t *terms) grantsToAsk() writ.Grants {
	return slices.DeleteFunc(slices.Clone(t.Writ.Grants), func(g writ.Grant) bool { return !g.Assent || g.Action == writ.OpenPR })
}

func (j *job) awaitsGrants() bool {
	return j.GrantsAnswer == 0 && !j.GrantsAssented && len(j.grantsToAsk()) > 0
}

// askForGrants posts the question, unless the issue has already moved on.
func (j *job) askForGrants(ctx context.Context) error {
	if j.done(grantsStep) {
		return nil
	}
	issue, err := j.repo.Issue(ctx, j.Issue)
	if err != nil {
		return err
	}
	if outcome, why := j.outdated(issue); why != nil {
		return j.end(ctx, outcome, why)
	}
	talk := &conversation{job: j}
	talk.say(ctx, grantsStep, templates.GrantsQuestion(j.Writ.Name, j.grantsToAsk()))
	return talk.err
}

// assentedWrit is the job's writ, with the grants that have had their assent in force.
func (j *job) assentedWrit() writ.Writ {
	assented := j.Writ
	assented.Grants = slices.Clone(assented.Grants)
	for i, grant := range assented.Grants {
		if grant.Action != writ.OpenPR && !j.awaitsGrants() {
			assented.Grants[i].Assent = false
		}
	}
	return assented
}
