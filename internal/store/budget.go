package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/fencepost/fencepost/internal/record"
)

// budgetDay is the span of a daily budget. All of a job's cost counts from when it last spent.
const budgetDay = 24 * time.Hour

// Spending is what jobs have cost in the last day, and how much more those that are running may cost.
type Spending struct{ Spent, Promised float64 }

// Ledger is the spending of all jobs, and of one installation's.
type Ledger struct{ All, Installation Spending }

// Ledger returns the spending as it stands.
func (s *Store) Ledger(ctx context.Context, installation int64) (Ledger, error) {
	return ledger(ctx, s.reads, installation)
}

func ledger(ctx context.Context, db querier, installation int64) (l Ledger, err error) {
	type part struct {
		own bool
		Spending
	}
	parts, err := collect(ctx, db, func(rows *sql.Rows, p *part) error { return rows.Scan(&p.own, &p.Spent, &p.Promised) }, `
		SELECT installation = $1, SUM(cost), SUM(CASE WHEN state = 'running' AND bound > cost THEN bound - cost ELSE 0 END)
		FROM turns WHERE spent_at > $2 OR state = 'running' GROUP BY 1`, installation, time.Now().Add(-budgetDay).Unix())
	for _, p := range parts {
		l.All.Spent += p.Spent
		l.All.Promised += p.Promised
		if p.own {
			l.Installation = p.Spending
		}
	}
	return l, err
}

// Begin marks a job as running, and returns how often it was begun since its
// last event. The first time, afford sees the ledger, which no other job can join
// meanwhile, and an error from it leaves the job queued.
func (s *Store) Begin(ctx context.Context, id string, afford func(Ledger) error) (tries int, err error) {
	err = s.commit(ctx, nil, func(tx *sql.Tx) error {
		if err := s.backend.serialize(ctx, tx); err != nil {
			return err
		}
		var state string
		var installation int64
		if err := tx.QueryRowContext(ctx, `SELECT state, installation FROM turns WHERE job = $1`, id).Scan(&state, &installation); err != nil {
			return err
		}
		if state != Running {
			l, err := ledger(ctx, tx, installation)
			if err != nil {
				return err
			}
			if err := afford(l); err != nil {
				return err
			}
		}
		return tx.QueryRowContext(ctx, `UPDATE turns SET state = 'running', tries = tries + 1 WHERE job = $1 AND state <> 'over' RETURNING tries`, id).Scan(&tries)
	})
	return tries, err
}

// Excuse takes back the count of a job's last Begin, for an interruption that the job cannot have caused.
func (s *Store) Excuse(ctx context.Context, id string) error {
	return s.exec(ctx, `UPDATE turns SET tries = tries - 1 WHERE job = $1 AND tries > 0`, id)
}

// Spend notes a running job's total.
func (s *Store) Spend(ctx context.Context, id string, spend record.Spend) error {
	return s.commit(ctx, nil, func(tx *sql.Tx) error { return noteSpend(ctx, tx, id, spend) })
}

func noteSpend(ctx context.Context, tx *sql.Tx, id string, spend record.Spend) error {
	encoded, err := json.Marshal(spend)
	if err == nil {
		_, err = tx.ExecContext(ctx, `UPDATE turns SET cost = $2, spend = $3, spent_at = $4 WHERE job = $1 AND state <> 'over'`,
			id, spend.Cost, string(encoded), time.Now().Unix())
	}
	return err
}

// Spent returns what Spend last noted.
func (s *Store) Spent(ctx context.Context, id string) (spend record.Spend, err error) {
	noted, err := column[[]byte](ctx, s.reads, `SELECT spend FROM turns WHERE job = $1`, id)
	if len(noted) > 0 {
		err = json.Unmarshal(noted[0], &spend)
	}
	return spend, err
}
