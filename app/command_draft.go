package app

import (
	"context"

	"github.com/fencepost/fencepost/app/shown"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

const (
	draftStep = "draft"
	// maxAnswers is how many drafts plain comments can ask for. Past it, one takes a command.
	maxAnswers = 10
)

// drafted is a draft that had assent, and so is the suite.
type drafted struct {
	Commit string       `json:"commit"`
	By     string       `json:"by"`              // who assented
	Files  []shown.File `json:"files,omitempty"` // their own corrections
}

// drafts reports whether the job is known to draft tests, in place of writing scripts.
func (j *job) drafts() bool { return j.DraftNow || j.record.Start != nil && j.record.Start.Drafting }

// draftWaits reports whether the job has ended in a draft that nobody has turned down.
func (j *job) draftWaits() bool {
	return j.record.Ending != nil && j.record.Ending.Draft != nil && j.Withdrawn == nil
}

// stillDrafting reports whether a retry or a revision is about tests. Once a draft is dropped, they are about the work before it.
func (j *job) stillDrafting() bool {
	dropped := j.Withdrawn != nil || j.record.Ending != nil && j.record.Ending.Outcome == record.Cancelled && !j.superseded()
	return j.drafts() && !dropped
}

// takesAnswers reports whether a comment or an edit leads to a new draft. It does after a drafter that came to none, too.
func (j *job) takesAnswers() bool {
	return j.stillDrafting() && (j.record.Ending == nil || j.superseded() || j.draftWaits() || j.record.Ending.Outcome == record.Ceiling)
}

// lastDraft is the commit that another draft would start from, or "".
func (j *job) lastDraft() string {
	if j.draftWaits() {
		return j.record.Ending.Draft.Commit
	}
	return j.PriorDraft
}

// publishDraft keeps the draft where it starts no workflow, and asks for assent. It is a model's code, and no more ordinary than a writer's.
func (j *job) publishDraft(ctx context.Context, talk *conversation) error {
	if err := j.step(ctx, "push-draft", func(bool) error { return j.pushWriters(ctx, "draft", j.record.Ending.Draft.Commit) }); err != nil {
		return err
	}
	talk.say(ctx, draftStep, templates.DraftText(j.record)+templates.DraftQuestion(j.ref("draft"), j.thread() == j.Issue)+j.links().PageNote())
	return nil
}

// draft has tests proposed: first ones, others in answer to a draft, or those that a job's ending calls for.
func (e *event) draft(ctx context.Context, latest *job, o order) (string, error) {
	next, err := e.refreeze(ctx, latest)
	if err != nil {
		return "", err
	}
	next.DraftNow = true
	if err := next.amend(record.Amendment{By: e.Sender.Login, Kind: record.AnswerAmendment, Text: o.text, At: e.at()}); err != nil {
		return "", err
	}
	if latest == nil {
		return "", e.admitOn(ctx, e.number(), next)
	}
	return "", e.supersede(ctx, latest, next, "A new draft was asked for.")
}

// answered takes a maintainer's plain comment on an issue whose tests are being drafted as an answer.
func (e *event) answered(ctx context.Context, said shown.Text) error {
	listens := func(j *job) bool {
		return j != nil && j.takesAnswers() && j.thread() == e.number()
	}
	// Nearly all comments end here, with no call to GitHub.
	if latest, err := e.latestJob(ctx, e.number()); !listens(latest) || said.Markdown == "" {
		return err
	}
	if may, err := e.senderMaySteer(ctx); !may {
		return err
	}
	return e.withLatest(ctx, e.number(), func(latest *job) error {
		if !listens(latest) || e.at().Before(latest.LabelledAt) && latest.Depth == 0 {
			return nil
		}
		issue, err := e.repo.Issue(ctx, latest.Issue)
		switch {
		case err != nil || latest.unwanted(issue) != nil:
			return err
		case statementNow(issue) != latest.Statement:
			return errEditedSinceDraft
		case len(latest.Amendments) >= maxAnswers:
			return e.replyOnce(ctx, latest.ID, templates.Declined(fault.New("This draft has had %d answers, and comments no longer start a new one.", maxAnswers).
				Then("Put `/fencepost draft` on the first line of your next.")))
		}
		next := latest.successor()
		next.DraftNow, next.PriorDraft = true, latest.lastDraft()
		if err := next.amend(record.Amendment{By: e.Sender.Login, Kind: record.AnswerAmendment, Text: said.Markdown, At: e.at()}); err != nil {
			return err
		}
		return e.supersede(ctx, latest, next, "An answer came.")
	})
}

var errEditedSinceDraft = fault.New("The issue was edited after its tests were drafted.").
	Then("Read it, and write `/fencepost draft` for tests that fit it.")

// assentToDraft freezes the draft, with any files that the comment gives in place of its own, and starts the writer.
func (e *event) assentToDraft(ctx context.Context, j *job, o order) (string, error) {
	// Until the draft's comment is known, nothing tells this answer from one to an earlier draft.
	if j.begun(draftStep) && !j.done(draftStep) {
		if err := e.withJob(ctx, j.ID, func(now *job) error { j = now; return now.publish(ctx) }); err != nil {
			return "", err
		}
	}
	if !j.begun(draftStep) || e.Comment.ID < j.Question || e.Comment.ID == 0 {
		return templates.NothingToAssentTo(), nil
	}
	issue, err := e.repo.Issue(ctx, j.Issue)
	if err != nil {
		return "", err
	}
	if why := j.unwanted(issue); why != nil {
		return "", why
	}
	if statementNow(issue) != j.Statement {
		return "", errEditedSinceDraft
	}
	next := j.successor()
	next.Drafted = drafted{Commit: j.lastDraft(), By: e.Sender.Login}
	if next.Drafted.Files, err = o.said.Files(); err != nil {
		return "", err
	}
	if err := j.checkCorrections(ctx, next); err != nil {
		return "", err
	}
	if err := next.amend(record.Amendment{By: e.Sender.Login, Kind: record.AnswerAmendment, Text: o.text, At: e.at()}); err != nil {
		return "", err
	}
	if err := e.supersede(ctx, j, next, "The draft has assent."); err != nil {
		return "", err
	}
	return templates.DraftAssented(e.Sender.Login, len(next.Drafted.Files)), nil
}
