package store

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/riverqueue/river"
)

const (
	// A task that fails is tried again after 1 s, 2 s, 4 s and so on, then every five minutes, for about three days.
	firstDelay   = time.Second
	longestDelay = 5 * time.Minute
	maxAttempts  = 900

	// A task's payload is deleted this long after the task is over.
	keepFinished  = time.Minute
	keepAbandoned = 3 * 24 * time.Hour
)

// pollInterval is how often each queue looks for tasks that have come due. New tasks do not wait for it.
var pollInterval = time.Second

// Worker does the tasks of one queue. Queues never wait for each other.
type Worker struct {
	Parallel int
	Timeout  time.Duration // zero: none
	// Do gets a task's payload. After an error the task is tried again; if the
	// error has a method RetryAt() time.Time, then not before that time.
	Do func(ctx context.Context, payload []byte) error
}

// Chore is work that a process does when it starts, and then at intervals.
type Chore struct {
	Name  string
	Every time.Duration
	Do    func(context.Context) error
	// Common says that one process does it for all. After their first time, the others leave it.
	Common bool
}

// Crew is the work that one process takes on.
type Crew struct {
	Log     *slog.Logger
	Workers map[string]Worker // by queue
	Chores  []Chore
	// Lease is how long the process may be silent before the others take its tasks. It must be the same for all.
	Lease time.Duration
	// Drain is how long running tasks may go on once the process stops.
	Drain time.Duration
}

// Work starts the crew, and takes over the tasks of any process that has died.
// If this one is taken for dead, it drops its tasks and starts afresh. The
// function that Work returns drains the running tasks, and hands back the rest.
func (s *Store) Work(ctx context.Context, crew Crew) (stop func(), err error) {
	unlock, err := s.backend.lockQueue()
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	crew.Chores = append([]Chore{{Name: "forget what is old", Every: time.Hour, Common: true, Do: func(ctx context.Context) error {
		return s.forget(ctx, time.Now())
	}}}, crew.Chores...)
	current, err := s.startShift(ctx, crew)
	if err != nil {
		unlock()
		return nil, err
	}
	stopping, over := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(over)
		defer unlock()
		for current != nil {
			select {
			case <-stopping:
				current.end(ctx, crew.Drain)
				return
			case <-current.lease.lost:
				crew.Log.Error("this process was silent for too long, and others have taken its tasks", "lease", current.lease.id)
				current.end(ctx, 0)
				current = s.nextShift(ctx, crew, stopping)
			}
		}
	}()
	return func() {
		close(stopping)
		<-over
	}, nil
}

// nextShift tries until it has one, or returns nil when the process stops.
func (s *Store) nextShift(ctx context.Context, crew Crew, stopping <-chan struct{}) *shift {
	for {
		next, err := s.startShift(ctx, crew)
		if err == nil {
			return next
		}
		crew.Log.Error("could not take a new lease", "error", err)
		select {
		case <-stopping:
			return nil
		case <-time.After(firstDelay):
		}
	}
}

// shift is a crew's work under one lease.
type shift struct {
	river.WorkerDefaults[taskArgs]
	Crew
	store  *Store
	lease  *lease
	client *river.Client[*sql.Tx]
	inHand sync.Map // the IDs of the running tasks

	stopChores context.CancelFunc
	chores     sync.WaitGroup
}

func (s *Store) startShift(ctx context.Context, crew Crew) (_ *shift, err error) {
	h := &shift{Crew: crew, store: s}
	if h.lease, err = s.takeLease(ctx, crew); err != nil {
		return nil, err
	}
	s.lease.Store(h.lease)
	watch := &watch{shift: h}
	if err = watch.look(ctx); err == nil {
		h.client, err = river.NewClient(s.workersDriver(), h.riverConfig())
	}
	if err == nil {
		err = h.client.Start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.revoke(ctx, h.lease.id))
	}
	ctx, h.stopChores = context.WithCancel(ctx)
	for _, chore := range append([]Chore{
		{Name: "renew the lease", Every: crew.Lease / beatsInALease, Do: h.lease.renew},
		{Name: "look for abandoned tasks", Every: crew.Lease / beatsInALease, Do: watch.look},
	}, crew.Chores...) {
		h.chores.Go(func() { h.repeat(h.lease.in(ctx), chore) })
	}
	return h, nil
}

