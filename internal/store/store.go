// Package store keeps what must outlive a process: records, the App's jobs,
// the commits that belong to them, and the queue.
//
// All of it lives in one database, so that a fact and the work that follows
// from it are committed together. The queries are plain SQL that SQLite and
// PostgreSQL both take; what is particular to one is in sqlite.go or postgres.go.
//
// A process works the queue under a lease (lease.go). Every change that one of
// its tasks makes checks that lease in the same transaction, so a process that
// stalled and was replaced can change nothing.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"

	"github.com/fencepost/fencepost/internal/fault"
)

// backend is what differs between the databases.
type backend interface {
	riverdriver.Driver[*sql.Tx]
	// pools returns the connections for anything, and those for reading alone, which wait for no commit.
	pools() (all, reads *sql.DB)
	close() error
	dialect() goose.Dialect
	// shared reports whether several processes may work the queue at once.
	shared() bool
	// lockSchema waits until no other process is migrating.
	lockSchema(ctx context.Context) (unlock func(), err error)
	// lockQueue fails if this process may not work the queue beside those that do.
	lockQueue() (unlock func(), err error)
	// serialize waits until no other transaction that has called it is open.
	serialize(ctx context.Context, tx *sql.Tx) error
	// keepRows is the clause by which a SELECT keeps its rows from deletion until the transaction ends.
	keepRows() string
	// wake tells the queue's workers of a new task. A wake-up that is lost is made up for by polling.
	wake(ctx context.Context, queue string)
}

// Store is an open database. Several processes may hold the same one.
type Store struct {
	name    string
	db      *sql.DB
	reads   *sql.DB
	backend backend
	lister  *river.Client[*sql.Tx]
	intake  batcher
	lease   atomic.Pointer[lease] // set while this process works the queue
}

// IsURL reports whether database names a server rather than a file.
func IsURL(database string) bool { return strings.Contains(database, "://") }

// Name returns what a database may be called in a message: its path, or its URL without any password.
func Name(database string) string {
	if !IsURL(database) {
		return database
	}
	address, err := pgconn.ParseConfig(database)
	if err != nil {
		return "at the configured URL"
	}
	return fmt.Sprintf("%s on %s:%d", address.Database, address.Host, address.Port)
}

// Open opens a SQLite file or, given a URL, a PostgreSQL database, and creates
// or upgrades its tables as needed. It refuses one that a newer Fencepost has written.
func Open(ctx context.Context, database string) (*Store, error) {
	s, err := open(ctx, database)
	if _, worded := errors.AsType[*fault.Fault](err); err == nil || worded {
		return s, err
	}
	next := "Check that it is a Fencepost database, and that this user may write to its folder and there is room."
	if IsURL(database) {
		next = "Check that the server is up, that the database exists, and that its user may create tables."
	}
	return nil, fault.New("The database %s cannot be opened: %v.", Name(database), err).Then("%s", next)
}

func open(ctx context.Context, database string) (_ *Store, err error) {
	s := &Store{name: Name(database)}
	if IsURL(database) {
		s.backend, err = openPostgres(ctx, database)
	} else {
		s.backend, err = openSQLite(database)
	}
	if err != nil {
		return nil, err
	}
	s.db, s.reads = s.backend.pools()
	if err = s.migrate(ctx); err == nil {
		s.lister, err = river.NewClient[*sql.Tx](s.backend, &river.Config{})
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.backend.close() }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.reads.PingContext(ctx) }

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

// querier is the database or one of its transactions.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// column runs a query of one column.
func column[T any](ctx context.Context, db querier, query string, args ...any) ([]T, error) {
	return collect(ctx, db, func(rows *sql.Rows, value *T) error { return rows.Scan(value) }, query, args...)
}

// collect runs a query and scans each row.
func collect[T any](ctx context.Context, db querier, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	var all []T
	err := each(ctx, db, func(rows *sql.Rows) error {
		all = append(all, *new(T))
		return scan(rows, &all[len(all)-1])
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// each runs a query and visits each row.
func each(ctx context.Context, db querier, visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
