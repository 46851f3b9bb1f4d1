package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/fencepost/fencepost/internal/fault"
)

const (
	maxConnections = 12 // for each process, and one more that listens
	connectTimeout = 10 * time.Second

	// The keys of advisory locks: "fnce" and a number.
	schemaLock = 0x666e6365_00000001
	serialLock = 0x666e6365_00000002
)

type postgres struct {
	*riverdatabasesql.Driver
	db       *sql.DB
	listener *pgxpool.Pool
}

func openPostgres(ctx context.Context, address string) (*postgres, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		// The cause is left out: it may hold the password.
		return nil, fault.New("The database's URL is not one of PostgreSQL's, or names a file that cannot be read.").
			Then("Write it as `postgres://USER:PASSWORD@HOST/DATABASE`, with any special character in the password percent-encoded.")
	}
	connection := config.ConnConfig
	connection.ConnectTimeout = cmp.Or(connection.ConnectTimeout, connectTimeout)
	connection.RuntimeParams["application_name"] = cmp.Or(connection.RuntimeParams["application_name"], "fencepost")
	listener, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	db := stdlib.OpenDB(*connection, stdlib.OptionAfterConnect(setUpSession))
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	db.SetConnMaxIdleTime(5 * time.Minute)
	return &postgres{Driver: riverdatabasesql.NewWithPgxListener(db, listener), db: db, listener: listener}, nil
}

// setUpSession sends its settings as statements, since PgBouncer refuses a connection that starts with one it does not know.
// A process that stalls inside a transaction must not hold up the others for good, and an answered delivery must be on the disk.
func setUpSession(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `
		SELECT set_config('idle_in_transaction_session_timeout', '10s', FALSE) WHERE current_setting('idle_in_transaction_session_timeout') = '0';
		SELECT set_config('synchronous_commit', 'on', FALSE) WHERE current_setting('synchronous_commit') = 'off'`)
	return err
}

func (b *postgres) pools() (all, reads *sql.DB) { return b.db, b.db }
func (*postgres) dialect() goose.Dialect        { return goose.DialectPostgres }
func (*postgres) shared() bool                  { return true }
func (*postgres) keepRows() string              { return "FOR KEY SHARE" }

func (b *postgres) close() error {
	b.listener.Close()
	return b.db.Close()
}

func (b *postgres) lockSchema(ctx context.Context) (unlock func(), err error) {
	pooled, err := b.listener.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	session := pooled.Hijack()
	unlock = func() { _ = session.Close(context.WithoutCancel(ctx)) }
	if _, err := session.Exec(ctx, `SELECT pg_advisory_lock($1)`, int64(schemaLock)); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (*postgres) lockQueue() (unlock func(), err error) { return func() {}, nil }

func (*postgres) serialize(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(serialLock))
	return err
}

func (*postgres) allowIdling(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`)
	return err
}

func (b *postgres) wake(ctx context.Context, queue string) {
	_, _ = b.db.ExecContext(ctx, `SELECT pg_notify(current_schema() || '.' || $1, $2)`, wakeTopic, wakeUp(queue))
}
