package main

import (
	"github.com/fencepost/fencepost/internal/conformance"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

type conformanceCommand struct {
	Holder string `default:"default" placeholder:"NAME" help:"The holder to examine. Each case may spend $2."`
}

func (c *conformanceCommand) Run(in invocation) error {
	return withStore(in, func(records *store.Store) error {
		report, err := conformance.Examiner{Operator: *in.operator, Records: records, Progress: in.Progress}.Examine(in, c.Holder)
		if err != nil {
			return err
		}
		if err := in.Result(report, templates.ConformanceText(report)); err != nil {
			return err
		}
		return map[conformance.State]error{conformance.Failed: refused, conformance.Unjudged: couldNotJudge}[report.State]
	})
}
