// Package record is the host's history of a job: how it started, every round,
// and how it ended. A record is the fold of its events, which are only ever
// appended.
package record

import (
	"slices"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/writ"
)

// Format names the shape of records and their events.
const Format = "fencepost-record-v1"

// Outcome is how a round or a job ended: a verdict's outcome, or one of those below.
type Outcome = fence.Outcome

// The endings that are no verdict.
const (
	Conflict  Outcome = "conflict"
	Ceiling   Outcome = "ceiling"
	Cancelled Outcome = "cancelled"
	Error     Outcome = "error"
	Drafted   Outcome = "drafted" // tests were drafted, and wait for a person's assent
)

// Record is everything known of a job so far.
type Record struct {
	Format string  `json:"format"`
	Job    string  `json:"job"`
	Start  *Start  `json:"start,omitempty"` // nil when the job was refused before any work
	Rounds []Round `json:"rounds"`
	// Reviews holds at most one for each round that was done.
	Reviews []Review `json:"reviews,omitempty"`
	Ending  *Ending  `json:"ending,omitempty"` // nil while the job runs
}

// Event is one addition to a record. Exactly one of its pointers is set.
type Event struct {
	Start  *Start  `json:"start,omitempty"`
	Round  *Round  `json:"round,omitempty"`
	Review *Review `json:"review,omitempty"`
	Ending *Ending `json:"ending,omitempty"`
	// Memory is what the runner needs, beside the record, to go on from this event.
	// It is opaque, holds no key, and is no part of the record. An ending has none.
	Memory []byte `json:"-"`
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
	case e.Review != nil:
		r.Reviews = append(r.Reviews, *e.Review)
	case e.Ending != nil:
		r.Ending = e.Ending
	}
}

// Delivered returns the round whose commit is the delivery, or nil. With review on, it need not be the last.
func (r Record) Delivered() *Round {
	for i, round := range r.Rounds {
		if r.Ending != nil && r.Ending.Delivery != "" && round.Commit == r.Ending.Delivery {
			return &r.Rounds[i]
		}
	}
	return nil
}

// MostRounds is how many rounds the job may have. One that no writer took part in is not counted against the bound.
func (r Record) MostRounds() int {
	if len(r.Rounds) > 0 && r.Rounds[0].Carried {
		return r.Start.Writ.Bounds.Rounds + 1
	}
	return r.Start.Writ.Bounds.Rounds
}

// Commits lists those that the job made, oldest first. With the commits of its
// terms, they are all that another machine needs to go on with it or publish it.
func (r Record) Commits() []string {
	var commits []string
	if r.Start != nil {
		commits = append(commits, r.Start.SuiteCommit)
	}
	for _, round := range r.Rounds {
		commits = append(commits, round.Commit)
	}
	if r.Ending != nil && r.Ending.Draft != nil {
		commits = append(commits, r.Ending.Draft.Commit)
	}
	return slices.DeleteFunc(commits, func(commit string) bool { return commit == "" })
}

// Start is what was frozen before the writer began.
type Start struct {
	At          time.Time       `json:"at"`
	Statement   Statement       `json:"statement"`
	Base        string          `json:"base"`                   // commit
	Suite       string          `json:"suite,omitempty"`        // the commit that the suite was taken from
	SuiteCommit string          `json:"suite_commit,omitempty"` // the host's commit of the base plus that suite
	DraftedIn   string          `json:"drafted_in,omitempty"`   // the job whose draft, with assent, is that suite
	Writ        writ.Writ       `json:"writ"`                   // with the operator's limits applied
	Model       string          `json:"model,omitempty"`
	Baseline    fence.Baseline  `json:"baseline"`
	Amendments  []Amendment     `json:"amendments,omitempty"`
	Revises     string          `json:"revises,omitempty"`  // the job that this one follows
	From        string          `json:"from,omitempty"`     // the commit whose work it goes on from
	Reviewer    string          `json:"reviewer,omitempty"` // the holder that reviews; empty when review is off
	Joined      []fence.Joining `json:"joined,omitempty"`   // maintainers' changes to fenced files
	Drafting    bool            `json:"drafting,omitempty"` // the job drafts tests, and has no rounds
}

