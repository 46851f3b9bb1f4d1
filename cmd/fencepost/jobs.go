package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/fencepost/fencepost/app"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
)

type jobsCommand struct {
	List   listJobsCommand  `cmd:"" default:"withargs" help:"List the jobs that have not ended, newest first." example:"jobs list --all --most 10"`
	Cancel cancelJobCommand `cmd:"" help:"Cancel a job, on whichever machine it runs." example:"jobs cancel JOB"`
	Retry  retryJobCommand  `cmd:"" help:"Start a job that goes on from one that has ended, as the command /fencepost retry does." example:"jobs retry JOB"`
}

type listJobsCommand struct {
	All  bool `help:"Include the jobs that have ended."`
	Most int  `default:"50" placeholder:"N" help:"How many to list."`
}

func (c *listJobsCommand) Validate() error {
	if c.Most < 1 {
		return errors.New("--most must be at least 1")
	}
	return nil
}

func (c *listJobsCommand) Run(in invocation) error {
	return withStore(in, func(records *store.Store) error {
		jobs, err := app.Jobs(in, records, c.All, c.Most)
		if err != nil {
			return err
		}
		return in.Result(map[string]any{"jobs": jobs}, c.table(jobs, store.Name(in.operator.Database)))
	})
}

// table names the database when it has nothing, as it is easy to ask the wrong one.
func (c *listJobsCommand) table(jobs []app.Summary, database string) string {
	if len(jobs) == 0 && c.All {
		return fmt.Sprintf("The App has no jobs in the database %s.", database)
	} else if len(jobs) == 0 {
		return fmt.Sprintf("No job is waiting or running in the database %s. `--all` lists those that have ended.", database)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "JOB\tISSUE\tADMITTED (UTC)\tSTATE\tROUNDS\tCOST")
	for _, job := range jobs {
		_, _ = fmt.Fprintf(table, "%s\t%s#%d\t%s\t%s\t%d\t$%.2f\n",
			job.Job, job.Repository, job.Issue, job.AdmittedAt.Format(time.DateTime), cmp.Or(string(job.Outcome), job.State), job.Rounds, job.Cost)
	}
	_ = table.Flush()
	return text.String()
}

type jobArgument struct {
	Job string `arg:"" help:"The job's id, as fencepost jobs lists it."`
}

// order enqueues a task about one of the App's jobs, unless check objects to its record.
func (j jobArgument) order(in invocation, task store.Task, what string, check func(rec record.Record, active bool) error) error {
	return withStore(in, func(records *store.Store) error {
		row, err := records.IssueJob(in, j.Job)
		if err != nil {
			return err
		} else if row == nil {
			return fault.New("The App has no job %q.", j.Job).Then("`fencepost jobs --all` lists them. Use the server's configuration.")
		}
		rec, err := records.Record(in, j.Job)
		if err != nil {
			return err
		}
		if err := check(rec, row.Active); err != nil {
			return err
		}
		if err := records.Enqueue(in, task); err != nil {
			return err
		}
		return in.Result(map[string]string{"job": j.Job, "asked": what},
			fmt.Sprintf("Asked the server to %s job %s. If none is running, it will when it starts.", what, j.Job))
	})
}

type cancelJobCommand struct{ jobArgument }

func (c *cancelJobCommand) Run(in invocation) error {
	return c.order(in, app.CancelTask(c.Job), "cancel", func(rec record.Record, active bool) error {
		// Verified work that waits for assent can still be withdrawn.
		if rec.Ending != nil && !active {
			return fault.New("Job %s has already ended as `%s`.", c.Job, rec.Ending.Outcome).Then("`fencepost jobs` lists those that have not.")
		}
		return nil
	})
}

type retryJobCommand struct{ jobArgument }

func (c *retryJobCommand) Run(in invocation) error {
	return c.order(in, app.RetryTask(c.Job), "retry", func(rec record.Record, _ bool) error {
		if rec.Ending == nil {
			return fault.New("Job %s has not ended.", c.Job).Then("Wait for it, or cancel it first. One that was interrupted goes on by itself.")
		}
		return nil
	})
}
