package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// batchTimeout is long past the ten seconds that GitHub waits.
const batchTimeout = time.Minute

// Accept stores a delivery's GUID and enqueues its task, durably and at once.
// For a GUID that it has seen it does nothing and reports false.
func (s *Store) Accept(ctx context.Context, guid string, task Task) (fresh bool, err error) {
	// A payload that cannot be stored must not fail the others in its batch.
	if task, err = task.encoded(); err != nil {
		return false, err
	}
	return s.intake.add(guid, task, func(b *batch) error { return s.acceptAll(ctx, b) })
}

func (s *Store) acceptAll(ctx context.Context, b *batch) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), batchTimeout)
	defer cancel()
	var rows []string
	args := []any{time.Now().Unix()}
	for _, guid := range slices.Sorted(maps.Keys(b.tasks)) { // in one order, so that two machines cannot deadlock
		args = append(args, guid)
		rows = append(rows, fmt.Sprintf("($1, $%d)", len(args)))
	}
	return s.transact(ctx, func(tx *sql.Tx) (tasks []Task, err error) {
		inserted, err := column[string](ctx, tx,
			`INSERT INTO deliveries (received_at, guid) VALUES `+strings.Join(rows, ", ")+` ON CONFLICT DO NOTHING RETURNING guid`, args...)
		for _, guid := range inserted {
			b.fresh[guid] = true
		}
		for _, guid := range b.order {
			if b.fresh[guid] {
				tasks = append(tasks, b.tasks[guid])
			}
		}
		return tasks, err
	})
}

// Accepted reports whether a delivery is stored.
func (s *Store) Accepted(ctx context.Context, guid string) (accepted bool, err error) {
	err = s.reads.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM deliveries WHERE guid = $1)`, guid).Scan(&accepted)
	return accepted, err
}

// SearchedUpTo returns the time before which none of an App's deliveries can be
// missing. It starts at the first call: what came before was not for this database.
func (s *Store) SearchedUpTo(ctx context.Context, app int64) (time.Time, error) {
	var seconds int64
	err := s.commit(ctx, nil, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `INSERT INTO searches (app, up_to) VALUES ($1, $2) ON CONFLICT DO NOTHING`, app, time.Now().Unix()); err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `SELECT up_to FROM searches WHERE app = $1`, app).Scan(&seconds)
	})
	return time.Unix(seconds, 0), err
}

// Searched moves that time on, and never back.
func (s *Store) Searched(ctx context.Context, app int64, upTo time.Time) error {
	return s.exec(ctx, `UPDATE searches SET up_to = $1 WHERE app = $2 AND up_to < $1`, upTo.Unix(), app)
}