// Amendment is something that a person with write access, or the repository's CI, added to the statement.
type Amendment struct {
	By   string        `json:"by,omitempty"`
	Kind AmendmentKind `json:"kind"`
	Text string        `json:"text"`
	At   time.Time     `json:"at"`
}

// AmendmentKind says how an amendment came.
type AmendmentKind string

// The ways to amend a statement.
const (
	AnswerAmendment   AmendmentKind = "answer"   // to a draft or its questions
	RevisionAmendment AmendmentKind = "revision" // `revise TEXT`
	ReviewAmendment   AmendmentKind = "review"   // a person's review that requests changes
	CIAmendment       AmendmentKind = "ci"       // a failure of the repository's own CI
)

// Image is a picture that came with the statement. No record holds one.
type Image struct {
	Name      string // how the statement refers to it
	MediaType string // such as "image/png"
	Data      []byte
}

// Entry is one step of a conversation, as a person would read it. Its text is untrusted.
type Entry struct {
	Kind EntryKind `json:"kind"`
	Text string    `json:"text"`
}

// EntryKind says whose words an entry holds.
type EntryKind string

// The kinds of entry.
const (
	HostEntry   EntryKind = "host"   // what the host told the model
	ModelEntry  EntryKind = "model"  // what the model said
	CallEntry   EntryKind = "call"   // a tool that it called, with the arguments
	ResultEntry EntryKind = "result" // what the tool gave back
)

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
	// CommitReady is nil when the writer reported a conflict, or was cut short.
	CommitReady *CommitReady `json:"commit_ready,omitempty"`
	// Unconfirmed is set when the writer reported a conflict that the host could not confirm. The round is then judged like any other.
	Unconfirmed *Unconfirmed `json:"unconfirmed,omitempty"`
	// Unchanged is set when a writer who was asked for more called the earlier job's work ready as it was.
	Unchanged bool `json:"unchanged,omitempty"`
	// Carried is set when the host judged an earlier job's work, and no writer took a turn.
	Carried    bool    `json:"carried,omitempty"`
	Patch      string  `json:"patch,omitempty"` // from the frozen tree to Commit; bounded
	Transcript []Entry `json:"transcript,omitempty"`
}

// CommitReady is how a writer's turn ended. All but the summary is the host's own finding.
type CommitReady struct {
	CommitRef    string   `json:"commit_ref"`
	Summary      string   `json:"summary"`
	FilesChanged []string `json:"files_changed"`
	Iteration    int      `json:"iteration"`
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
	// Words are the statement's that the test runs against; empty when it is the statement's silence.
	Words string `json:"words,omitempty"`
	// Confirmed is what the host itself found of the test; nil when a dependency is all that is asked for.
	Confirmed *fence.Exhibit `json:"confirmed,omitempty"`
}

// Unconfirmed is a conflict that does not stand.
type Unconfirmed struct {
	Dispute
	Because Objection `json:"because"`
}

// Objection is why a conflict does not stand.
type Objection string

// The host's objections.
const (
	NoSuchTest Objection = "no_such_test"
	NotFailing Objection = "not_failing"
	Misquoted  Objection = "misquoted"
)

// Spend is what a job has used of its bounds.
type Spend struct {
	Cost         float64       `json:"cost_usd"`
	WallClock    time.Duration `json:"wall_clock_ns"`
	InputTokens  int64         `json:"input_tokens"` // cached ones included
	CachedTokens int64         `json:"cached_tokens"`
	OutputTokens int64         `json:"output_tokens"`
}

// Bound names what ended a job as Ceiling, or ended its review with no approval.
type Bound string

// The bounds, and the early stop that saves the rest of them.
const (
	RoundsBound    Bound = "rounds"
	CostBound      Bound = "cost"
	WallClockBound Bound = "wall_clock"
	EditsBound     Bound = "edits"
	RepeatedTree   Bound = "repeated_tree"
	ReviewsBound   Bound = "reviews"
	DraftsBound    Bound = "drafts"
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
	Draft   *Draft         `json:"draft,omitempty"` // set only for Drafted
}
