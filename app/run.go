package app

import (
	"context"
	"errors"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/runner"
)

// patience is how long a job that cannot go on without GitHub waits for it.
const patience = 15 * time.Minute

// run is a job that a worker has in hand.
type run struct {
	cancel context.CancelCauseFunc // the cause is a fault
	over   chan struct{}
}

// runJob takes a job to its ending. If the server stops before the job has
// started, nothing was spent or shown, and it stays queued.
func (a *App) runJob(ctx context.Context, id string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r := &run{cancel: cancel, over: make(chan struct{})}
	a.running.Store(id, r)
	defer func() {
		a.running.Delete(id)
		close(r.over)
	}()

	j, err := a.job(ctx, id)
	switch {
	case err != nil || j.record.Ending != nil:
		return err
	case j.record.Start != nil:
		return j.end(ctx, record.Error, fault.New("Fencepost went down while this job was running.").Then("Remove the label and add it again."))
	}

	mirror, err := j.prepare(ctx)
	if mirror != nil && err == nil {
		err = j.run(ctx, mirror)
	}
	if j.record.Ending != nil {
		return nil
	}
	if why := stopReason(ctx); why != nil {
		return j.end(ctx, record.Cancelled, why)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	j.log.Warn("the job could not run", "error", err)
	return j.end(ctx, record.Error, public(err))
}

func stopReason(ctx context.Context) *fault.Fault {
	why, _ := errors.AsType[*fault.Fault](context.Cause(ctx))
	return why
}

// public words an error for a comment.
func public(err error) *fault.Fault {
	if words, refused := gh.Refused(err); refused {
		return fault.New("GitHub refused a request that the job needs.").
			Then("Ask Fencepost's operator to run `fencepost doctor`. %s", relabel).With(words)
	}
	return fault.Public(err)
}

// prepare fetches the job's commits. If the issue no longer asks for this job, it ends it and returns no mirror.
func (j *job) prepare(ctx context.Context) (*git.Repo, error) {
	issue, err := patiently(ctx, func() (gh.Issue, error) { return j.repo.Issue(ctx, j.Issue) })
	if err != nil {
		return nil, err
	}
	if outcome, why := j.outdated(issue); why != nil {
		return nil, j.end(ctx, outcome, why)
	}
	return patiently(ctx, func() (*git.Repo, error) { return j.fetch(ctx) })
}

// observe records an event. Only the start waits for GitHub: nothing is spent on work that has nowhere to go.
func (j *job) observe(ctx, jobCtx context.Context, event record.Event) error {
	if event.Ending != nil && event.Ending.Outcome == record.Cancelled {
		ending := *event.Ending
		if ending.Fault = stopReason(jobCtx); ending.Fault == nil {
			if j.record.Start == nil {
				return nil
			}
			ending.Fault = fault.New("Fencepost was stopped while this job was running.").Then("Once it is back, remove the label and add it again.")
		}
		event.Ending = &ending
	}
	if event.Start == nil {
		return j.append(ctx, event, publishing(j.ID))
	}
	if err := j.append(ctx, event); err != nil || !j.opensAtStart() {
		return err
	}
	_, err := patiently(ctx, func() (any, error) {
		return nil, j.withJob(ctx, j.ID, func(j *job) error {
			if err := j.open(ctx); err != nil || j.Unopened == nil {
				return err
			}
			return j.Unopened
		})
	})
	return err
}

// append outlives ctx: a round that was paid for is recorded even if the job has just been cancelled.
func (j *job) append(ctx context.Context, event record.Event, tasks ...store.Task) error {
	if err := j.store.Append(context.WithoutCancel(ctx), j.ID, event, tasks...); err != nil {
		return err
	}
	j.record.Apply(event)
	if event.Ending != nil {
		j.log.Info("the job ended", "outcome", event.Ending.Outcome, "rounds", len(j.record.Rounds), "cost_usd", event.Ending.Spend.Cost)
	}
	return nil
}

// end gives an ending to a job that the runner is not running, unless it has one.
func (j *job) end(ctx context.Context, outcome fence.Outcome, why *fault.Fault) error {
	ending := &record.Ending{At: time.Now().UTC(), Outcome: outcome, Fault: why}
	if n := len(j.record.Rounds); n > 0 {
		ending.Spend = j.record.Rounds[n-1].Spend
	}
	if err := j.append(ctx, record.Event{Ending: ending}, publishing(j.ID)); !errors.Is(err, store.ErrEnded) {
		return err
	}
	return nil
}

// patiently tries until it gets an answer, a fault or a refusal, or until patience runs out.
func patiently[T any](ctx context.Context, try func() (T, error)) (T, error) {
	deadline := time.Now().Add(patience)
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 30*time.Second) {
		value, err := try()
		_, refused := gh.Refused(err)
		_, worded := errors.AsType[*fault.Fault](err)
		if err == nil || refused || worded || time.Now().After(deadline) {
			return value, err
		}
		if limit, limited := errors.AsType[*gh.LimitError](err); limited {
			pause = max(pause, time.Until(limit.Until))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return value, context.Cause(ctx)
		}
	}
}

func (j *job) run(ctx context.Context, mirror *git.Repo) error {
	err := j.work(ctx, mirror, runner.Observer{
		Event:    func(eventCtx context.Context, event record.Event) error { return j.observe(eventCtx, ctx, event) },
		Progress: func(line string) { j.log.Debug("progress", "line", line) },
	})
	if err != nil && ctx.Err() == nil {
		j.log.Warn("the runner reports", "error", err)
	}
	return err
}
