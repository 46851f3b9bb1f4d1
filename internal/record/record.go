// Package record is the host's history of a job: how it started, every round,
// and how it ended. A record is the fold of its events, which are only ever
// appended.
package record

import (
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/writ"
)

// Format names the shape of records and their events.
const Format = "fencepost-record-v1"

// Outcome is how a round or a job ended: a verdict's outcome, or one of the four below.
type Outcome = fence.Outcome

// The endings that are no verdict.
const (
	Conflict  Outcome = "conflict"
	Ceiling   Outcome = "ceiling"
	Cancelled Outcome = "cancelled"
	Error     Outcome = "error"
)

// Record is everything known of a job so far.
type Record struct {
	Format string  `json:"format"`
	Job    string  `json:"job"`
	Start  *Start  `json:"start,omitempty"` // nil when the job was refused before any work
	Rounds []Round `json:"rounds"`
	Ending *Ending `json:"ending,omitempty"` // nil while the job runs
}

// Event is one addition to a record. Exactly one field is set.
type Event struct {
	Start  *Start  `json:"start,omitempty"`
	Round  *Round  `json:"round,omitempty"`
	Ending *Ending `json:"ending,omitempty"`
}

// New returns the record of a job in which nothing has happened yet.
func New(job string) Record {
	return Record{Format: Format, Job: job, Rounds: []Round{}}
}

// Apply adds an event to the record.
func (r *Record) Apply(e Event) {
	switch {
	case e.Start != nil:
		r.Start = e.Start
	case e.Round != nil:
		r.Rounds = append(r.Rounds, *e.Round)
	case e.Ending != nil:
		r.Ending = e.Ending
	}
}

// Start is what was frozen before the writer began.
type Start struct {
	At          time.Time      `json:"at"`
	Statement   Statement      `json:"statement"`
	Base        string         `json:"base"`                   // commit
	Suite       string         `json:"suite,omitempty"`        // the commit that the suite was taken from
	SuiteCommit string         `json:"suite_commit,omitempty"` // the host's commit of the base plus that suite
	Writ        writ.Writ      `json:"writ"`                   // with the operator's limits applied
	Model       string         `json:"model,omitempty"`
	Baseline    fence.Baseline `json:"baseline"`
}

// Statement is what is wanted.
type Statement struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

// Round is one turn of the writer and the host's check of it.
type Round struct {
	Number   int            `json:"number"`
	At       time.Time      `json:"at"`
	Outcome  Outcome        `json:"outcome"`           // the verdict's, or Conflict
	Commit   string         `json:"commit"`            // the writer's tree, on top of the frozen base and suite
	Verdict  *fence.Verdict `json:"verdict,omitempty"` // nil for a conflict
	Conflict *Dispute       `json:"conflict,omitempty"`
	Account  Account        `json:"account"`
	Spend    Spend          `json:"spend"` // the job's total so far
	// Strikes are the breaches of the writ in this round, each with what followed.
	Strikes []Strike `json:"strikes,omitempty"`
	Last    bool     `json:"last,omitempty"` // no round follows
}

// Strike is one breach of a writ's invariants, edit grant or edit bounds.
type Strike struct {
	Number       int            `json:"number"`
	Of           int            `json:"of,omitempty"` // the strike that halts, when the remedy is to revert
	Clauses      []fence.Clause `json:"clauses"`      // those that did not hold
	Reverted     bool           `json:"reverted"`     // else the job halted
	InformIssuer bool           `json:"inform_issuer,omitempty"`
}

// Account is the writer's own words: shown, never trusted.
type Account struct {
	Summary   string   `json:"summary,omitempty"`
	Unsettled []string `json:"unsettled,omitempty"`
}

// Dispute is the writer's claim that a test cannot pass without breaking the
// statement, or without a dependency that only a maintainer may add.
type Dispute struct {
	Test       string `json:"test"`
	Why        string `json:"why"`
	Dependency string `json:"dependency,omitempty"`
}

// Spend is what a job has used of its bounds.
type Spend struct {
	Cost         float64       `json:"cost_usd"`
	WallClock    time.Duration `json:"wall_clock_ns"`
	InputTokens  int64         `json:"input_tokens"` // cached ones included
	CachedTokens int64         `json:"cached_tokens"`
	OutputTokens int64         `json:"output_tokens"`
}

// Bound names what ended a job as Ceiling.
type Bound string

// The bounds, and the early stop that saves the rest of them.
const (
	RoundsBound    Bound = "rounds"
	CostBound      Bound = "cost"
	WallClockBound Bound = "wall_clock"
	EditsBound     Bound = "edits"
	RepeatedTree   Bound = "repeated_tree"
)

// Ending is how a job ended. It ends as Failed when there are no tests, or when a writ's invariant halts it.
type Ending struct {
	At       time.Time    `json:"at"`
	Outcome  Outcome      `json:"outcome"`
	Bound    Bound        `json:"bound,omitempty"`
	Fault    *fault.Fault `json:"fault,omitempty"`    // why the host refused or could not judge
	Delivery string       `json:"delivery,omitempty"` // the verified commit; set only for Done
	Spend    Spend        `json:"spend"`
	// InformIssuer is set when a bound ended the job, and the writ asks that its issuer be told.
	InformIssuer bool `json:"inform_issuer,omitempty"`
	// Scripts is the delivery's, after each of their changed functions was also blanked alone.
	Scripts []fence.Script `json:"scripts,omitempty"`
}
