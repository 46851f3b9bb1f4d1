// Package harness is the contract between the runner and whatever drives a
// writer. Each kind of harness has a folder below this one.
package harness

import (
	"context"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// Harness drives one writer through one job, and keeps its conversation between turns.
type Harness interface {
	// Turn lets the writer work until it commits or reports a conflict. The
	// context ends when the wall clock runs out. An error that wraps
	// gateway.ErrBudgetSpent means that the cost bound ended the turn.
	Turn(ctx context.Context, ws Workspace, turn Turn) (Reply, error)
}

// Turn is what the host tells the writer.
type Turn struct {
	Round    int    // from 1
	Brief    string // the contract, the statement and the repository's guidance; the same in every round
	Feedback string // the host's findings on the last round; empty in the first
}

// Reply is how the writer ended its turn.
type Reply struct {
	Account  record.Account
	Conflict *record.Dispute // nil for commit_ready
}

// Workspace is the writer's disposable checkout. The host never opens a path
// in it on a writer's behalf: everything goes through Run.
type Workspace interface {
	// Dir is where the checkout appears inside the sandbox.
	Dir() string
	// Run runs a step in the sandbox, in the checkout. The toolchain's and the
	// checkout's mounts and variables are added to the spec.
	Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error)
	// RunCommand is Run for a command of the writer's own: the repository's services start beside it.
	RunCommand(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error)
	// Fenced says what a clean, relative path is ("a test") when it may not be written, else "".
	Fenced(path string) string
	// PermitsShell says, in words for the writer, why the writ does not grant a command line.
	PermitsShell(line string) error
	// Checkpoint is called after each thing that may have changed the checkout. It
	// returns what the writer must be told, if the host has reverted the change.
	// An error ends the turn.
	Checkpoint(ctx context.Context) (string, error)
	// Breaches lists, one line each, the changes now in the checkout that would break the fence.
	Breaches(ctx context.Context) ([]string, error)
	// RunSuite runs the suite as the host will, on the checkout as it is now, and words the result.
	RunSuite(ctx context.Context) (string, error)
}
