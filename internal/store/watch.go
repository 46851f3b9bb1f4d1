package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// mostRunning is the longest list that River gives.
const mostRunning = 10_000

// watch finds the processes that have gone silent, and the tasks that nobody is running.
type watch struct {
	*shift
	silent map[beat]time.Time // since when each lease has shown the same beat
	idle   map[try]time.Time  // since when each of this lease's tasks has not been in hand
}

type beat struct {
	lease string
	count int64
}

type try struct {
	task    int64
	attempt int
}

func (w *watch) look(ctx context.Context) error {
	// Tasks first: the lease of any task in this list is then in the next, unless it has ended.
	running, err := w.store.lister.JobList(ctx, river.NewJobListParams().States(rivertype.JobStateRunning).First(mostRunning))
	var live []string
	if err == nil {
		live, err = w.liveLeases(ctx)
	}
	if err != nil {
		w.silent, w.idle = nil, nil // while the database is away, nobody can be heard
		return err
	}
	idle := map[try]time.Time{}
	for _, task := range running.Jobs {
		var holder string
		if n := len(task.AttemptedBy); n > 0 {
			holder = task.AttemptedBy[n-1]
		}
		abandoned := !slices.Contains(live, holder)
		// The reply that handed a task over, or the write that ended it, may have been lost.
		if _, inHand := w.inHand.Load(task.ID); holder == w.lease.id && !inHand {
			abandoned = lasted(w.idle, idle, try{task.ID, task.Attempt}) > 3*w.Lease
		}
		if abandoned {
			if err := w.rescue(ctx, task); err != nil {
				return err
			}
		}
	}
	w.idle = idle
	return nil
}

// lasted carries a key over from the last look to this one, and returns how long ago it was first seen.
func lasted[K comparable](before, now map[K]time.Time, key K) time.Duration {
	since, seen := before[key]
	if !seen {
		now[key] = time.Now()
		return 0
	}
	now[key] = since
	return time.Since(since)
}

// liveLeases revokes the leases that have run out, and returns the others.
func (w *watch) liveLeases(ctx context.Context) (live []string, err error) {
	beats, err := collect(ctx, w.store.db, func(rows *sql.Rows, b *beat) error { return rows.Scan(&b.lease, &b.count) }, `SELECT id, beats FROM leases`)
	if err != nil {
		return nil, err
	}
	silent := map[beat]time.Time{}
	for _, b := range beats {
		if b.lease != w.lease.id && lasted(w.silent, silent, b) > w.Lease {
			revoked, err := column[string](ctx, w.store.db, `DELETE FROM leases WHERE id = $1 AND beats = $2 RETURNING id`, b.lease, b.count)
			if err != nil {
				return nil, err
			}
			if len(revoked) > 0 {
				w.Log.Warn("a process has gone silent; its tasks are taken over", "lease", b.lease)
				continue
			}
		}
		live = append(live, b.lease)
	}
	w.silent = silent
	// River's leader brings back the tasks that wait, and a dead one would keep that post for a while.
	_, err = w.store.db.ExecContext(ctx, `DELETE FROM river_leader WHERE leader_id NOT IN (SELECT id FROM leases)`)
	return live, err
}

// rescue queues a task again under a new ID, so that its last holder cannot mark it done.
func (w *watch) rescue(ctx context.Context, row *rivertype.JobRow) error {
	return w.store.transact(ctx, func(tx *sql.Tx) ([]Task, error) {
		taken, err := column[int64](ctx, tx, `DELETE FROM river_job WHERE id = $1 AND state = 'running' AND attempt = $2 RETURNING id`, row.ID, row.Attempt)
		if len(taken) == 0 {
			return nil, err
		}
		return []Task{taskOf(row)}, err
	})
}
