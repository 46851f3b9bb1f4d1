// Package terminal is the command line's front on the runner, as app is GitHub's.
//
// It runs a job on a user's own repository, puts a draft or a conflict to the
// person who is there, and goes on from their answer with another job. Whatever
// an answer can say, a flag can too, so nothing needs a terminal.
package terminal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/fencepost/fencepost/internal/console"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/runner"
	"github.com/fencepost/fencepost/templates"
)

// Front runs the jobs of one command.
type Front struct {
	Console *console.Console
	Runner  *runner.Runner
	Records *store.Store
	// Repository has the terms, with the writ's grants settled.
	Repository *local.Repository
	Statement  local.Statement

	From   string // the job to go on from
	Revise string // an amendment to the statement, or an answer to a draft
	Draft  bool
	Assent bool
}

// Result is how the command's last job ended.
type Result struct {
	Record   record.Record
	Branch   string          // that holds the delivery
	Papers   string          // the ref that holds the record, the account and any manifest
	Manifest json.RawMessage // the delivery's
	Text     string          // all of it, in words
}

// Run runs a job, and each one that the person asks for after it.
func (f *Front) Run(ctx context.Context) (Result, error) {
	result, assented, err := f.begin(ctx)
	for err == nil {
		f.show(templates.PlainDraftText(result.Record))
		next, asked := order{assent: true}, assented && draftOf(result.Record) != ""
		if !asked {
			next, asked = f.ask(ctx, result.Record)
		}
		if !asked {
			break
		}
		assented = false
		result, err = f.follow(ctx, result.Record, next)
	}
	return result, err
}

// begin does what the flags say. It reports whether they assent to the draft that it may end in.
func (f *Front) begin(ctx context.Context) (_ Result, assented bool, err error) {
	if f.From != "" {
		return f.beginFrom(ctx)
	}
	job := f.newJob(f.Statement.Statement)
	if f.Draft {
		job.Drafting = runner.DraftNow
	} else if job.Suite == "" && f.Console.Interactive() {
		job.Drafting = runner.DraftIfNeeded
	}
	result, err := f.run(ctx, job)
	return result, f.Draft && f.Assent, err
}

func (f *Front) newJob(statement record.Statement) runner.Job {
	return runner.Job{ID: store.NewJobID(), Statement: statement, Restate: f.Statement.Restate, Terms: f.Repository.Terms}
}

// run sees one job to its ending, and hands over what it made.
func (f *Front) run(ctx context.Context, job runner.Job) (Result, error) {
	if err := f.Records.CreateJob(ctx, job.ID); err != nil {
		return Result{}, err
	}
	var unkept error
	shown := record.New(job.ID)
	rec, story := f.Runner.Run(ctx, job, runner.Observer{Progress: f.Console.Progress, Event: func(ctx context.Context, event record.Event) error {
		shown.Apply(event)
		unkept = f.keep(ctx, shown, event)
		return unkept
	}})
	if unkept != nil {
		return Result{}, unkept
	}
	result, handover, err := f.handOver(ctx, rec)
	if err != nil {
		return Result{}, err
	}
	// The record holds what anyone may read. The reader here is the operator.
	_, public := errors.AsType[*fault.Fault](story)
	switch ending := rec.Ending; {
	case ending.Fault == nil:
	case runner.WantsTests(story):
		ending.Fault = fault.New("%s", ending.Fault.Cause).
			Then("Give `--draft` to have tests drafted from the statement, or commit a test that fails until the work is done, on HEAD or on a branch that you give to `--suite`.")
	case story != nil && !public:
		ending.Fault = Explain(story)
	}
	result.Text = "\n" + templates.EndingText(rec) + "\n" + templates.HandoverText(handover)
	return result, nil
}

// keep stores and shows an event, which rec already has.
func (f *Front) keep(ctx context.Context, rec record.Record, event record.Event) error {
	event.Memory = nil // only a server resumes a job
	if err := f.Records.Append(ctx, rec.Job, event); err != nil {
		return err
	}
	switch {
	case event.Round != nil:
		f.show(templates.RoundText(rec, event.Round.Number))
		return f.receive(ctx, rec, event.Round.Commit, jobRef(rec.Job, fmt.Sprint("round-", event.Round.Number)))
	case event.Review != nil:
		f.show(templates.ReviewText(rec, event.Review.Round))
	case draftOf(rec) != "":
		return f.receive(ctx, rec, draftOf(rec), jobRef(rec.Job, "draft"))
	}
	return nil
}

// show sets a block of text apart from what came before.
func (f *Front) show(text string) {
	if text != "" {
		f.Console.Say("\n" + text)
	}
}

// draftOf returns the commit of the draft that a job ended in, or "".
func draftOf(rec record.Record) string {
	if rec.Ending == nil || rec.Ending.Draft == nil {
		return ""
	}
	return rec.Ending.Draft.Commit
}

// Explain words any error for the terminal, whose reader is the operator and may see it all.
func Explain(err error) *fault.Fault {
	if problem, ok := errors.AsType[*fault.Fault](err); ok {
		return problem
	}
	return fault.New("Fencepost failed on its own side.").Then("`fencepost doctor` may show why.").With(err.Error())
}
