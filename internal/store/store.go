// Package store keeps what must outlive a process: records, the App's jobs,
// the commits that belong to them, and the queue.
//
// All of it lives in one database, so that a fact and the work that follows
// from it are committed together. The queries are plain SQL that PostgreSQL
// accepts too; what is particular to SQLite is in sqlite.go.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/fencepost/fencepost/internal/fault"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is an open database. Several processes may hold the same one, but only
// one of them may work its queue.
type Store struct {
	db       *sql.DB
	backend  *sqlite
	inserter *river.Client[*sql.Tx]
}

// Open opens the SQLite file at the path database, and creates or upgrades it
// as needed. It refuses a database that a newer Fencepost has written.
func Open(ctx context.Context, database string) (*Store, error) {
	s, err := open(ctx, database)
	if _, worded := errors.AsType[*fault.Fault](err); err != nil && !worded {
		return nil, fault.New("The database %s cannot be opened: %v.", database, err).
			Then("Check that it is a Fencepost database and that this user may write to its folder.")
	}
	return s, err
}

func open(ctx context.Context, database string) (*Store, error) {
	backend, err := openSQLite(database)
	if err != nil {
		return nil, err
	}
	s := &Store{db: backend.db, backend: backend}
	if err = s.migrate(ctx); err == nil {
		s.inserter, err = river.NewClient(backend, &river.Config{})
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.db.PingContext(ctx) }

func (s *Store) migrate(ctx context.Context) error {
	unlock, err := s.backend.lockSchema()
	if err != nil {
		return err
	}
	defer unlock()

	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	ours, err := goose.NewProvider(dialect, s.db, files)
	if err != nil {
		return err
	}
	current, known, err := ours.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fault.New("The database %s has schema version %d, and this Fencepost knows versions up to %d.", s.backend.path, current, known).
			Then("Run the newer Fencepost that wrote it; the database was not changed.")
	}
	rivers, err := rivermigrate.New(s.backend, nil)
	if err != nil {
		return err
	}
	if _, err := rivers.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrate the queue: %w", err)
	}
	_, err = ours.Up(ctx)
	return err
}

// commit runs change and enqueues the tasks in one transaction.
func (s *Store) commit(ctx context.Context, tasks []Task, change func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := change(tx); err != nil {
		return err
	}
	for _, task := range tasks {
		if err := s.enqueue(ctx, tx, task); err != nil {
			return err
		}
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	for _, task := range tasks {
		s.backend.wake(task.Queue)
	}
	return nil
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

// collect runs a query and scans each row.
func collect[T any](ctx context.Context, db *sql.DB, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var all []T
	for rows.Next() {
		var one T
		if err := scan(rows, &one); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}
