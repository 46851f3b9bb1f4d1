package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/runner"
	"github.com/fencepost/fencepost/templates"
)

type runCommand struct {
	termFlags
	Statement string `required:"" placeholder:"FILE" help:"What is wanted. Its first line is the title."`
	Holder    string `default:"default" placeholder:"NAME" help:"The holder that writes."`
}

// jobResult is a record with its outcome at the top.
type jobResult struct {
	Outcome record.Outcome `json:"outcome,omitempty"` // none while the job runs
	Branch  string         `json:"branch,omitempty"`
	record.Record
}

func resultOf(rec record.Record) jobResult {
	result := jobResult{Record: rec}
	if rec.Ending != nil {
		result.Outcome = rec.Ending.Outcome
	}
	return result
}

func (c *runCommand) Run(in invocation) error {
	statement, err := local.ReadStatement(c.Statement)
	if err != nil {
		return err
	}
	repository, err := c.open(in, "HEAD")
	if err != nil {
		return err
	}
	defer repository.Close()
	jobs, err := runner.New(in, in.operator)
	if err != nil {
		return err
	}
	records, err := store.Open(in, in.operator.Database)
	if err != nil {
		return err
	}
	defer func() { _ = records.Close() }()

	job := c.job(in, repository, statement)
	if err := records.CreateJob(in, job.ID); err != nil {
		return err
	}
	if repository.HasUncommitted(in) {
		in.Progress("The job starts from HEAD; changes that are not committed are no part of it")
	}
	shown, branch := record.New(job.ID), ""
	rec, err := jobs.Run(in, job, runner.Observer{Progress: in.Progress, Event: func(ctx context.Context, event record.Event) error {
		shown.Apply(event)
		if err := records.Append(ctx, job.ID, event); err != nil {
			return err
		}
		switch {
		case event.Round != nil:
			in.Say(templates.RoundText(shown, event.Round.Number))
			return repository.Receive(ctx, job.Repo, job.Base, event.Round.Commit, fmt.Sprintf("refs/fencepost/%s/round-%d", job.ID, event.Round.Number))
		case event.Ending != nil && event.Ending.Delivery != "":
			if err := repository.Receive(ctx, job.Repo, job.Base, event.Ending.Delivery, "refs/heads/fencepost/"+job.ID); err != nil {
				return err
			}
			branch = "fencepost/" + job.ID
		}
		return nil
	}})
	if err != nil && rec.Ending.Fault == nil && rec.Ending.Outcome != record.Cancelled {
		return err
	}
	if _, public := errors.AsType[*fault.Fault](err); err != nil && !public && in.Err() == nil {
		rec.Ending.Fault = explain(err)
	}

	result, text := resultOf(rec), templates.EndingText(rec)
	if result.Branch = branch; branch != "" {
		text += "\nDelivered to the branch " + branch + "."
	}
	if err := in.Result(result, text); err != nil {
		return err
	}
	return statusOf(result.Outcome)
}

func (c *runCommand) job(in invocation, repository *local.Repository, statement local.Statement) runner.Job {
	terms, builtIn := repository.Terms, writ.BuiltIn()
	builtIn.Holder = c.Holder
	return runner.Job{
		ID: store.NewJobID(), Statement: statement.Statement, Restate: statement.Restate, Writ: builtIn,
		Repo: terms.Repo, Base: terms.Base, Suite: terms.Suite, SuiteManifests: terms.SuiteManifests,
		Hidden: terms.Hidden, Prototype: terms.Prototype, StatementFile: repository.PathOf(in, statement), Settings: terms.Settings,
		FetchSubmodule: terms.FetchSubmodule,
	}
}
