package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/runner"
	"github.com/fencepost/fencepost/templates"
)

// jobCommands run a job, or give a verdict, with no GitHub.
type jobCommands struct {
	Run   runCommand   `cmd:"" help:"Run a job on a local repository, and deliver it to a new branch."`
	Check checkCommand `cmd:"" help:"Give the verdict on a commit. Needs no configuration, key or server."`
}

// jobFlags are what `run` and `writ issue` share.
type jobFlags struct {
	termFlags
	Holder string `placeholder:"NAME" help:"The holder that writes, in place of the writ's."`
	Assent bool   `help:"Assent to every grant that asks for it."`
}

type runCommand struct {
	jobFlags
	Statement string `required:"" placeholder:"FILE" help:"What is wanted. Its first line is the title."`
	Writ      string `placeholder:"FILE" help:"The writ. The default is the repository's, or else the built-in one."`
}

func (c *runCommand) Run(in invocation) error { return c.runJob(in, c.Statement, c.Writ) }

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

func (f *jobFlags) runJob(in invocation, statementFile, writFile string) error {
	repository, err := f.open(in, "HEAD")
	if err != nil {
		return err
	}
	defer repository.Close()
	job, err := f.job(in, repository, statementFile, writFile)
	if err != nil {
		return err
	}
	jobs, err := runner.New(in, in.operator)
	if err != nil {
		return err
	}
	records, err := store.Open(in, in.operator.Database)
	if err != nil {
		return err
	}
	defer func() { _ = records.Close() }()

	if err := records.CreateJob(in, job.ID); err != nil {
		return err
	}
	if repository.HasUncommitted(in) {
		in.Progress("The job starts from HEAD; changes that are not committed are no part of it")
	}
	shown := record.New(job.ID)
	rec, err := jobs.Run(in, job, runner.Observer{Progress: in.Progress, Event: func(ctx context.Context, event record.Event) error {
		shown.Apply(event)
		if err := records.Append(ctx, job.ID, event); err != nil {
			return err
		}
		if event.Round == nil {
			return nil
		}
		in.Say(templates.RoundText(shown, event.Round.Number))
		return repository.Receive(ctx, job.Repo, job.Base, event.Round.Commit, fmt.Sprintf("refs/fencepost/%s/round-%d", job.ID, event.Round.Number))
	}})
	if err != nil && rec.Ending.Fault == nil && rec.Ending.Outcome != record.Cancelled {
		return err
	}
	if _, public := errors.AsType[*fault.Fault](err); err != nil && !public && in.Err() == nil {
		rec.Ending.Fault = explain(err)
	}

	result, text := resultOf(rec), templates.EndingText(rec)
	if delivery, branch := rec.Ending.Delivery, "fencepost/"+job.ID; delivery != "" {
		if deliveryNeedsAssent(job.Writ.Grants) && !f.assents(in, "The work is done, and the writ asks for your assent to deliver it. Put it on a branch?") {
			text += fmt.Sprintf("\nWithout your assent it is on no branch. To take it: git branch %s %s", branch, delivery)
		} else if err := repository.Receive(context.WithoutCancel(in), job.Repo, job.Base, delivery, "refs/heads/"+branch); err != nil {
			return err
		} else {
			result.Branch, text = branch, text+"\nDelivered to the branch "+branch+"."
		}
	}
	if err := in.Result(result, text); err != nil {
		return err
	}
	return statusOf(result.Outcome)
}

func (f *jobFlags) job(in invocation, repository *local.Repository, statementFile, writFile string) (job runner.Job, err error) {
	if writFile == "" {
		err = repository.UseDefaultWrit(in, f.Set)
	} else {
		err = f.useWrit(in, repository, writFile)
	}
	terms := repository.Terms
	statement := local.StatementOf(terms.Writ.Mandate)
	if err == nil && statementFile != "" {
		statement, err = local.ReadStatement(statementFile)
		terms.StatementFile = repository.PathOf(in, statementFile)
	}
	if err != nil {
		return job, err
	}
	terms.Writ.Holder, terms.Writ.Grants = cmp.Or(f.Holder, terms.Writ.Holder), f.askForGrants(in, terms.Writ.Grants)
	return runner.Job{ID: store.NewJobID(), Statement: statement.Statement, Restate: statement.Restate, Terms: terms}, nil
}
