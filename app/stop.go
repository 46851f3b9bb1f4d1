package app

import (
	"context"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

// stop ends a job wherever it is: queued, running, or verified and not yet on its branch.
func (a *App) stop(ctx context.Context, id string, why *fault.Fault) error {
	if value, ok := a.running.Load(id); ok {
		r := value.(*run)
		r.cancel(why)
		select {
		case <-r.over:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return a.withJob(ctx, id, func(j *job) error {
		switch {
		case j.record.Ending == nil:
			return j.end(ctx, record.Cancelled, why)
		case j.record.Ending.Delivery == "" || j.begun(deliverStep) || j.Withdrawn != nil:
			return nil
		}
		j.Withdrawn = why
		return j.save(ctx, publishing(id))
	})
}
