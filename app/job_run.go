package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/runner"
)

const (
	// mostTries ends a job that is interrupted again and again and gets no further: it may be the cause.
	mostTries = 20
	// watchInterval is how soon a running job hears of a stop from another machine, or of a full disk.
	watchInterval = 500 * time.Millisecond
)

// run is a job that a worker has in hand.
type run struct {
	*job
	// cancel ends the job if the cause is a stopped. With any other it interrupts
	// the job, which stays queued and goes on from its last event.
	cancel context.CancelCauseFunc
}

// runJob takes a job to its ending, or as far as it can.
func (a *App) runJob(task context.Context, id string) error {
	err := a.runOnce(task, id)
	if a.draining.Load() {
		// This process takes no new task, and there may be no other. What fails here is still queued.
		_ = a.publish(task, id)
	}
	if err != nil {
		return fmt.Errorf("job %s: %w", id, err)
	}
	return nil
}

func (a *App) runOnce(ctx context.Context, id string) error {
	release, err := a.locks.take(ctx, runKey(id))
	if err != nil {
		return err
	}
	defer release()
	j, err := a.job(ctx, id)
	if err != nil || j.record.Ending != nil {
		return err
	}
	r := &run{job: j}
	ctx, r.cancel = context.WithCancelCause(context.WithValue(ctx, ownRunKey{}, r))
	defer r.cancel(nil)
	a.running.Store(id, r)
	defer a.running.Delete(id)

	err = r.attempt(ctx)
	if j.record.Ending != nil {
		return nil
	}
	if stop, asked := stopOf(ctx); asked {
		return j.end(ctx, stop.Outcome, stop.Why)
	}
	if limit, limited := errors.AsType[*gh.LimitError](context.Cause(ctx)); limited {
		return errors.Join(limit, a.store.Excuse(context.WithoutCancel(ctx), id))
	}
	if r.checkRoom(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	j.log.Warn("the job could not run", "error", err)
	return j.end(ctx, record.Error, public(err))
}

func (r *run) attempt(ctx context.Context) error {
	if r.checkStop(ctx); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := r.begin(ctx); err != nil {
		if _, waits := errors.AsType[wait](err); waits && r.Judged == nil {
			err = errors.Join(err, r.store.NoteWait(ctx, r.ID, publishing(r.ID)))
		}
		return r.interruptIfTrouble(err)
	}
	go r.watch(ctx)
	mirror, err := r.prepare(ctx)
	if mirror == nil || err != nil {
		return err
	}
	resume, err := r.resume(ctx)
	if err != nil {
		return r.interruptIfTrouble(err)
	}
	if resume != nil {
		if err := r.awaitOpening(ctx); err != nil {
			return err
		}
	}
	err = r.work(ctx, mirror, resume, runner.Observer{
		Event:    func(_ context.Context, event record.Event) error { return r.observe(ctx, event) },
		Progress: func(line string) { r.log.Debug("progress", "line", line) },
		Spent: func(spend record.Spend) {
			// A call that cannot be put on the books is not made.
			_ = r.interruptIfTrouble(r.store.Spend(context.WithoutCancel(ctx), r.ID, spend))
		},
		Keep: func(_ context.Context, memory []byte, commit string) error {
			return r.interruptIfTrouble(r.keepTurn(context.WithoutCancel(ctx), memory, commit))
		},
	})
	if err != nil && ctx.Err() == nil {
		r.log.Warn("the runner reports", "error", err)
	}
	return err
}

// interruptIfTrouble interrupts the job for an error that is no fault, such as the database's, and returns the error.
func (r *run) interruptIfTrouble(err error) error {
	if _, worded := errors.AsType[*fault.Fault](err); err != nil && !worded {
		r.cancel(err)
	}
	return err
}

// begin makes sure that there is room and money for the job.
func (r *run) begin(ctx context.Context) error {
	if r.disk.ToStart() != nil {
		if err := errors.Join(r.disk.Tidy(r.log), r.disk.ToStart()); err != nil {
			r.log.Error("a job cannot start", "error", err)
			return wait{err}
		}
	}
	tries, err := r.store.Begin(ctx, r.ID, r.afford)
	if tries > mostTries {
		return fault.New("The job was interrupted %d times in a row before it could get any further.", mostTries).
			Then("Ask Fencepost's operator to look in its log for this job. %s", relabel)
	}
	return err
}

func (r *run) watch(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchInterval):
			r.checkStop(ctx)
			r.checkRoom()
		}
	}
}

// checkStop leaves a database that does not answer to the job's next write.
func (r *run) checkStop(ctx context.Context) {
	if stop, _ := r.store.AskedToStop(ctx, r.ID); stop != nil {
		r.cancel(stopped(*stop))
	}
}

