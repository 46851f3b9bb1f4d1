package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// AddSession keeps a visitor's sealed session, and drops those that have expired.
func (s *Store) AddSession(ctx context.Context, id, sealed string, expires time.Time) error {
	return s.commit(ctx, nil, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM sessions WHERE expires_at <= $1`, time.Now().Unix()); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO sessions (id, sealed, expires_at) VALUES ($1, $2, $3)`, id, sealed, expires.Unix())
		return err
	})
}

// Session returns a sealed session, or "" if there is none or it has expired.
func (s *Store) Session(ctx context.Context, id string) (sealed string, err error) {
	err = s.reads.QueryRowContext(ctx, `SELECT sealed FROM sessions WHERE id = $1 AND expires_at > $2`, id, time.Now().Unix()).Scan(&sealed)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return sealed, err
}

// EndSession removes a session.
func (s *Store) EndSession(ctx context.Context, id string) error {
	return s.exec(ctx, `DELETE FROM sessions WHERE id = $1`, id)
}
