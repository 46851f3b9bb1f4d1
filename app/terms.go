package app

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/pin"
	"github.com/fencepost/fencepost/app/shown"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/internal/yamlfile"
	"github.com/fencepost/fencepost/webhook"
)

const relabel = "Then remove the label and add it again."

// quote makes a user's words safe inside a fault.
var quote = yamlfile.Quote

// terms are what a label froze. They are stored with the job, and only Place and Details ever change.
type terms struct {
	Place      gh.Place          `json:"place"`
	Details    gh.Details        `json:"details"`
	Settings   config.Repository `json:"settings"`
	Writ       writ.Writ         `json:"writ"` // with its placeholders filled
	Label      string            `json:"label"`
	Labeller   string            `json:"labeller"` // the writ's issuer
	LabelledAt time.Time         `json:"labelled_at"`

	Statement       record.Statement `json:"statement"`
	Blocks          []shown.File     `json:"blocks,omitempty"`           // the issue's titled code blocks; those that are tests join the suite
	Uploads         []string         `json:"uploads,omitempty"`          // the issue's images
	ImagesElsewhere int              `json:"images_elsewhere,omitempty"` // how many more it shows, which are never fetched
	pin.Sources

	Drafted    drafted `json:"drafted,omitzero"`
	DraftNow   bool    `json:"draft_now,omitempty"`   // the job drafts tests, even if there is a suite
	PriorDraft string  `json:"prior_draft,omitempty"` // the commit that it starts from

	// Judged is set for a job that has no writer, and judges a commit that someone else made.
	Judged *judged `json:"judged,omitempty"`
	lineage
}

func statementOf(title, body string) (record.Statement, shown.Text, error) {
	text, err := shown.Parse(body)
	return record.Statement{Title: shown.Title(title), Body: text.Markdown}, text, err
}

// statement is the issue's, as the event has it.
func (e *event) statement() record.Statement {
	return statementNow(gh.Issue{Title: e.Issue.Title, Body: e.Issue.Body})
}

// freeze reads the issue as the event has it, issues the label's writ, and pins the refs to commits.
func (e *event) freeze(ctx context.Context, settings config.Repository) (*terms, error) {
	statement, text, err := statementOf(e.Issue.Title, e.Issue.Body)
	if err != nil {
		return nil, withRelabel(err)
	}
	t := &terms{Place: e.repo.Place, Settings: settings, Label: e.Label.Name, Labeller: e.Sender.Login, LabelledAt: e.Issue.UpdatedAt, Statement: statement}
	var fields shown.Fields
	if t.Writ, fields, err = e.issueWrit(ctx, settings, text); err != nil {
		return nil, withRelabel(err)
	}
	if t.Blocks, err = text.Files(); err != nil {
		return nil, withRelabel(err)
	}
	t.Uploads, t.ImagesElsewhere = e.imagesIn(e.Issue.Body)
	if t.Details, err = e.repo.Details(ctx); err != nil {
		return nil, err
	}
	if e.Issue.AsPull != nil {
		fields.Base = "" // a pull request has its target
	}
	if t.Sources, err = pin.Fields(ctx, e.repo, t.Details, t.LabelledAt, fields); err != nil {
		return nil, withRelabel(err)
	}
	trusted := e.Issue.Author.Login == e.Sender.Login
	if !trusted {
		trusted, err = e.repo.CanWrite(ctx, e.Issue.Author.Login)
	}
	t.Outside.Statement = !trusted
	return t, err
}

// withRelabel adds the way to start again, unless the fault names a command for that.
func withRelabel(err error) error {
	if why, worded := errors.AsType[*fault.Fault](err); worded && !strings.Contains(why.Next, webhook.Command) {
		return fault.New("%s", why.Cause).Then("%s %s", why.Next, relabel).With(why.Detail)
	}
	return err
}
