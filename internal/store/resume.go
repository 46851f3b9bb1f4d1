package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

// advance notes that a job has got further, and what it had spent by then.
func advance(ctx context.Context, tx *sql.Tx, id string, event record.Event) (err error) {
	switch {
	case event.Round != nil:
		err = noteSpend(ctx, tx, id, event.Round.Spend)
	case event.Review != nil:
		err = noteSpend(ctx, tx, id, event.Review.Spend)
	}
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE turns SET tries = 0 WHERE job = $1`, id); err != nil || len(event.Memory) == 0 {
		return err
	}
	return remember(ctx, tx, id, event.Memory)
}

// Remember replaces a job's memory between two events.
func (s *Store) Remember(ctx context.Context, id string, memory []byte) error {
	return s.commit(ctx, nil, func(tx *sql.Tx) error { return remember(ctx, tx, id, memory) })
}

func remember(ctx context.Context, tx *sql.Tx, id string, memory []byte) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO memories (job, memory) VALUES ($1, $2)
		ON CONFLICT (job) DO UPDATE SET memory = excluded.memory`, id, memory)
	return err
}

// Memory returns the newest memory of a job. It is gone once the job has ended.
func (s *Store) Memory(ctx context.Context, id string) ([]byte, error) {
	memories, err := column[[]byte](ctx, s.reads, `SELECT memory FROM memories WHERE job = $1`, id)
	if len(memories) == 0 {
		return nil, err
	}
	return memories[0], err
}

// Stop is how and why a job is to end early.
type Stop struct {
	Outcome record.Outcome `json:"outcome"`
	Why     *fault.Fault   `json:"why"`
}

// AskToStop leaves word for whoever runs a job, now or after a restart. The first reason stands.
func (s *Store) AskToStop(ctx context.Context, id string, stop Stop) error {
	encoded, err := json.Marshal(stop)
	if err != nil {
		return err
	}
	return s.exec(ctx, `UPDATE jobs SET stop = $2 WHERE id = $1 AND stop = '' AND NOT ended`, id, string(encoded))
}

// AskedToStop returns that word, or nil.
func (s *Store) AskedToStop(ctx context.Context, id string) (stop *Stop, err error) {
	reasons, err := column[[]byte](ctx, s.reads, `SELECT stop FROM jobs WHERE id = $1 AND stop <> ''`, id)
	if len(reasons) > 0 {
		err = json.Unmarshal(reasons[0], &stop)
	}
	return stop, err
}

// KeepPack keeps a git pack with all that a job's commit adds to the commits that the job works from.
func (s *Store) KeepPack(ctx context.Context, job IssueJob, commit string, pack []byte) error {
	// In a transaction, PostgreSQL would count the upload as idle time. No lease is needed: a commit's pack is as good from anyone.
	_, err := s.db.ExecContext(ctx, `INSERT INTO packs (repository, sha, job, kept_at, pack) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		job.Repository, commit, job.ID, time.Now().Unix(), pack)
	return err
}

// Packed lists the commits that are kept for a job.
func (s *Store) Packed(ctx context.Context, id string) ([]string, error) {
	return column[string](ctx, s.reads, `SELECT sha FROM packs WHERE job = $1`, id)
}

// Packers lists the jobs of a repository that keep a commit.
func (s *Store) Packers(ctx context.Context, repository int64, commit string) ([]string, error) {
	return column[string](ctx, s.reads, `SELECT job FROM packs WHERE repository = $1 AND sha = $2 ORDER BY kept_at`, repository, commit)
}

// Pack returns the pack of one of those commits.
func (s *Store) Pack(ctx context.Context, id, commit string) (pack []byte, err error) {
	err = s.reads.QueryRowContext(ctx, `SELECT pack FROM packs WHERE job = $1 AND sha = $2`, id, commit).Scan(&pack)
	return pack, err
}
