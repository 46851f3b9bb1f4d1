package main

import (
	"fmt"
	"slices"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/templates"
)

type writIssueCommand struct {
	File string `arg:"" help:"The writ."`
	jobFlags
	Statement string `placeholder:"FILE" help:"More on what is wanted. Without it, the mandate is the whole statement."`
}

func (c *writIssueCommand) Run(in invocation) error { return c.runJob(in, c.Statement, c.File) }

type writRecordCommand struct {
	Name string `arg:"" help:"The writ's name."`
}

// shownJobs is how many of a writ's newest jobs are listed.
const shownJobs = 50

func (c *writRecordCommand) Run(in invocation) error {
	return withStore(in, func(records *store.Store) error {
		past, err := records.UnderWrit(in, c.Name, shownJobs)
		if err != nil {
			return err
		}
		if len(past) == 0 {
			return fault.New("No job has run under a writ named %q.", c.Name).Then("Give the name from the file's `writ:` line, and use the same configuration.")
		}
		jobs := make([]jobResult, len(past))
		for i, rec := range past {
			jobs[i] = resultOf(rec)
		}
		return in.Result(map[string]any{"writ": c.Name, "jobs": jobs}, templates.WritRecordText(past))
	})
}

// askForGrants settles the grants that need assent before the work. The one to open a pull request waits for its end.
func (f *jobFlags) askForGrants(in invocation, grants writ.Grants) writ.Grants {
	grants = slices.Clone(grants)
	for i, grant := range grants {
		if grant.Assent && grant.Action != writ.OpenPR {
			grants[i].Assent = !f.Assent && !in.Confirm(in, fmt.Sprintf("The writ asks for your assent to %s %q. Grant it?", grant.Action, grant.Patterns))
		}
	}
	return grants
}
