package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// deliveryMemory is how long a GUID is remembered. GitHub can send a delivery again for three days.
const deliveryMemory = 7 * 24 * time.Hour

var errSeen = errors.New("the delivery is already stored")

// Accept stores a delivery's GUID and enqueues its task, durably and at once.
// For a GUID that it has seen it does nothing and reports false.
func (s *Store) Accept(ctx context.Context, guid string, task Task) (fresh bool, err error) {
	err = s.commit(ctx, []Task{task}, func(tx *sql.Tx) error {
		return changeOrElse(ctx, tx, errSeen, `INSERT INTO deliveries (guid, received_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
			guid, time.Now().Unix())
	})
	if errors.Is(err, errSeen) {
		return false, nil
	}
	return err == nil, err
}

func (s *Store) forgetDeliveries(ctx context.Context, now time.Time) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM deliveries WHERE received_at < $1`, now.Add(-deliveryMemory).Unix())
	return err
}
