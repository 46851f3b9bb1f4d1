package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

// labelled starts a job if the label is Fencepost's and its sender may.
func (e *event) labelled(ctx context.Context) error {
	settings, unusable := e.settings(ctx)
	if _, worded := errors.AsType[*fault.Fault](unusable); unusable != nil && !worded {
		return unusable
	}
	if _, ours := writOf(e.Label.Name, settings); !ours {
		return nil
	}
	if may, err := e.senderMaySteer(ctx); !may {
		return err
	}
	if err := e.repo.Acknowledge(ctx, e.Issue.Number); err != nil {
		e.log.Warn("could not react to the issue", "issue", e.Issue.Number, "error", err)
	}

	var err error
	switch {
	case unusable != nil:
		err = unusable
	case e.Issue.State != "open":
		err = fault.New("The issue is closed.").Then("Reopen it, then remove the label and add it again.")
	default:
		err = e.admit(ctx, settings)
	}
	if why, worded := errors.AsType[*fault.Fault](err); worded {
		return e.refuse(ctx, why)
	}
	return err
}

// writOf reports whether a label is Fencepost's, and names the writ that it picks. The plain label names none.
func writOf(label string, settings config.Repository) (name string, ours bool) {
	rest, ours := strings.CutPrefix(strings.ToLower(label), strings.ToLower(settings.Label))
	name, named := strings.CutPrefix(rest, ":")
	return strings.TrimSpace(name), ours && (rest == "" || named)
}

// settings reads the repository's own from its default branch. With a fault
// it still returns the likely label, so that whoever sets it hears of the fault.
func (e *event) settings(ctx context.Context) (config.Repository, error) {
	data, err := e.repo.File(ctx, gh.DefaultBranch, config.RepositoryFile)
	if words, refused := gh.Refused(err); refused {
		err = fault.New("`%s` cannot be read from the default branch.", config.RepositoryFile).
			Then("Check the file, and that the App may read the repository's contents. %s", relabel).With(words)
	}
	settings, invalid := config.ParseRepository(data)
	if invalid == nil {
		return settings, err
	}
	likely, _ := config.ParseRepository(nil)
	var loose struct{ Label string }
	if yaml.Unmarshal(data, &loose) == nil && loose.Label != "" {
		likely.Label = strings.TrimSpace(loose.Label)
	}
	return likely, invalid
}

// admit freezes the job's terms and queues it, in place of any job that the issue still has.
func (e *event) admit(ctx context.Context, settings config.Repository) error {
	release, err := e.locks.take(ctx, issueKey{e.repo.ID, e.Issue.Number})
	if err != nil {
		return err
	}
	defer release()
	if earlier, err := e.store.StartedBy(ctx, e.guid); earlier != nil || err != nil {
		return err
	}
	if sole, err := e.soleLabel(ctx, settings); !sole {
		return err
	}
	if free, err := e.makeWay(ctx); !free {
		return err
	}
	terms, err := e.freeze(ctx, settings)
	if err != nil {
		return err
	}
	row := store.IssueJob{ID: store.NewJobID(), Delivery: e.guid, Repository: e.repo.ID, Issue: e.Issue.Number}
	if row.Terms, err = json.Marshal(terms); err != nil {
		return err
	}
	first := writing(row.ID)
	if len(terms.grantsToAsk()) > 0 {
		first = publishing(row.ID)
	}
	if err := e.store.Admit(ctx, row, first); err != nil {
		return err
	}
	e.log.Info("admitted a job", "job", row.ID, "issue", row.Issue, "writ", terms.Writ.Name, "sender", e.Sender.Login)
	return nil
}

// soleLabel reports whether the issue now has no other label of Fencepost's than the
// event's. Labels that are set together come in any order, so none of them may win.
func (e *event) soleLabel(ctx context.Context, settings config.Repository) (bool, error) {
	issue, err := e.repo.Issue(ctx, e.Issue.Number)
	if err != nil {
		return false, err
	}
	var labels []string
	for _, label := range issue.LabelNames() {
		if _, ours := writOf(label, settings); ours {
			labels = append(labels, quote(label))
		}
	}
	if !issue.Has(e.Label.Name) || len(labels) == 1 {
		return len(labels) == 0 || issue.Has(e.Label.Name), nil // another label's own event speaks for it
	}
	slices.Sort(labels)
	why := fault.New("The issue has the labels %s, and a job runs under one writ.", strings.Join(labels, " and ")).
		Then("Remove them, and add again the one that you want.")
	return false, e.replyOnce(ctx, fmt.Sprint(labels, e.Issue.UpdatedAt.Unix()), templates.Refusal(why))
}

// makeWay ends the issue's active job, if it has one. GitHub reports a label only
// when it was absent, and the issue has no other, so that job's label was removed,
// whether or not we have heard yet. It reports false when this event is no newer
// than the one that started that job.
func (e *event) makeWay(ctx context.Context) (free bool, err error) {
	old, err := e.activeJob(ctx, e.Issue.Number)
	if old == nil {
		return err == nil, err
	}
	// GitHub's times are whole seconds.
	statement, _, _ := statementOf(e.Issue.Title, e.Issue.Body)
	repeated := e.Issue.UpdatedAt.Equal(old.LabelledAt) && statement == old.Statement && strings.EqualFold(e.Label.Name, old.Label) && old.record.Ending == nil
	if repeated || e.Issue.UpdatedAt.Before(old.LabelledAt) {
		return false, nil
	}
	if err := e.stop(ctx, old.ID, fault.New("The issue was labelled again.").Then("A new job takes this one's place.")); err != nil {
		return false, err
	}
	err = e.withJob(ctx, old.ID, func(j *job) error {
		// The new job needs the branch. The old one's last comments can follow; its check cannot.
		if err := j.publish(ctx); err != nil && !j.done(checkEndStep) && j.record.Start != nil {
			return err
		}
		return j.retire(ctx)
	})
	return err == nil, err
}
