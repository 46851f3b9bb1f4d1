package app

import (
	"context"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/templates"
)

// cancel ends the latest job, or drops what it left waiting for a person.
func (e *event) cancel(ctx context.Context, latest *job, _ order) (string, error) {
	switch {
	case latest == nil:
		return "", errNoJob
	case e.predates(latest) && latest.Depth == 0:
		return "", nil // it was meant for an earlier label's job
	}
	why := fault.New("%s cancelled it.", quote(e.Sender.Login)).Then("To go on from where it stopped, write `/fencepost retry`.")
	if latest.drafts() {
		why = fault.New("%s", why.Cause).Then("For another draft, write `/fencepost draft`.")
	}
	switch {
	case latest.record.Ending != nil && latest.stillDrafting():
		return templates.DraftDropped(), e.withJob(ctx, latest.ID, func(j *job) error {
			j.Withdrawn = why
			return j.save(ctx)
		})
	case latest.record.Ending != nil && !latest.waiting():
		return "", fault.New("No job is running here.").Then("To start one, write `/fencepost retry`.")
	}
	return "", e.stop(ctx, latest.ID, why)
}
