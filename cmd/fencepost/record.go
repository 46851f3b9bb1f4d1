package main

import (
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

type recordCommand struct {
	Job string `arg:"" help:"The job's id, as its comments and its output give it."`
}

func (c *recordCommand) Run(in invocation) error {
	return withStore(in, func(records *store.Store) error {
		rec, err := records.Record(in, c.Job)
		if err != nil {
			return err
		}
		return in.Result(resultOf(rec), templates.RecordText(rec))
	})
}
