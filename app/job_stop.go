package app

import (
	"context"
	"errors"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
)

// stopped is the cause with which a run is cancelled when its job is to end. After any other, the job goes on.
type stopped store.Stop

func (s stopped) Error() string { return s.Why.Error() }

func stopOf(ctx context.Context) (stopped, bool) { return errors.AsType[stopped](context.Cause(ctx)) }

// stop cancels a job wherever it is: queued, running on any machine, or verified and not yet on its branch.
func (a *App) stop(ctx context.Context, id string, why *fault.Fault) error {
	return a.stopAs(ctx, id, record.Cancelled, why)
}

// stopAs is stop with another outcome.
func (a *App) stopAs(ctx context.Context, id string, outcome record.Outcome, why *fault.Fault) error {
	order := store.Stop{Outcome: outcome, Why: why}
	if err := a.store.AskToStop(ctx, id, order); err != nil {
		return err
	}
	if r, here := a.running.Load(id); here {
		r.(*run).cancel(stopped(order))
	}
	release, err := a.locks.take(ctx, runKey(id))
	if err != nil {
		return err
	}
	defer release()
	return a.withJob(ctx, id, func(j *job) error {
		switch {
		case j.record.Ending == nil:
			return j.end(ctx, outcome, why)
		case j.record.Ending.Delivery == "" || j.begun(deliverStep) || j.Withdrawn != nil:
			return nil
		}
		j.Withdrawn = why
		return j.save(ctx, publishing(id))
	})
}
