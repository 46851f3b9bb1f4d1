package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/fencepost/fencepost/internal/fault"
)

// Backup writes the database, as it is at one moment, to a new SQLite file, and
// returns how many rows that holds. Servers may be running meanwhile.
func (s *Store) Backup(ctx context.Context, file string) (rows int, err error) {
	if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) || IsURL(file) {
		return 0, fault.New("%s is not a new file.", Name(file)).Then("Name one: a backup replaces nothing.")
	}
	dir, err := os.MkdirTemp(filepath.Dir(file), "fencepost-backup-")
	if err != nil {
		return 0, fault.New("The backup cannot be written: %v.", err).Then("Name a file in a folder that this user may write to.")
	}
	defer func() { _ = os.RemoveAll(dir) }()
	partial := filepath.Join(dir, "backup.db")
	backup, err := Open(ctx, partial)
	if err != nil {
		return 0, err
	}
	rows, err = copyAll(ctx, s, backup, backup)
	if err := errors.Join(err, backup.Close()); err != nil {
		return 0, err
	}
	return rows, os.Rename(partial, file)
}

// Restore fills an empty database from a SQLite file: a backup, or the database
// of a server that has stopped. It copies everything or nothing.
func (s *Store) Restore(ctx context.Context, file string) (rows int, err error) {
	if info, err := os.Stat(file); err != nil || info.Size() == 0 {
		return 0, fault.New("There is no database in %s.", Name(file)).Then("Name a backup, or the SQLite file of a server that has stopped.")
	}
	backup, err := Open(ctx, file)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, backup.Close()) }()
	for _, store := range []*Store{backup, s} {
		unlock, err := store.backend.lockQueue()
		if err != nil {
			return 0, err
		}
		defer unlock()
	}
	return copyAll(ctx, backup, s, backup)
}

// table is one of ours, as SQLite's catalogue describes it.
type table struct {
	name           string
	columns, types []string
}

// tables lists, parents first, all that outlives the processes but the queue.
func (s *Store) tables(ctx context.Context) (tables []table, err error) {
	columns, err := collect(ctx, s.reads, func(rows *sql.Rows, c *[3]string) error { return rows.Scan(&c[0], &c[1], &c[2]) }, `
		SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT GLOB 'river_*' AND t.name NOT GLOB 'goose_*' AND t.name NOT GLOB 'sqlite_*'
			AND t.name NOT IN ('leases', 'slots', 'locks')
		ORDER BY t.rowid, c.cid`)
	for _, c := range columns {
		if len(tables) == 0 || tables[len(tables)-1].name != c[0] {
			tables = append(tables, table{name: c[0]})
		}
		t := &tables[len(tables)-1]
		t.columns, t.types = append(t.columns, `"`+c[1]+`"`), append(t.types, c[2])
	}
	return tables, err
}

// copyAll copies every table that catalogue has, and the tasks that are not done.
func copyAll(ctx context.Context, from, to, catalogue *Store) (rows int, err error) {
	tables, err := catalogue.tables(ctx)
	if err != nil {
		return 0, err
	}
	snapshot, err := from.reads.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return 0, err
	}
	defer func() { _ = snapshot.Rollback() }()
	err = to.commit(ctx, nil, func(tx *sql.Tx) error {
		// Each side is idle while the other moves a large pack.
		if err := errors.Join(from.backend.allowIdling(ctx, snapshot), to.backend.allowIdling(ctx, tx)); err != nil {
			return err
		}
		for _, t := range tables {
			if used, err := column[int](ctx, tx, `SELECT 1 FROM `+t.name+` LIMIT 1`); err != nil {
				return err
			} else if len(used) > 0 {
				return fault.New("The database %s is not empty.", to.name).Then("Set `database` to a new one, and start no server on it until the restore is done.")
			}
		}
		if rows, err = copyTasks(ctx, from, snapshot, tx); err != nil {
			return err
		}
		for _, t := range tables {
			n, err := t.copy(ctx, snapshot, tx)
			if rows += n; err != nil {
				return fmt.Errorf("copy %s: %w", t.name, err)
			}
		}
		return nil
	})
	return rows, err
}

func (t table) copy(ctx context.Context, from, to *sql.Tx) (n int, err error) {
	names := strings.Join(t.columns, ", ")
	places, values, targets := make([]string, len(t.columns)), make([]any, len(t.columns)), make([]any, len(t.columns))
	for i := range t.columns {
		places[i], targets[i] = fmt.Sprint("$", i+1), &values[i]
	}
	insert, err := to.PrepareContext(ctx, fmt.Sprintf(`INSERT INTO %s (%s) VALUES (%s)`, t.name, names, strings.Join(places, ", ")))
	if err != nil {
		return 0, err
	}
	defer func() { _ = insert.Close() }()
	err = each(ctx, from, func(rows *sql.Rows) error {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, value := range values {
			if number, is := value.(int64); is && strings.EqualFold(t.types[i], "BOOLEAN") { // as SQLite gives one
				values[i] = number != 0
			}
		}
		n++
		_, err := insert.ExecContext(ctx, values...)
		return err
	}, `SELECT `+names+` FROM `+t.name)
	return n, err
}

func copyTasks(ctx context.Context, from *Store, snapshot, tx *sql.Tx) (n int, err error) {
	page := river.NewJobListParams().First(500).
		States(rivertype.JobStateRunning, rivertype.JobStateAvailable, rivertype.JobStateRetryable, rivertype.JobStateScheduled)
	for {
		list, err := from.lister.JobListTx(ctx, snapshot, page)
		if err != nil || len(list.Jobs) == 0 {
			return n, err
		}
		tasks := make([]Task, len(list.Jobs))
		for i, row := range list.Jobs {
			tasks[i] = taskOf(row)
		}
		if err := enqueue(ctx, tx, tasks); err != nil {
			return n, err
		}
		n, page = n+len(tasks), page.After(list.LastCursor)
	}
}
