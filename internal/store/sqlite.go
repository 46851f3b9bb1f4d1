package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	modernc "modernc.org/sqlite"

	"github.com/fencepost/fencepost/internal/fault"
)

// sqliteReaders is enough that one long read holds up no other.
const sqliteReaders = 2

// sqlite is River's SQLite driver, with locks between processes and with
// wake-ups that stay in memory. River's own listener polls a table every 50 ms;
// here the one process that works the queue is also the one that fills it.
type sqlite struct {
	*riversqlite.Driver
	db    *sql.DB
	reads *sql.DB
	path  string
	woken chan string
}

func openSQLite(path string) (*sqlite, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// SQLite would make the file readable by all. Its side files copy this mode.
	// An existing file is not opened: closing it would drop this process's locks on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	// This is what SQLite's own builds do: as durable as fsync, which also waits for the file's times. Where there is none, fsync stays.
	_, _ = modernc.Fdatasync(true)
	db, err := connectSQLite(path, 1, url.Values{
		"_foreign_keys": {"on"},
		"_journal_mode": {"WAL"},
		// Each checkpoint holds up a commit, so there are few. The log shrinks again after a large commit.
		"_pragma":      {"wal_autocheckpoint(4000)", "journal_size_limit(33554432)"},
		"_synchronous": {"FULL"}, // an answered delivery survives a power cut
		"_txlock":      {"immediate"},
	})
	if err != nil {
		return nil, err
	}
	reads, err := connectSQLite(path, sqliteReaders, url.Values{"_pragma": {"query_only(on)"}})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &sqlite{Driver: riversqlite.New(db), db: db, reads: reads, path: path, woken: make(chan string, 256)}, nil
}

func connectSQLite(path string, connections int, settings url.Values) (*sql.DB, error) {
	settings.Set("_busy_timeout", "30000")
	settings.Add("_pragma", "cache_size(-512)") // in KiB; the kernel has the same pages, and the driver's allocator doubles each
	address := url.URL{Scheme: "file", Path: path, RawQuery: settings.Encode()}
	connector, err := modernc.NewConnector(address.String())
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(reusing{connector})
	db.SetMaxOpenConns(connections)
	return db, nil
}

// close leaves the writer to the last, as the last connection folds the log into the file.
func (b *sqlite) close() error { return errors.Join(b.reads.Close(), b.db.Close()) }

func (b *sqlite) pools() (all, reads *sql.DB) { return b.db, b.reads }
func (*sqlite) dialect() goose.Dialect        { return goose.DialectSQLite3 }
func (*sqlite) shared() bool                  { return false }

// A transaction that writes has the whole database to itself.
func (*sqlite) serialize(context.Context, *sql.Tx) error { return nil }
func (*sqlite) keepRows() string                         { return "" }

func (*sqlite) allowIdling(context.Context, *sql.Tx) error { return nil }

func (b *sqlite) lockSchema(context.Context) (unlock func(), err error) {
	return lockFile(b.path+"-schema.lock", syscall.LOCK_EX)
}

// lockQueue makes this process the only one that works the queue.
func (b *sqlite) lockQueue() (unlock func(), err error) {
	unlock, err = lockFile(b.path+"-queue.lock", syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, fault.New("Another `fencepost serve` is using the database %s.", b.path).
			Then("Stop it first. Only PostgreSQL can serve several at once.")
	}
	return unlock, err
}

// lockFile takes a lock that the kernel drops when its process dies.
func lockFile(path string, how int) (unlock func(), err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() {
		// Closing alone is not enough while a child that is being started shares the descriptor.
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		_ = file.Close()
	}, nil
}

func (b *sqlite) wake(_ context.Context, queue string) {
	select {
	case b.woken <- queue:
	default:
	}
}

func (b *sqlite) SupportsListenNotify() bool { return false }

func (b *sqlite) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	return wakeListener{Listener: b.Driver.GetListener(params), woken: b.woken}
}

type wakeListener struct {
	riverdriver.Listener
	woken <-chan string
}

func (l wakeListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case queue := <-l.woken:
		return &riverdriver.Notification{Topic: wakeTopic, Payload: wakeUp(queue)}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
