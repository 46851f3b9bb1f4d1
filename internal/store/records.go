package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

// ErrEnded means that a record already has its ending, or that there is no such job.
var ErrEnded = errors.New("the job has ended")

// NewJobID returns a name for a job that is safe in a path, a ref and a command line.
func NewJobID() string {
	return time.Now().UTC().Format("20060102") + "-" + strings.ToLower(rand.Text()[:10])
}

// CreateJob starts an empty record.
func (s *Store) CreateJob(ctx context.Context, id string) error {
	return s.commit(ctx, nil, func(tx *sql.Tx) error { return insertJob(ctx, tx, id) })
}

func insertJob(ctx context.Context, tx *sql.Tx, id string) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO jobs (id, created_at) VALUES ($1, $2)`, id, time.Now().Unix())
	return err
}

// Append adds an event to a job's record, and enqueues the tasks that follow
// from it. The first ending stands: after it, Append returns ErrEnded.
func (s *Store) Append(ctx context.Context, id string, event record.Event, tasks ...Task) error {
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	var rounds int
	var outcome record.Outcome
	if event.Round != nil {
		rounds = 1
	} else if event.Ending != nil {
		outcome = event.Ending.Outcome
	}
	return s.transact(ctx, func(tx *sql.Tx) ([]Task, error) {
		if err := changeOrElse(ctx, tx, ErrEnded, `UPDATE jobs SET ended = $1, rounds = rounds + $2, outcome = $3 WHERE id = $4 AND NOT ended`,
			event.Ending != nil, rounds, string(outcome), id); err != nil {
			return nil, err
		}
		if start := event.Start; start != nil {
			if _, err := tx.ExecContext(ctx, `UPDATE jobs SET writ = $1, started_at = $2 WHERE id = $3`, start.Writ.Name, start.At.UnixMicro(), id); err != nil {
				return nil, err
			}
		}
		if _, err := tx.ExecContext(ctx, `
			INSERT INTO events (job, position, body)
			VALUES ($1, (SELECT COUNT(*) FROM events WHERE job = $1), $2)`, id, string(body)); err != nil {
			return nil, err
		}
		if event.Ending == nil {
			return tasks, advance(ctx, tx, id, event)
		}
		next, err := s.endTurn(ctx, tx, id, event.Ending)
		return slices.Concat(tasks, next), err
	})
}

// Record returns everything recorded of a job so far.
func (s *Store) Record(ctx context.Context, id string) (record.Record, error) {
	bodies, err := column[[]byte](ctx, s.db, `
		SELECT COALESCE(events.body, '{}') FROM jobs LEFT JOIN events ON events.job = jobs.id
		WHERE jobs.id = $1 ORDER BY events.position`, id)
	if err != nil {
		return record.Record{}, err
	}
	if len(bodies) == 0 {
		return record.Record{}, fault.New("There is no job %q in the database.", id).
			Then("Copy the job's name from its pull request or from the output of `fencepost run`, and use the same configuration.")
	}
	rec := record.New(id)
	for _, body := range bodies {
		var event record.Event
		if err := json.Unmarshal(body, &event); err != nil {
			return record.Record{}, err
		}
		rec.Apply(event)
	}
	return rec, nil
}

// UnderWrit returns the records of the newest jobs that started under a writ, newest first.
func (s *Store) UnderWrit(ctx context.Context, name string, most int) ([]record.Record, error) {
	ids, err := column[string](ctx, s.db,
		`SELECT id FROM jobs WHERE writ = $1 AND started_at > 0 ORDER BY started_at DESC LIMIT $2`, name, most)
	records := make([]record.Record, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		records[i], err = s.Record(ctx, ids[i])
	}
	return records, err
}
