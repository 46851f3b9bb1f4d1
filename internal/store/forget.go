package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

const (
	// deliveryMemory is how long a GUID is remembered. GitHub can send a delivery again for three days.
	deliveryMemory = 7 * 24 * time.Hour
	// packMemory is how long a job's commits are kept once it is no longer active. They are on GitHub by then.
	packMemory = 7 * 24 * time.Hour
)

// forget deletes what is too old to be needed.
func (s *Store) forget(ctx context.Context, now time.Time) error {
	return errors.Join(
		s.repeatWhileItChanges(ctx, `DELETE FROM deliveries WHERE guid IN (
			SELECT guid FROM deliveries WHERE received_at < $1 ORDER BY received_at LIMIT 1000)`, now.Add(-deliveryMemory).Unix()),
		s.repeatWhileItChanges(ctx, `DELETE FROM packs WHERE (job, sha) IN (
			SELECT job, sha FROM packs WHERE kept_at < $1 AND NOT EXISTS (SELECT 1 FROM issue_jobs WHERE job = packs.job AND active)
			ORDER BY kept_at LIMIT 100)`, now.Add(-packMemory).Unix()))
}

// repeatWhileItChanges commits after each time, as deliveries wait for SQLite's one writer.
func (s *Store) repeatWhileItChanges(ctx context.Context, query string, args ...any) (err error) {
	for err == nil {
		err = s.commit(ctx, nil, func(tx *sql.Tx) error { return changeOrElse(ctx, tx, sql.ErrNoRows, query, args...) })
	}
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}
