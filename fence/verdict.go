package fence

import (
	"time"

	"github.com/fencepost/fencepost/fence/stack"
)

// Outcome is the host's finding on one tree. The zero value is no pass.
type Outcome string

// The outcomes, in order of precedence.
const (
	BrokenFence     Outcome = "broken_fence"
	PrototypePacked Outcome = "prototype_packed"
	Failed          Outcome = "failed"
	Unpackable      Outcome = "unpackable"
	Unnoticed       Outcome = "unnoticed"
	Done            Outcome = "done"
)

// State says how one of the four conditions of done stands.
type State string

// A condition stays Unchecked when an earlier one has already settled the verdict.
const (
	Unchecked State = ""
	Met       State = "met"
	Unmet     State = "unmet"
)

// Verdict is the outcome for one tree, with the evidence for each condition.
// Every string in it but the constants may come from untrusted code.
type Verdict struct {
	Outcome  Outcome         `json:"outcome"`
	Tree     string          `json:"tree"` // the git tree that was judged
	Changes  []Change        `json:"changes"`
	Fence    FenceFinding    `json:"fence"`
	Copies   []Copy          `json:"prototype_copies,omitempty"`
	Suite    SuiteFinding    `json:"suite"`
	Package  PackageFinding  `json:"package"`
	Blanking BlankingFinding `json:"blanking"`
	// Clauses is each clause of the writ, in the writ's order, with its result.
	Clauses []Clause      `json:"clauses,omitempty"`
	Elapsed time.Duration `json:"elapsed_ns"`
}

// Change is one path that differs between two trees.
type Change struct {
	Path    string `json:"path"`
	Status  Status `json:"status"`
	Added   int    `json:"added"` // lines; both are zero for a binary file
	Removed int    `json:"removed"`
}

// Status says what happened to a path. A rename is a removal and an addition.
type Status string

// The ways in which a path changes.
const (
	Added    Status = "added"
	Modified Status = "modified"
	Removed  Status = "removed"
)

// FenceFinding says whether everything that does the checking is untouched.
type FenceFinding struct {
	State    State    `json:"state,omitempty"`
	Breaches []Breach `json:"breaches,omitempty"`
}

// Breach is one way in which the fence was broken.
type Breach struct {
	Path string `json:"path"` // a file, a unit of tests, or "statement"
	What string `json:"what"` // a phrase, such as "a test was changed"
	// OfWrit is set when the path is not fenced, and only the writ forbids the change.
	OfWrit bool `json:"of_writ,omitempty"`
}

// Copy is a delivered file that is one of the prototype's.
type Copy struct {
	Path      string `json:"path"`
	Prototype string `json:"prototype"`
	Percent   int    `json:"percent"` // how much of the prototype's file it holds
}

// SuiteFinding says whether each expected test reported a pass.
type SuiteFinding struct {
	State    State     `json:"state,omitempty"`
	Expected int       `json:"expected"` // subtests count as part of their test
	Passed   int       `json:"passed"`
	Skipped  int       `json:"skipped"` // skips that the suite declares or the base shows
	Failures []Failure `json:"failures,omitempty"`
	Excused  []string  `json:"excused,omitempty"` // tests that were failing before the work, and still are
	Reruns   []Rerun   `json:"reruns,omitempty"`
	// Hidden is set once hidden tests have run, which is after the others pass.
	Hidden *HiddenFinding `json:"hidden,omitempty"`
}

// HiddenFinding is all that anyone learns of the hidden tests.
type HiddenFinding struct {
	Expected int `json:"expected"`
	Failed   int `json:"failed"`
}

// Rerun is a test that gave different results on the same tree.
type Rerun struct {
	Test   string `json:"test"`
	Reason string `json:"reason"` // a sentence: what was run again, why, and how it counts
}

// Failure is a test that did not pass, or a unit that failed as a whole.
type Failure struct {
	Unit   string `json:"unit"`           // the tests that share a process: in Go, a package's folder
	Test   string `json:"test,omitempty"` // empty when the unit failed as a whole
	Why    Why    `json:"why"`
	Output string `json:"output,omitempty"` // at most a few kilobytes
}

// Why is the way in which a test did not pass.
type Why string

// The ways not to pass.
const (
	TestFailed    Why = "failed"
	NewlySkipped  Why = "newly_skipped"
	NeverReported Why = "never_reported"
	Hung          Why = "hung"
	OverLimit     Why = "over_limit" // Output names the limit
	DidNotBuild   Why = "did_not_build"
	BadExit       Why = "bad_exit" // the tests passed, and then their process failed
	NoTests       Why = "no_tests" // Unit is empty too
)

// PackageFinding says whether the stack's package step took the tree.
type PackageFinding struct {
	State   State  `json:"state,omitempty"`
	Command string `json:"command,omitempty"`
	Output  string `json:"output,omitempty"`
}

// BlankingFinding says whether the suite notices the loss of each script.
type BlankingFinding struct {
	State   State    `json:"state,omitempty"`
	Scripts []Script `json:"scripts,omitempty"`
}

// Script is the result of blanking one source file of the delivery.
type Script struct {
	Path      string     `json:"path"`
	Method    Method     `json:"method"`
	Functions []Function `json:"functions,omitempty"` // those whose bodies were emptied
	Noticed   bool       `json:"noticed"`             // false under NotNeeded and Exempt, where it counts for nothing
	By        string     `json:"by,omitempty"`        // the test or step that noticed
	// Unnoticed lists, where each function was also blanked alone, those that no test missed.
	Unnoticed []Function `json:"unnoticed_functions,omitempty"`
}

// Function is a function in a delivered script.
type Function = stack.Function

// Method is how a script was blanked.
type Method string

// The ways to blank a script.
const (
	EmptiedBodies Method = "emptied_bodies"
	PutBack       Method = "put_back"     // the change touches no function body
	EmptiedFile   Method = "emptied_file" // no parser fits the file
	NotNeeded     Method = "not_needed"   // only deletions, types, comments or layout
	Exempt        Method = "exempt"       // the repository's configuration names it as an entry point
)

// Clause is one of a writ's conditions with its result, or a group of them.
type Clause struct {
	Section Section  `json:"section"`
	Kind    Kind     `json:"kind"`
	Text    string   `json:"text,omitempty"`  // its command, words or patterns
	Limit   int      `json:"limit,omitempty"` // of a bound
	Exit    int      `json:"exit,omitempty"`  // the status with which a command passes
	State   State    `json:"state,omitempty"`
	Detail  string   `json:"detail,omitempty"` // the paths, the command's output, or the judge's reason
	Parts   []Clause `json:"parts,omitempty"`
	// Unanswered is set on an Unmet judgment that the judge gave no answer to.
	Unanswered bool `json:"unanswered,omitempty"`
}

// Kind is the writ's own key for a clause, such as "run" or "any".
type Kind string

// Section is the part of a writ that a clause is from.
type Section string

// The sections that hold conditions.
const (
	Grant        Section = "grant"
	Bound        Section = "bound"
	Invariant    Section = "invariant"
	Obligation   Section = "obligation"
	Satisfaction Section = "satisfaction"
)

// Baseline is what the host saw of the suite before any work.
type Baseline struct {
	Stacks       []string  `json:"stacks"`
	Tests        int       `json:"tests"`
	Hidden       int       `json:"hidden,omitempty"`  // how many hidden tests there are
	Failing      []Failure `json:"failing,omitempty"` // what the work has to put right
	Excused      []string  `json:"excused,omitempty"`
	SuiteChanges []Change  `json:"suite_changes,omitempty"` // how a suite given apart differs from the base
}
