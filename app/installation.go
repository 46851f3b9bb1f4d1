package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/templates"
	"github.com/fencepost/fencepost/webhook"
)

const (
	labelColor       = "8b5e34"
	labelDescription = "Have Fencepost write the code for an issue, or judge a pull request"
)

// installed follows a change to an installation. It goes by how that stands now, since events can come late.
func (e *event) installed(ctx context.Context) error {
	if e.Repository.ID != 0 {
		return e.welcome(ctx)
	}
	if err := e.endUnreachableJobs(ctx); err != nil {
		return err
	}
	account := e.Installation.Account
	if !e.self.WorksFor(e.accounts, account.Login) {
		e.log.Warn("ignored an installation in an account that is not listed in `accounts`", "account", account.Login)
		return nil
	}
	gained := e.Added
	if e.Action == "created" || e.Action == "unsuspend" { // neither event lists every repository
		places, err := e.github.Repositories(ctx, e.Installation.ID)
		if err != nil {
			return err
		}
		for _, place := range places {
			gained = append(gained, webhook.Repository{ID: place.ID, Name: place.Name})
		}
	}
	// Each repository is a task of its own, so that one failure does not repeat the work for thousands.
	for _, repository := range gained {
		repository.Owner = account
		if err := e.derive(ctx, repository.ID, webhook.InstalledOn, webhook.Event{Action: "added", Repository: repository}); err != nil {
			return err
		}
	}
	return nil
}

// derive queues an event that this one implies, once.
func (e *event) derive(ctx context.Context, key int64, kind string, implied webhook.Event) error {
	implied.Installation, implied.Sender = e.Installation, e.Sender
	_, err := intake{e.App}.Accept(ctx, webhook.Delivery{GUID: fmt.Sprint(e.guid, "/", key), Kind: kind, Event: implied})
	return err
}

// welcome gives one repository its label, and each of its open pull requests the check.
func (e *event) welcome(ctx context.Context) error {
	details, err := e.relocate(ctx)
	if err != nil {
		return err
	}
	pulls, err := gh.OpenPulls[webhook.Pull](ctx, e.repo)
	if err != nil {
		return err
	}
	repository := e.Repository
	repository.DefaultBranch = details.DefaultBranch
	for _, pull := range pulls {
		if pull.Author.Login == e.self.Login() {
			if err := e.endStrandedCheck(ctx, pull.Head.SHA); err != nil {
				return err
			}
		}
		if err := e.derive(ctx, int64(pull.Number), webhook.PullRequest, webhook.Event{Action: "opened", Repository: repository, Pull: pull}); err != nil {
			return err
		}
	}
	// Settings with a mistake in them still name the likely label, and whoever sets it is told of the mistake.
	settings, err := e.settings(ctx)
	if _, worded := errors.AsType[*fault.Fault](err); err != nil && !worded {
		return err
	}
	e.log.Info("installed on a repository", "open_pull_requests", len(pulls))
	return e.repo.EnsureLabel(ctx, settings.Label, labelColor, labelDescription)
}

// relocate moves the repository's earlier jobs to the name and the installation that it has now.
// Another repository can take an old name, and GitHub refuses an old installation.
func (e *event) relocate(ctx context.Context) (gh.Details, error) {
	place, details, err := e.repo.Locate(ctx) // the event may be late, and name it as it was
	if err != nil {
		return details, err
	}
	return details, e.store.RewriteTerms(ctx, e.repo.ID, func(stored []byte) ([]byte, error) {
		var t terms
		if err := json.Unmarshal(stored, &t); err != nil || t.Place == place {
			return nil, err
		}
		t.Place, t.Details.HTMLURL = place, details.HTMLURL
		return json.Marshal(t)
	})
}

// endStrandedCheck fails a check that a job had to leave in progress, having ended while GitHub refused the App.
func (e *event) endStrandedCheck(ctx context.Context, commit string) error {
	check, err := e.repo.LatestCheck(ctx, commit)
	id, ofJob := strings.CutPrefix(check.Source, jobSource)
	if err != nil || !ofJob || check.Conclusion != gh.InProgress {
		return err
	}
	if row, err := e.store.IssueJob(ctx, id); row == nil {
		return err
	}
	return e.withJob(ctx, id, func(j *job) error {
		if j.record.Ending == nil || j.Active && !j.done(checkEndStep) {
			return nil // the job will end it
		}
		text := templates.CheckText{Title: "Cancelled: the App was removed or suspended", Summary: "To start again, remove the issue's label and add it again."}
		return j.setCheck(ctx, commit, gh.Failure, text)
	})
}

// endUnreachableJobs cancels the installation's jobs in each repository that it no longer reaches.
func (e *event) endUnreachableJobs(ctx context.Context) error {
	active, err := e.store.Active(ctx)
	if err != nil {
		return err
	}
	why := fault.New("The App was removed from the repository, or suspended.").Then("Once it is back, remove the label and add it again.")
	reached := map[gh.Place]bool{}
	for _, row := range active {
		j, err := e.load(ctx, row)
		if err != nil {
			return err
		} else if j.Place.Installation != e.Installation.ID {
			continue
		}
		if _, asked := reached[j.Place]; !asked {
			in, err := e.github.InstallationOn(ctx, j.Place.Owner, j.Place.Name)
			if err != nil {
				return err
			}
			reached[j.Place] = in != nil && in.ID == e.Installation.ID && !in.Suspended()
		}
		if !reached[j.Place] {
			if err := e.stop(ctx, j.ID, why); err != nil {
				return err
			}
		}
	}
	return nil
}
