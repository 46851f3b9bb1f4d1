package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/fencepost/fencepost/internal/fault"
)

//go:embed migrations/*.sql
var migrations embed.FS

func (s *Store) migrate(ctx context.Context) error {
	unlock, err := s.backend.lockSchema(ctx)
	if err != nil {
		return err
	}
	defer unlock()

	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	ours, err := goose.NewProvider(s.backend.dialect(), s.db, files)
	if err != nil {
		return err
	}
	current, known, err := ours.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return s.tooNew("schema", current, known)
	}
	if err := s.migrateQueue(ctx); err != nil {
		return err
	}
	_, err = ours.Up(ctx)
	return err
}

func (s *Store) migrateQueue(ctx context.Context) error {
	rivers, err := rivermigrate.New[*sql.Tx](s.backend, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := rivers.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrate the queue: %w", err)
	}
	// River passes over versions that it does not know.
	var current int64
	if err := s.db.QueryRowContext(ctx, `SELECT MAX(version) FROM river_migration WHERE line = 'main'`).Scan(&current); err != nil {
		return err
	}
	if known := int64(len(rivers.AllVersions())); current > known {
		return s.tooNew("queue", current, known)
	}
	return nil
}

func (s *Store) tooNew(part string, current, known int64) error {
	return fault.New("The database %s has %s version %d, and this Fencepost knows versions up to %d.", s.name, part, current, known).
		Then("Run the newer Fencepost that wrote it; the database was not changed.")
}