// checkRoom interrupts the job on a full disk, where a test's failure would say nothing of the work.
func (r *run) checkRoom() {
	if err := r.disk.ToGoOn(); err != nil {
		r.cancel(fullDisk{err})
	}
}

type fullDisk struct{ error }

// prepare fetches the job's commits. If the issue no longer asks for this job, it ends it and returns no mirror.
func (j *job) prepare(ctx context.Context) (*git.Repo, error) {
	if j.Judged == nil {
		issue, err := patiently(ctx, func() (gh.Issue, error) { return j.repo.Issue(ctx, j.Issue) })
		if err != nil {
			return nil, err
		}
		if outcome, why := j.outdated(issue); why != nil {
			return nil, j.end(ctx, outcome, why)
		}
	}
	return patiently(ctx, func() (*git.Repo, error) { return j.mirror(ctx) })
}

// resume returns what was kept of the job, or nil if it has not started.
func (r *run) resume(ctx context.Context) (*runner.Resume, error) {
	memory, noMemory := r.store.Memory(ctx, r.ID)
	spend, noSpend := r.store.Spent(ctx, r.ID)
	if err := errors.Join(noMemory, noSpend); err != nil || r.record.Start == nil {
		return nil, err
	}
	r.log.Info("resuming", "rounds", len(r.record.Rounds), "cost_usd", spend.Cost)
	r.metrics.resumes.Inc()
	rec, err := r.store.Record(ctx, r.ID)
	return &runner.Resume{Record: rec, Memory: memory, Spend: spend}, err
}

func (r *run) keepTurn(ctx context.Context, memory []byte, commit string) error {
	if err := r.keepCommits(ctx, commit); err != nil {
		return err
	}
	return r.store.Remember(ctx, r.ID, memory)
}

// observe records an event. Only the start waits for GitHub: nothing is spent on work that has nowhere to go.
func (r *run) observe(ctx context.Context, event record.Event) error {
	r.checkRoom()
	stop, asked := stopOf(ctx)
	_, full := errors.AsType[fullDisk](context.Cause(ctx))
	switch {
	case asked && event.Ending != nil && event.Ending.Outcome == record.Cancelled:
		ending := *event.Ending
		ending.Outcome, ending.Fault = stop.Outcome, stop.Why
		event.Ending = &ending
	case ctx.Err() != nil && !asked && (full || event.Ending != nil || event.Review != nil && event.Review.Fault != nil):
		// The interruption may be all that this event reports.
		return context.Cause(ctx)
	}
	var tasks []store.Task
	if event.Start == nil {
		tasks = append(tasks, publishing(r.ID))
	}
	if err := r.interruptIfTrouble(r.append(ctx, event, tasks...)); err != nil {
		return err
	}
	if event.Start != nil {
		if err := r.awaitOpening(ctx); err != nil {
			return err
		}
	}
	if r.draining.Load() && (event.Start != nil || event.Round != nil && !event.Round.Last || event.Review != nil && !event.Review.Last) {
		r.cancel(handOver{})
	}
	return nil
}

// handOver puts a job back in its queue, for the next process.
type handOver struct{}

func (handOver) Error() string      { return "the server is stopping" }
func (handOver) RetryAt() time.Time { return time.Now() }

func (j *job) awaitOpening(ctx context.Context) error {
	if !j.opensAtStart() {
		return nil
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
	ctx = context.WithoutCancel(ctx)
	var addition record.Record
	addition.Apply(event)
	if err := j.keepCommits(ctx, addition.Commits()...); err != nil {
		return err
	}
	if err := j.store.Append(ctx, j.ID, event, tasks...); err != nil {
		return err
	}
	j.record.Apply(event)
	switch {
	case event.Round != nil:
		j.log.Info("a round ended", "round", event.Round.Number, "outcome", event.Round.Outcome)
	case event.Ending != nil:
		j.log.Info("the job ended", "outcome", event.Ending.Outcome, "rounds", len(j.record.Rounds), "cost_usd", event.Ending.Spend.Cost)
		j.metrics.endings.WithLabelValues(string(event.Ending.Outcome)).Inc()
	}
	return nil
}

// end gives an ending to a job that the runner is not running, unless it has one.
func (j *job) end(ctx context.Context, outcome fence.Outcome, why *fault.Fault) error {
	spend, err := j.store.Spent(context.WithoutCancel(ctx), j.ID)
	if err != nil {
		return err
	}
	ending := &record.Ending{At: time.Now().UTC(), Outcome: outcome, Fault: why, Spend: spend}
	if err := j.append(ctx, record.Event{Ending: ending}, publishing(j.ID)); !errors.Is(err, store.ErrEnded) {
		return err
	}
	return nil
}
