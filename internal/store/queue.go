package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"runtime/debug"
	"time"

	"github.com/riverqueue/river"
)

const (
	// A task that fails is tried again after 1 s, 2 s, 4 s and so on, then every five minutes, for about a day.
	firstDelay   = time.Second
	longestDelay = 5 * time.Minute
	maxAttempts  = 300

	// A task's payload is deleted this long after the task is over.
	keepFinished  = time.Hour
	keepAbandoned = 3 * 24 * time.Hour

	housekeeping = "housekeeping"
)

// pollInterval is how often each queue looks for tasks that have come due. New tasks do not wait for it.
var pollInterval = time.Second

// Task is a piece of work for one of the queues. It runs at least once.
type Task struct {
	Queue   string
	Payload any // travels as JSON
}

// Worker does the tasks of one queue. Queues never wait for each other.
type Worker struct {
	Parallel int
	Timeout  time.Duration // zero: none
	// Do gets a task's payload. After an error the task is tried again; if the
	// error has a method RetryAt() time.Time, then not before that time.
	Do func(ctx context.Context, payload []byte) error
}

// Work takes sole charge of the queue, takes over the tasks of a process that
// died, and starts the workers, which are keyed by their queues' names. The
// function that it returns cancels the running tasks and waits for them.
func (s *Store) Work(ctx context.Context, log *slog.Logger, workers map[string]Worker) (stop func(), err error) {
	unlock, err := s.backend.lockQueue()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			unlock()
		}
	}()
	if err := s.backend.rescue(ctx); err != nil {
		return nil, err
	}
	client, err := river.NewClient(s.backend, s.riverConfig(log, workers))
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	if err := client.Start(ctx); err != nil {
		return nil, err
	}
	return func() {
		_ = client.StopAndCancel(ctx) // fails only when its context ends
		unlock()
	}, nil
}

func (s *Store) riverConfig(log *slog.Logger, workers map[string]Worker) *river.Config {
	dispatch := &dispatcher{log: log, workers: map[string]Worker{
		housekeeping: {Parallel: 1, Do: func(ctx context.Context, _ []byte) error { return s.forgetDeliveries(ctx, time.Now()) }},
	}}
	maps.Copy(dispatch.workers, workers)
	config := &river.Config{
		Logger:                      slog.New(warningsOnly{log.Handler()}),
		Queues:                      map[string]river.QueueConfig{},
		Workers:                     river.NewWorkers(),
		FetchCooldown:               river.FetchCooldownMin,
		FetchPollInterval:           pollInterval,
		JobTimeout:                  -1,
		RescueStuckJobsAfter:        365 * 24 * time.Hour, // a long job is not a stuck one; Work does the rescuing
		CompletedJobRetentionPeriod: keepFinished,
		DiscardedJobRetentionPeriod: keepAbandoned,
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(time.Hour),
			func() (river.JobArgs, *river.InsertOpts) { return taskArgs{}, &river.InsertOpts{Queue: housekeeping} },
			&river.PeriodicJobOpts{RunOnStart: true})},
	}
	river.AddWorker(config.Workers, dispatch)
	for queue, worker := range dispatch.workers {
		config.Queues[queue] = river.QueueConfig{MaxWorkers: worker.Parallel}
	}
	return config
}

func (s *Store) enqueue(ctx context.Context, tx *sql.Tx, task Task) error {
	payload, err := json.Marshal(task.Payload)
	if err != nil {
		return err
	}
	_, err = s.inserter.InsertTx(ctx, tx, taskArgs{payload}, &river.InsertOpts{Queue: task.Queue, MaxAttempts: maxAttempts})
	return err
}

type taskArgs struct {
	Payload json.RawMessage `json:"payload"`
}

func (taskArgs) Kind() string { return "task" }

// dispatcher hands each task to its queue's worker.
type dispatcher struct {
	river.WorkerDefaults[taskArgs]
	log     *slog.Logger
	workers map[string]Worker
}

func (d *dispatcher) Timeout(job *river.Job[taskArgs]) time.Duration {
	return d.workers[job.Queue].Timeout
}

func (d *dispatcher) NextRetry(job *river.Job[taskArgs]) time.Time {
	return time.Now().Add(min(firstDelay<<min(job.Attempt-1, 16), longestDelay))
}

func (d *dispatcher) Work(ctx context.Context, job *river.Job[taskArgs]) error {
	defer func() {
		// River survives a panic, but reports it below the level that is logged.
		if cause := recover(); cause != nil {
			d.log.Error("a task panicked", "queue", job.Queue, "task", job.ID, "cause", cause, "stack", string(debug.Stack()))
			panic(cause)
		}
	}()
	err := d.workers[job.Queue].Do(ctx, job.Args.Payload)
	if err == nil {
		return nil
	}
	d.log.Warn("a task failed", "queue", job.Queue, "task", job.ID, "attempt", job.Attempt, "of", job.MaxAttempts, "error", err)
	if delayed, ok := errors.AsType[delayedError](err); ok {
		return river.JobSnooze(max(time.Until(delayed.RetryAt()), 0))
	}
	return err
}

type delayedError interface {
	error
	RetryAt() time.Time
}

// warningsOnly keeps River's routine reports out of the operator's log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
