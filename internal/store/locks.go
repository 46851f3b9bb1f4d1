package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

const (
	firstLockPause   = 5 * time.Millisecond
	longestLockPause = 250 * time.Millisecond
)

var errLocked = errors.New("another process holds the lock")

// Lock waits until no other process holds the name, and holds it until release
// is called or this one's lease ends. It does not keep one process's tasks from each other.
func (s *Store) Lock(ctx context.Context, name string) (release func(), err error) {
	l := leaseOf(ctx)
	if !s.backend.shared() {
		return func() {}, nil
	} else if l == nil {
		return nil, errors.New("only a task can take a lock")
	}
	release = func() { l.unlock(context.WithoutCancel(ctx), name) }
	for pause := firstLockPause; ; pause = min(2*pause, longestLockPause) {
		// Once begun it is seen through, or the lock might be taken after its release.
		err := l.lock(context.WithoutCancel(ctx), name)
		if err == nil {
			return release, nil
		} else if !errors.Is(err, errLocked) {
			release() // only the reply may have been lost
			return nil, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (l *lease) lock(ctx context.Context, name string) error {
	return l.store.commit(ctx, nil, func(tx *sql.Tx) error {
		return changeOrElse(ctx, tx, errLocked, `
			INSERT INTO locks (name, lease) VALUES ($1, $2)
			ON CONFLICT (name) DO UPDATE SET lease = excluded.lease WHERE locks.lease = excluded.lease`, name, l.id)
	})
}

// unlock gives up the lease if the lock cannot be freed otherwise.
func (l *lease) unlock(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(ctx, 6*l.length)
	defer cancel()
	for {
		if _, err := l.store.db.ExecContext(ctx, `DELETE FROM locks WHERE name = $1 AND lease = $2`, name, l.id); err == nil {
			return
		}
		select {
		case <-time.After(longestLockPause):
		case <-l.lost:
			return
		case <-ctx.Done():
			l.lose()
			return
		}
	}
}
