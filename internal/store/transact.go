package store

import (
	"context"
	"database/sql"
)

// commit runs change and enqueues the tasks in one transaction.
func (s *Store) commit(ctx context.Context, tasks []Task, change func(*sql.Tx) error) error {
	return s.transact(ctx, func(tx *sql.Tx) ([]Task, error) { return tasks, change(tx) })
}

// transact is commit for a change that works out its own tasks. Within a task,
// it returns ErrLeaseLost if another process has taken over.
func (s *Store) transact(ctx context.Context, change func(*sql.Tx) ([]Task, error)) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := leaseOf(ctx).fence(ctx, tx); err != nil {
		return err
	}
	tasks, err := change(tx)
	if err != nil {
		return err
	}
	if err := enqueue(ctx, tx, tasks); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	woken := map[string]bool{}
	for _, task := range tasks {
		if !woken[task.Queue] {
			woken[task.Queue] = true
			s.backend.wake(ctx, task.Queue)
		}
	}
	return nil
}

// exec commits one statement.
func (s *Store) exec(ctx context.Context, query string, args ...any) error {
	return s.commit(ctx, nil, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, query, args...)
		return err
	})
}

// changeOrElse runs a statement, and returns otherwise if it changed no row.
func changeOrElse(ctx context.Context, tx *sql.Tx, otherwise error, query string, args ...any) error {
	result, err := tx.ExecContext(ctx, query, args...)
	if err != nil {
		return err
	}
	if n, err := result.RowsAffected(); err != nil || n > 0 {
		return err
	}
	return otherwise
}
