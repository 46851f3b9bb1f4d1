package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/webhook"
)

// retry freezes the statement, the suite and the base anew, and goes on from the last tree with fresh bounds.
func (e *event) retry(ctx context.Context, latest *job, _ order) (string, error) {
	if latest != nil && e.predates(latest) {
		return "", nil
	}
	next, err := e.refreeze(ctx, latest)
	switch {
	case err != nil:
		return "", err
	case latest == nil:
		return "", e.admitOn(ctx, e.number(), next)
	}
	return "", e.supersede(ctx, latest, next, "A retry was asked for.")
}

// predates reports whether the event came late, and was meant for a job before this one.
func (e *event) predates(j *job) bool { return e.at().Before(j.AskedAt.Truncate(time.Second)) }

// refreeze reads the issue as it stands, as if the sender had just labelled it. From
// latest, which may be nil, it keeps the amendments, and the draft if the given suite is the same.
func (e *event) refreeze(ctx context.Context, latest *job) (*terms, error) {
	label, err := e.asLabel(ctx, latest)
	if err != nil {
		return nil, err
	}
	settings, err := e.settings(ctx)
	if err != nil {
		return nil, err
	}
	ours := slices.DeleteFunc(label.labels, func(name string) bool { _, ours := writOf(name, settings); return !ours })
	if len(ours) != 1 {
		return nil, fault.New("A job needs exactly one of Fencepost's labels on the issue, and it has %d.", len(ours)).
			Then("Add %s, or the label of the writ that you want, and no other.", quote(settings.Label))
	}
	label.Label.Name = ours[0]
	next, err := label.freeze(ctx, settings)
	if err != nil || latest == nil {
		return next, err
	}
	next.lineage = latest.successor().lineage
	next.Ask = next.Ask || next.Statement != latest.Statement
	next.GrantsAssented = next.GrantsAssented && fmt.Sprint(next.Writ.Grants) == fmt.Sprint(latest.Writ.Grants)
	if next.Suite == latest.Suite && slices.Equal(next.Blocks, latest.Blocks) {
		next.Drafted = latest.Drafted
		if latest.stillDrafting() {
			next.DraftNow, next.PriorDraft = true, latest.lastDraft()
		}
	}
	return next, nil
}

// relabelling is an event that stands in for a label.
type relabelling struct {
	event
	labels []string
}

// asLabel puts the issue in the event's place. An order approves only text that its sender could have seen.
func (e *event) asLabel(ctx context.Context, latest *job) (relabelling, error) {
	number := e.number()
	if latest != nil {
		number = latest.Issue
	} else if e.Issue.AsPull != nil || e.Pull.Number != 0 {
		return relabelling{}, errNoJob
	}
	issue, err := e.repo.Issue(ctx, number)
	if err != nil {
		return relabelling{}, err
	}
	if issue.State != "open" {
		return relabelling{}, fault.New("The issue is closed.").Then("Reopen it, and ask again.")
	}
	if !e.approves(issue, number, latest) {
		return relabelling{}, fault.New("The issue has been edited, and nobody with write access is known to have read it since.").
			Then("Read it, and write the command on the issue itself.")
	}
	label := relabelling{event: *e, labels: issue.LabelNames()}
	label.Issue = webhook.Issue{Number: number, Title: issue.Title, Body: issue.Body, Author: webhook.User{Login: issue.Author.Login}, UpdatedAt: e.at()}
	if e.byOperator {
		label.Sender.Login = latest.Labeller
	}
	return label, nil
}

// approves reports whether the issue as it stands is what the latest job had, or what the sender saw.
func (e *event) approves(issue gh.Issue, number int, latest *job) bool {
	uploadsNow, _ := e.imagesIn(issue.Body)
	shows := func(statement record.Statement, uploads []string) bool {
		return statement == statementNow(issue) && slices.Equal(uploads, uploadsNow)
	}
	switch {
	case latest != nil && shows(latest.Statement, latest.Uploads):
		return true
	case number == e.Issue.Number && e.Issue.Title != "":
		uploads, _ := e.imagesIn(e.Issue.Body)
		return shows(e.statement(), uploads)
	}
	// A pull request or a check does not show the issue, so from there an outsider's edit is not seen.
	return latest != nil && !latest.Outside.Statement && !e.byOperator && !issue.UpdatedAt.After(e.at())
}

var errNoJob = fault.New("Fencepost has had no job here.").Then("To start one, add its label to an issue.")

// retryJob does what `/fencepost retry` does, on the operator's word. Repeating it with one key changes nothing.
func (a *App) retryJob(ctx context.Context, id, key string) error {
	j, err := a.job(ctx, id)
	if err != nil {
		return err
	}
	if j.Judged != nil {
		return fault.New("The job %s only judged a commit.", id).Then("Write `/fencepost verify` on its pull request.")
	}
	e, err := a.newEvent(ctx, j.ownEvent("", key))
	if err != nil {
		return err
	}
	e.Issue.Number, e.byOperator = j.Issue, true
	return e.obey(ctx, order{word: "retry"})
}
