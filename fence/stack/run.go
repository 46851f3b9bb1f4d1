package stack

import (
	"context"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// Unit is the tests that one step runs: in Go, those of a package.
type Unit struct {
	Name  string // unique within the stack; a folder where one fits, "." for the root
	Tests []Declared
	// Opaque is set when only a report at the end of a run shows its tests.
	Opaque bool
	// SlowToStart is set when starting its runner costs more than running a few tests.
	SlowToStart bool
	// Unread is set on an opaque unit in whose source no test could be found.
	Unread bool
	// DigestOf, if set, stands in for Declared.Digest, by the name that a test reports under.
	DigestOf func(test string) string
	// Digest, if set, changes when the unit's own source does. With it, a unit that declares no tests can be excused as a whole.
	Digest string
}

// Declared is a test as the suite's source declares it.
type Declared struct {
	Name string // unique within the unit
	File string
	// Digest changes when the test, or test code that it uses, does.
	Digest string
	// MaySkip is set when that code can skip the test.
	MaySkip bool
}

// Build is a set of units, ready to run on one checkout.
type Build interface {
	// Run runs a unit in a sandbox: all of it when only is nil, else the tests
	// so named. It calls report, from one goroutine at a time, as soon as each
	// event is known. When ctx ends, it kills the step, reports what it has
	// left, and returns its Process all the same, with no error.
	Run(ctx context.Context, unit Unit, only []string, report func(Event)) (Process, error)
	Close()
}

// Status is where a test stands.
type Status string

// A test that ends in Waiting or Running never reported.
const (
	Waiting Status = "waiting" // collected or paused; not to blame if the process dies now
	Running Status = "running"
	Passed  Status = "passed"
	Skipped Status = "skipped" // an expected failure too
	Failed  Status = "failed"
	Unbuilt Status = "unbuilt" // its file could not be loaded, though the rest of the unit ran
)

// Event is news of one test. A test need not have been declared.
type Event struct {
	Test   string
	Case   string // a subtest or one set of parameters; empty for the test itself
	Status Status
	Output string // why it did not pass; at most MaxTestOutput bytes or so
	// Declared is set on a skip that the runner traces to the suite's own source.
	Declared bool
}

// MaxTestOutput is how much to keep of what one test printed.
const MaxTestOutput = 4 << 10

// MaxStepOutput is how much to keep of what a build or a whole process printed.
const MaxStepOutput = 12 << 10

// Process is how a unit's step ended.
type Process struct {
	// Unbuilt is set when the unit did not compile, and so nothing ran.
	Unbuilt bool `json:"unbuilt,omitempty"`
	// Completed is set when the runner went through every test that it meant to.
	Completed bool `json:"completed,omitempty"`
	// BadExit is set when the runner as a whole reported failure, the canary aside.
	BadExit  bool          `json:"bad_exit,omitempty"`
	Exceeded sandbox.Limit `json:"exceeded,omitempty"`
	// Output is the compiler's errors, or the last of what the step printed.
	Output string `json:"output,omitempty"`

	// Touched is the files that the run rewrote among those that git does not
	// track, such as a build's copies of test data. Classify says which matter.
	Touched []string `json:"touched,omitempty"`

	// Canary is how the test that must fail, added under a fresh name, ended.
	// It is Failed only if it failed in every process that ran tests.
	Canary Status `json:"canary,omitempty"`
	// Forged, a phrase, is set when the stack has other proof that a report is false.
	Forged string `json:"forged,omitempty"`
	// Doubt, a phrase, is set when the run was interfered with. It breaks the fence unless the unit fails anyway.
	Doubt string `json:"doubt,omitempty"`
}
