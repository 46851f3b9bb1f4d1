package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/fencepost/fencepost/internal/record"
)

// The states of a job in line. An installation has only its share of jobs
// queued or running, and the rest are held, so that its backlog delays no other.
const (
	Held    = "held"
	Queued  = "queued"
	Running = "running"
)

// Turn is a job's claim on a worker. When it comes, the queue gets a task whose payload is the job's ID.
type Turn struct {
	Job          string
	Installation int64
	Queue        string
	Share        int     // how many of the installation's jobs may be in the queue or running
	Bound        float64 // the most that the job may spend
}

// LineUp puts a job in line, unless it is there or has ended. If it cannot start at once, ifItWaits is enqueued.
func (s *Store) LineUp(ctx context.Context, turn Turn, ifItWaits ...Task) error {
	err := s.transact(ctx, func(tx *sql.Tx) ([]Task, error) {
		if err := s.backend.serialize(ctx, tx); err != nil {
			return nil, err
		}
		if err := changeOrElse(ctx, tx, ErrEnded, `
			INSERT INTO turns (job, installation, queue, share, state, lined_at, bound)
			SELECT id, $2, $3, $4, 'held', $5, $6 FROM jobs WHERE id = $1 AND NOT ended
			ON CONFLICT DO NOTHING`, turn.Job, turn.Installation, turn.Queue, turn.Share, time.Now().UnixMicro(), turn.Bound); err != nil {
			return nil, err
		}
		tasks, err := moveUp(ctx, tx, turn)
		if err != nil {
			return nil, err
		}
		waits, err := column[string](ctx, tx, `
			UPDATE turns SET waits = TRUE WHERE job = $1 AND (state = 'held' OR
				(SELECT COUNT(*) FROM turns WHERE state IN ('queued', 'running') AND queue = $2) > (SELECT SUM(slots) FROM slots WHERE queue = $2))
			RETURNING job`, turn.Job, turn.Queue)
		if len(waits) > 0 {
			tasks = append(tasks, ifItWaits...)
		}
		return tasks, err
	})
	if errors.Is(err, ErrEnded) {
		return nil
	}
	return err
}

// NoteWait is for a job that has a worker and cannot start all the same. The first time, it enqueues the tasks.
func (s *Store) NoteWait(ctx context.Context, id string, tasks ...Task) error {
	return s.transact(ctx, func(tx *sql.Tx) ([]Task, error) {
		noted, err := column[string](ctx, tx, `UPDATE turns SET waits = TRUE WHERE job = $1 AND NOT waits RETURNING job`, id)
		if len(noted) == 0 {
			return nil, err
		}
		return tasks, err
	})
}

// moveUp queues as many of an installation's held jobs as its share allows, oldest first.
func moveUp(ctx context.Context, tx *sql.Tx, turn Turn) (tasks []Task, err error) {
	var taken int
	if err := tx.QueryRowContext(ctx, `SELECT COUNT(*) FROM turns WHERE state IN ('queued', 'running') AND queue = $1 AND installation = $2`,
		turn.Queue, turn.Installation).Scan(&taken); err != nil {
		return nil, err
	}
	jobs, err := column[string](ctx, tx, `
		UPDATE turns SET state = 'queued' WHERE job IN (
			SELECT job FROM turns WHERE state = 'held' AND queue = $1 AND installation = $2 ORDER BY lined_at LIMIT $3)
		RETURNING job`, turn.Queue, turn.Installation, max(turn.Share-taken, 0))
	for _, job := range jobs {
		tasks = append(tasks, Task{Queue: turn.Queue, Payload: job})
	}
	return tasks, err
}

// endTurn settles a job's spend, drops its memory, and gives its place to the next.
func (s *Store) endTurn(ctx context.Context, tx *sql.Tx, id string, ending *record.Ending) ([]Task, error) {
	if err := s.backend.serialize(ctx, tx); err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM memories WHERE job = $1`, id); err != nil {
		return nil, err
	}
	if err := noteSpend(ctx, tx, id, ending.Spend); err != nil {
		return nil, err
	}
	var turn Turn
	err := tx.QueryRowContext(ctx, `UPDATE turns SET state = 'over' WHERE job = $1 RETURNING installation, queue, share`, id).
		Scan(&turn.Installation, &turn.Queue, &turn.Share)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return moveUp(ctx, tx, turn)
}

// Waiting reports whether a job could not start at once and has not started
// yet, and how many jobs that it must wait for came before it.
func (s *Store) Waiting(ctx context.Context, id string) (waiting bool, ahead int, err error) {
	counts, err := column[int](ctx, s.reads, `
		SELECT (SELECT COUNT(*) FROM turns other WHERE other.state IN ('held', 'queued', 'running') AND other.queue = mine.queue
			AND other.lined_at < mine.lined_at AND (other.state <> 'held' OR other.installation = mine.installation))
		FROM turns mine WHERE job = $1 AND waits AND state IN ('held', 'queued')`, id)
	if len(counts) == 0 {
		return false, 0, err
	}
	return true, counts[0], err
}

// InLine counts the jobs in each state.
func (s *Store) InLine(ctx context.Context) (map[string]int, error) {
	counts := map[string]int{}
	for _, state := range []string{Held, Queued, Running} {
		var n int
		if err := s.reads.QueryRowContext(ctx, `SELECT COUNT(*) FROM turns WHERE state = $1`, state).Scan(&n); err != nil {
			return nil, err
		}
		counts[state] = n
	}
	return counts, nil
}
