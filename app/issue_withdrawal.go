package app

import (
	"cmp"
	"context"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

// withdrawn cancels a job whose label was removed or whose issue or pull request
// was closed. It goes by how they stand now, since events can come late.
func (e *event) withdrawn(ctx context.Context) error {
	number := cmp.Or(e.Pull.Number, e.Issue.Number)
	release, err := e.locks.take(ctx, issueKey{e.repo.ID, number})
	if err != nil {
		return err
	}
	defer release()
	j, err := e.activeJob(ctx, number)
	if j == nil && err == nil {
		// One that follows another is not stored under its pull request while it is queued, or drafts.
		j, err = e.latestJob(ctx, number)
	}
	if j == nil || !j.Active || number != j.Issue && number != j.pull() {
		return err
	}

	var why *fault.Fault
	switch {
	case number == j.pull():
		pull, err := e.repo.Pull(ctx, number)
		if err != nil || (pull != nil && pull.State == "open") {
			return err
		}
		why = fault.New("The pull request was closed.").Then("To start again, remove the issue's label and add it again.")
	case e.Action == "transferred":
		why = fault.New("The issue was moved to another repository.").Then("Label it there.")
	default:
		issue, err := e.repo.Issue(ctx, number)
		if why = j.unwanted(issue); err != nil || why == nil {
			return err
		}
	}
	return e.stop(ctx, j.ID, why)
}

// unwanted says why the issue no longer calls for the job, or returns nil.
func (j *job) unwanted(issue gh.Issue) *fault.Fault {
	switch {
	case issue.State == "":
		return fault.New("The issue was deleted.").Then("To start again, open a new one and label it.")
	case issue.State != "open":
		return fault.New("The issue was closed.").Then("To start again, reopen it, remove the label and add it again.")
	case !issue.Has(j.Label):
		return fault.New("The label was removed.").Then("Add it again to start a new job.")
	}
	return nil
}

// outdated says how and why a job that has been waiting ends if the issue no longer asks for it.
func (j *job) outdated(issue gh.Issue) (record.Outcome, *fault.Fault) {
	if why := j.unwanted(issue); why != nil || statementNow(issue) == j.Statement {
		return record.Cancelled, why
	}
	return fence.BrokenFence, errEdited
}

// stillStands returns a fault unless the issue is as the job had it, so that another job can follow on the same terms.
func (j *job) stillStands(ctx context.Context) error {
	issue, err := j.repo.Issue(ctx, j.Issue)
	if _, why := j.outdated(issue); err == nil && why != nil {
		return why
	}
	return err
}
