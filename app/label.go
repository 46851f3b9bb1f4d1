package app

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/store"
)

// labelled starts a job if the label is Fencepost's and its sender may.
func (e *event) labelled(ctx context.Context) error {
	settings, unusable := e.settings(ctx)
	if _, worded := errors.AsType[*fault.Fault](unusable); unusable != nil && !worded {
		return unusable
	}
	name, ours := strings.ToLower(e.Label.Name), strings.ToLower(settings.Label)
	if name != ours && !strings.HasPrefix(name, ours+":") {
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
	case name != ours:
		err = fault.New("The label %s asks for a named writ, and this version has only the built-in one.", quote(e.Label.Name)).
			Then("Use the label %s.", quote(settings.Label))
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

// settings reads the repository's own from its default branch. With a fault
// it still returns the likely label, so that whoever sets it hears of the fault.
func (e *event) settings(ctx context.Context) (config.Repository, error) {
	data, err := e.repo.File(ctx, config.RepositoryFile)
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
	if err := e.store.Admit(ctx, row, store.Task{Queue: writersQueue, Payload: row.ID}); err != nil {
		return err
	}
	e.log.Info("queued a job", "job", row.ID, "issue", row.Issue, "sender", e.Sender.Login)
	return nil
}

// makeWay ends the issue's active job, if it has one. GitHub reports a label only
// when it was absent, so that job's label was removed, whether or not we have heard yet.
// It reports false when this event is no newer than the one that started that job.
func (e *event) makeWay(ctx context.Context) (free bool, err error) {
	old, err := e.activeJob(ctx, e.Issue.Number)
	if old == nil {
		return err == nil, err
	}
	// GitHub's times are whole seconds.
	statement, _, _ := statementOf(e.Issue.Title, e.Issue.Body)
	repeated := e.Issue.UpdatedAt.Equal(old.LabelledAt) && statement == old.Statement && old.record.Ending == nil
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
