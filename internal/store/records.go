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

	jsonv2 "github.com/go-json-experiment/json"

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
	outline, apart := splitBulk(event)
	body, noBody := json.Marshal(outline)
	encodedBulk, noBulk := json.Marshal(apart)
	if err := errors.Join(noBody, noBulk); err != nil {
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
			INSERT INTO events (job, position, body, bulk)
			VALUES ($1, (SELECT COUNT(*) FROM events WHERE job = $1), $2, $3)`, id, string(body), string(encodedBulk)); err != nil {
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
	return s.record(ctx, id, `COALESCE(events.bulk, '{}')`)
}

// Outline is Record without the rounds' patches, or the transcripts of rounds and reviews.
func (s *Store) Outline(ctx context.Context, id string) (record.Record, error) {
	return s.record(ctx, id, `'{}'`)
}

func (s *Store) record(ctx context.Context, id, bulkColumn string) (record.Record, error) {
	events, err := collect(ctx, s.reads, scanEvent, `
		SELECT COALESCE(events.body, '{}'), `+bulkColumn+` FROM jobs LEFT JOIN events ON events.job = jobs.id
		WHERE jobs.id = $1 ORDER BY events.position`, id)
	if err != nil {
		return record.Record{}, err
	}
	if len(events) == 0 {
		return record.Record{}, fault.New("There is no job %q in the database.", id).
			Then("Copy the job's name from its pull request or from the output of `fencepost run`, and use the same configuration.")
	}
	rec := record.New(id)
	for _, event := range events {
		rec.Apply(event)
	}
	return rec, nil
}

func scanEvent(rows *sql.Rows, event *record.Event) error {
	var body, encodedBulk sql.RawBytes
	if err := rows.Scan(&body, &encodedBulk); err != nil {
		return err
	}
	var apart bulk
	err := errors.Join(json.Unmarshal(body, event), jsonv2.Unmarshal(encodedBulk, &apart))
	apart.rejoin(*event)
	return err
}

// UnderWrit returns the records of the newest jobs that started under a writ, newest first.
func (s *Store) UnderWrit(ctx context.Context, name string, most int) ([]record.Record, error) {
	ids, err := column[string](ctx, s.reads,
		`SELECT id FROM jobs WHERE writ = $1 AND started_at > 0 ORDER BY started_at DESC LIMIT $2`, name, most)
	records := make([]record.Record, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		records[i], err = s.Record(ctx, ids[i])
	}
	return records, err
}
