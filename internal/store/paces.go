package store

import (
	"context"
	"database/sql"
	"time"
)

// Pause notes that GitHub wants nothing from an installation for a while, on any machine.
func (s *Store) Pause(ctx context.Context, installation int64, until time.Time) error {
	return s.exec(ctx, `
		INSERT INTO paces (installation, paused_until) VALUES ($1, $2)
		ON CONFLICT (installation) DO UPDATE SET paused_until = $2 WHERE paces.paused_until < $2`, installation, until.UnixMilli()+1)
}

// PausedUntil returns the end of an installation's last pause, which may be past.
func (s *Store) PausedUntil(ctx context.Context, installation int64) (time.Time, error) {
	ends, err := column[int64](ctx, s.reads, `SELECT paused_until FROM paces WHERE installation = $1`, installation)
	if len(ends) == 0 {
		return time.Time{}, err
	}
	return time.UnixMilli(ends[0]), err
}

// window counts writes until it ends.
type window struct {
	ends   int64
	writes int
}

// take counts a write, unless the window is full.
func (w *window) take(now time.Time, length time.Duration, most int) bool {
	if w.ends <= now.UnixMilli() {
		*w = window{ends: now.Add(length).UnixMilli()}
	}
	w.writes++
	return w.writes <= most
}

// Pace counts one of an installation's writes. If that would be too many, it
// counts none and returns when to ask again; otherwise the zero time.
func (s *Store) Pace(ctx context.Context, installation int64, now time.Time, aMinute, anHour int) (notBefore time.Time, err error) {
	err = s.commit(ctx, nil, func(tx *sql.Tx) error {
		var minute, hour window
		// The update changes nothing. It returns the row, locked.
		err := tx.QueryRowContext(ctx, `
			INSERT INTO paces (installation) VALUES ($1) ON CONFLICT (installation) DO UPDATE SET in_hour = paces.in_hour
			RETURNING minute_ends, in_minute, hour_ends, in_hour`, installation).Scan(&minute.ends, &minute.writes, &hour.ends, &hour.writes)
		switch {
		case err != nil:
		case !hour.take(now, time.Hour, anHour):
			notBefore = time.UnixMilli(hour.ends)
		case !minute.take(now, time.Minute, aMinute):
			notBefore = time.UnixMilli(minute.ends)
		default:
			_, err = tx.ExecContext(ctx, `UPDATE paces SET minute_ends = $2, in_minute = $3, hour_ends = $4, in_hour = $5 WHERE installation = $1`,
				installation, minute.ends, minute.writes, hour.ends, hour.writes)
		}
		return err
	})
	return notBefore, err
}
