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
	// allowIdling lets a transaction take as long as it likes between statements, or to send one.
	allowIdling(ctx context.Context, tx *sql.Tx) error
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