func (h *shift) repeat(ctx context.Context, chore Chore) {
	for first := true; ; first = false {
		if first || !chore.Common || h.lease.leads(ctx) {
			if err := chore.Do(ctx); err != nil && ctx.Err() == nil {
				h.Log.Warn("could not "+chore.Name, "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(chore.Every):
		}
	}
}

// end returns once no task is running.
func (h *shift) end(ctx context.Context, drain time.Duration) {
	draining, cancel := context.WithTimeout(ctx, drain)
	defer cancel()
	go func() {
		select {
		case <-h.lease.lost:
			cancel()
		case <-draining.Done():
		}
	}()
	if h.client.Stop(draining) != nil {
		_ = h.client.StopAndCancel(ctx) // fails only when its context ends
	}
	h.stopChores()
	h.chores.Wait()
	ctx, done := context.WithTimeout(ctx, h.Lease)
	defer done()
	if err := h.store.revoke(ctx, h.lease.id); err != nil {
		h.Log.Warn("could not give up the lease; it will run out", "error", err)
	}
}

func (h *shift) riverConfig() *river.Config {
	config := &river.Config{
		ID:                          h.lease.id,
		Logger:                      slog.New(warningsOnly{h.Log.Handler()}),
		Queues:                      map[string]river.QueueConfig{},
		Workers:                     river.NewWorkers(),
		FetchCooldown:               river.FetchCooldownMin,
		FetchPollInterval:           pollInterval,
		JobTimeout:                  -1,
		RescueStuckJobsAfter:        365 * 24 * time.Hour, // a long job is not a stuck one; the watch does the rescuing
		CompletedJobRetentionPeriod: keepFinished,
		DiscardedJobRetentionPeriod: keepAbandoned,
	}
	river.AddWorker(config.Workers, h)
	for queue, worker := range h.Workers {
		config.Queues[queue] = river.QueueConfig{MaxWorkers: worker.Parallel}
	}
	return config
}

func (h *shift) Timeout(job *river.Job[taskArgs]) time.Duration { return h.Workers[job.Queue].Timeout }

func (h *shift) NextRetry(job *river.Job[taskArgs]) time.Time {
	return time.Now().Add(min(firstDelay<<min(job.Attempt-1, 16), longestDelay))
}

// errFailed is all that River keeps of a failure. The cause is in the log, and may be text that a database does not take.
var errFailed = errors.New("the task failed")

// Work hands a task to its queue's worker.
func (h *shift) Work(ctx context.Context, job *river.Job[taskArgs]) error {
	h.inHand.Store(job.ID, nil)
	defer h.inHand.Delete(job.ID)
	log := h.Log.With("queue", job.Queue, "task", job.ID)
	defer func() {
		// River survives a panic, but reports it below the level that is logged.
		if cause := recover(); cause != nil {
			log.Error("a task panicked", "cause", cause, "stack", string(debug.Stack()))
			panic(cause)
		}
	}()
	err := h.Workers[job.Queue].Do(h.lease.in(ctx), []byte(job.Args.Payload))
	if err == nil {
		return nil
	}
	if delayed, ok := errors.AsType[delayedError](err); ok {
		log.Info("a task waits", "until", delayed.RetryAt().UTC(), "why", err)
		return river.JobSnooze(max(time.Until(delayed.RetryAt()), 0))
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return river.JobSnooze(0)
	}
	level := slog.LevelWarn
	if job.Attempt >= job.MaxAttempts {
		level = slog.LevelError
	}
	log.Log(ctx, level, "a task failed", "attempt", job.Attempt, "of", job.MaxAttempts, "error", err)
	return errFailed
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
