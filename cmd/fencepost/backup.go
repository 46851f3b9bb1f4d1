package main

import (
	"fmt"
	"os"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/store"
)

type backupCommand struct {
	File string `arg:"" help:"A file that does not exist yet. It will hold the key that signs manifests, so keep it private."`
}

func (c *backupCommand) Run(in invocation) error {
	// Opening would create one, and an empty backup would pass for a good one.
	if _, err := os.Stat(in.operator.Database); err != nil && !store.IsURL(in.operator.Database) {
		return fault.New("There is no database at %s.", in.operator.Database).Then("Run this as the server's user, with its configuration.")
	}
	return withStore(in, func(records *store.Store) error {
		rows, err := records.Backup(in, c.File)
		if err != nil {
			return err
		}
		return in.Result(map[string]any{"file": c.File, "rows": rows}, fmt.Sprintf("Copied %d rows to %s.", rows, c.File))
	})
}

type restoreCommand struct {
	File string `arg:"" help:"A backup, or the SQLite database of a server that has stopped."`
}

func (c *restoreCommand) Run(in invocation) error {
	return withStore(in, func(records *store.Store) error {
		rows, err := records.Restore(in, c.File)
		if err != nil {
			return err
		}
		name := store.Name(in.operator.Database)
		return in.Result(map[string]any{"database": name, "rows": rows}, fmt.Sprintf("Copied %d rows to the database %s.", rows, name))
	})
}
