package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// ErrLeaseLost means that this process was taken for dead, and that its tasks are another's now.
var ErrLeaseLost = errors.New("another process has taken over this one's tasks")

const beatsInALease = 8

// lease is a process's right to work. It lasts until its row is deleted, which
// the others do when they have seen no beat for the length of a lease. Each goes
// by its own clock's intervals, so the machines' clocks need not agree.
type lease struct {
	store   *Store
	id      string
	length  time.Duration
	renewed atomic.Pointer[time.Time] // when the last beat that counted was sent
	lost    chan struct{}
	lose    func()
}

func (s *Store) takeLease(ctx context.Context, crew Crew) (*lease, error) {
	host, _ := os.Hostname() // only for whoever reads the log
	l := &lease{store: s, id: fmt.Sprintf("%.60s-%s", host, strings.ToLower(rand.Text()[:10])), length: crew.Lease, lost: make(chan struct{})}
	l.lose = sync.OnceFunc(func() { close(l.lost) })
	l.renewed.Store(new(time.Now()))
	return l, s.commit(ctx, nil, func(tx *sql.Tx) error {
		if !s.backend.shared() { // this process has the queue's lock, so the others are dead
			if _, err := tx.ExecContext(ctx, `DELETE FROM leases`); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO leases (id) VALUES ($1)`, l.id)
		for queue, worker := range crew.Workers {
			if err == nil {
				_, err = tx.ExecContext(ctx, `INSERT INTO slots (lease, queue, slots) VALUES ($1, $2, $3)`, l.id, queue, worker.Parallel)
			}
		}
		return err
	})
}

// revoke ends a lease, and frees its locks.
func (s *Store) revoke(ctx context.Context, id string) error {
	return s.exec(ctx, `DELETE FROM leases WHERE id = $1`, id)
}

type leaseKey struct{}

func (l *lease) in(ctx context.Context) context.Context { return context.WithValue(ctx, leaseKey{}, l) }

// leaseOf returns nil outside a task or a chore.
func leaseOf(ctx context.Context) *lease {
	l, _ := ctx.Value(leaseKey{}).(*lease)
	return l
}

func (l *lease) contested() bool { return l != nil && l.store.backend.shared() }

func (l *lease) renew(ctx context.Context) error {
	if !l.contested() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, l.length)
	defer cancel()
	sent := time.Now()
	beats, err := column[int64](ctx, l.store.db, `UPDATE leases SET beats = beats + 1 WHERE id = $1 RETURNING beats`, l.id)
	switch {
	case err != nil:
		return err
	case len(beats) == 0:
		l.lose()
		return ErrLeaseLost
	}
	l.renewed.Store(&sent)
	return nil
}

// leads holds for one of the leases that stand. In doubt it holds, as a chore may be done twice.
func (l *lease) leads(ctx context.Context) bool {
	before, _ := column[string](ctx, l.store.db, `SELECT id FROM leases WHERE id < $1 LIMIT 1`, l.id)
	return len(before) == 0
}

// fence lets a transaction go on only if the lease stands, and keeps it standing until the transaction ends.
func (l *lease) fence(ctx context.Context, tx *sql.Tx) error {
	if !l.contested() {
		return nil
	}
	ids, err := column[string](ctx, tx, `SELECT id FROM leases WHERE id = $1 `+l.store.backend.keepRows(), l.id)
	if err == nil && len(ids) == 0 {
		l.lose()
		return ErrLeaseLost
	}
	return err
}

// Standing returns nil only if no other process can take over this one's tasks
// for half a lease yet. It is for effects outside the database, which no
// transaction can fence, and costs nothing while the lease is renewed in time.
func (s *Store) Standing(ctx context.Context) error {
	l := s.lease.Load()
	for l.contested() {
		// The monotonic clock stands still while a machine sleeps, and the wall clock can be set back.
		renewed := *l.renewed.Load()
		if max(time.Since(renewed), time.Since(renewed.Round(0))) < l.length/2 {
			break
		}
		if err := l.renew(ctx); err != nil {
			return err
		}
	}
	return nil
}
