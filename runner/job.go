package runner

import (
	"context"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
)

// Job is one piece of work, with every input pinned.
type Job struct {
	ID        string
	Statement record.Statement
	// Restate returns the statement as it stands now, so that an edit during
	// the job is caught before the work is called done.
	Restate func(context.Context) (record.Statement, error)

	Repo  *git.Repo // holds the commits below, and receives each round's
	Base  string
	Suite string // empty when the suite is the base's own tests
	// SuiteManifests takes dependency manifests from Suite as well as tests.
	// It is for a suite on one of the repository's own branches.
	SuiteManifests bool
	Hidden         string // a commit that holds tests the writer never sees
	Prototype      string // a tree of the prototype's files and no others
	// StatementFile is the statement's path, when it lies in the repository.
	StatementFile string
	// WritFile is the same for the writ.
	WritFile string
	// FetchSubmodule, if set, brings a submodule's commit into Repo.
	FetchSubmodule func(context.Context, git.SubmoduleAt) error

	Settings config.Repository
	Writ     writ.Writ
}

// Observer follows a job.
type Observer struct {
	// Event receives the start, each round and the ending, in order. The job
	// waits for it. An error ends the job. The ending always arrives, once,
	// with a context that is not cancelled.
	Event func(context.Context, record.Event) error
	// Progress, if set, receives short lines on what is happening. They may hold a model's text.
	Progress func(string)
}
