// Package harness is the contract between the runner and whatever drives a
// model. Each kind of harness has a folder below this one.
package harness

import (
	"context"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/runner/gateway"
)

// Role is what a holder does in a job.
type Role string

// Every harness can hold every role.
const (
	Writer   Role = "writer"
	Reviewer Role = "reviewer" // has no edit tools, and ends its turn with a review
	Drafter  Role = "drafter"  // ends its turn as a writer does, but cannot report a conflict
)

// Setup is what a harness is made from.
type Setup struct {
	Holder config.Holder
	Role   Role
	// AnyCommand is set when the writ grants every command line, so that a program may use its own shell.
	AnyCommand bool
	Meter      *gateway.Meter
	Progress   func(string) // gets a short line for each tool call
}

// Kind is one way to drive a model.
type Kind struct {
	// New makes no network call, and its errors are faults.
	New func(Setup) (Harness, error)
	// UnseenCommands is set when the host cannot hold its commands to a shell grant.
	UnseenCommands bool
}

// MaxMemory is the most that Memory returns, in bytes.
const MaxMemory = 8 << 20

// Harness holds one role in one job, and keeps its conversation between turns.
type Harness interface {
	// Turn lets the holder work until it ends its turn. The context ends when
	// the wall clock runs out. An error that wraps gateway.ErrBudgetSpent means
	// that the cost bound ended the turn. Beside an error, the reply has its transcript.
	Turn(ctx context.Context, ws Workspace, turn Turn) (Reply, error)
	// Memory returns the conversation so far. It holds no key.
	Memory() ([]byte, error)
	// Recall goes on from a Memory, which may come from another machine.
	Recall(memory []byte) error
}

// Turn is what the host tells the holder.
type Turn struct {
	Round    int            // from 1
	Brief    string         // the contract, the statement and the repository's guidance; the same in every round
	Images   []record.Image // the statement's; the same in every round, and sent once in a conversation
	Feedback string         // the host's findings on the last round; empty in the first
}

// Reply is how the holder ended its turn.
type Reply struct {
	Account    record.Account
	Conflict   *record.Dispute // nil for commit_ready
	Review     *record.Review  // a reviewer's verdict, findings and summary
	Transcript []record.Entry
	// Unfinished says why the holder stopped, if it never called its work ready. The work is judged all the same.
	Unfinished string
}

// Workspace is the writer's disposable checkout. The host never opens a path
// in it on a writer's behalf: everything goes through Run.
// A harness may call the other methods, one at a time, while a command of its own runs.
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
	// Offered names the tree that the checkout would be handed in as, leaving out what builds and tests left behind.
	Offered(ctx context.Context) (string, error)
	// RunSuite runs the suite as the host will, on the checkout as it is now, and words the result.
	RunSuite(ctx context.Context) (string, error)
}
