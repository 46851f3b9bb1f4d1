package runner

import (
	"context"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
)

// Job is one piece of work, with every input pinned.
type Job struct {
	ID        string
	Statement record.Statement
	// Restate returns the statement as it stands now, so that an edit during
	// the job is caught before the work is called done.
	Restate func(context.Context) (record.Statement, error)

	Images []record.Image
	// Amendments is all of them so far. Every role is shown them after the statement.
	Amendments []record.Amendment

	// Terms' Repo receives each commit that the job makes. Its Judge is the runner's to set.
	fence.Terms

	Revises string // the ID of the job that this one follows
	From    *From

	Drafting Drafting
	// PriorDraft is the commit of an earlier draft, which the drafter starts from.
	PriorDraft string
	// DraftedIn is the ID of the job whose draft is the suite, if one is.
	DraftedIn string

	// Resume, if set, goes on with a job that was interrupted. The other fields must be as they were.
	Resume *Resume
}

// From is earlier work to go on from. Its unfenced changes are merged onto the
// frozen tree, and the writer is left to resolve any that conflict.
type From struct {
	Commit, Base string // the work is what Commit changes in Base
	// Ask has the writer go first. Without it, the host judges the work as round 1, and spends nothing on that.
	Ask bool
	// Earlier is the record of the job that did the work.
	Earlier record.Record
}

// Drafting says when a job drafts tests, in place of writing scripts.
type Drafting int

// The times to draft.
const (
	NeverDraft Drafting = iota
	// DraftIfNeeded drafts when there are no tests, or the suite is green and the writ has no other proof.
	DraftIfNeeded
	DraftNow
)

// Resume is what was kept of an interrupted job.
type Resume struct {
	Record record.Record
	// Memory is the newest that an event or Observer.Keep gave.
	Memory []byte
	// Spend is the last that Observer.Spent gave.
	Spend record.Spend
}

// Observer follows a job.
type Observer struct {
	// Event receives the start, each round and review, and the ending, in order. The job
	// waits for it. An error ends the job. The ending always arrives, once,
	// with a context that is not cancelled.
	Event func(context.Context, record.Event) error
	// Progress, if set, receives short lines on what is happening. They may hold a model's text.
	Progress func(string)
	// Spent, if set, receives the job's total before each model call, with the most that the call can cost, and again after it,
	// and as a turn's time passes.
	Spent func(record.Spend)
	// Keep, if set, receives a finished turn before the host judges it: a memory that
	// replaces the last, and a commit that a resume needs in Repo. An error ends the job.
	Keep func(ctx context.Context, memory []byte, commit string) error
}
