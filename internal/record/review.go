package record

import (
	"slices"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
)

// Review is a reviewer's reading of one verified commit. It can withhold a pass, and never grant one.
type Review struct {
	Round    int           `json:"round"`
	At       time.Time     `json:"at"`
	Commit   string        `json:"commit"`
	Holder   string        `json:"holder"`
	Verdict  ReviewVerdict `json:"verdict,omitempty"` // empty when there is a Fault
	Findings []Finding     `json:"findings,omitempty"`
	Summary  string        `json:"summary,omitempty"`
	Fault    *fault.Fault  `json:"fault,omitempty"` // why there is no verdict
	Spend    Spend         `json:"spend"`           // the job's total so far
	Last     bool          `json:"last,omitempty"`  // no round follows

	Transcript []Entry `json:"transcript,omitempty"`
}

// ReviewVerdict is what a reviewer concluded.
type ReviewVerdict string

// The reviewer's verdicts.
const (
	Approved         ReviewVerdict = "approved"
	ChangesRequested ReviewVerdict = "changes_requested"
)

// Finding is one thing that a reviewer found. Its text is untrusted.
type Finding struct {
	File        string   `json:"file"`           // empty for the change as a whole
	Line        int      `json:"line,omitempty"` // in the reviewed commit, from 1; zero for the file as a whole
	Severity    Severity `json:"severity"`
	Claim       string   `json:"claim"`
	Consequence string   `json:"consequence"`
}

// Severity says what a finding asks of the writer.
type Severity string

// The severities, the least first.
const (
	Info       Severity = "info"
	Correction Severity = "correction"
	Blocker    Severity = "blocker"
)

// Open returns the findings that the writer must answer.
func (r Review) Open() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Severity == Info })
}

// Approves reports whether the review lets its commit pass. An approval beside an open finding does not.
func (r Review) Approves() bool {
	return r.Verdict == Approved && r.Fault == nil && len(r.Open()) == 0
}

// ReviewOf returns the review of round n, or nil.
func (r Record) ReviewOf(n int) *Review {
	if i := slices.IndexFunc(r.Reviews, func(review Review) bool { return review.Round == n }); i >= 0 {
		return &r.Reviews[i]
	}
	return nil
}

// Approved reports whether review is off, or the reviewer approved the delivery's own commit.
func (r Record) Approved() bool {
	if r.Start != nil && r.Start.Reviewer == "" {
		return true
	}
	return r.Ending != nil && slices.ContainsFunc(r.Reviews, func(review Review) bool {
		return review.Commit == r.Ending.Delivery && review.Approves()
	})
}

// Result is the job's outcome in one word, or "" while it runs. Verified work
// that has no approval is no pass, so its result is what ended the review.
func (r Record) Result() Outcome {
	switch {
	case r.Ending == nil:
		return ""
	case r.Ending.Delivery == "" || r.Approved():
		return r.Ending.Outcome
	case r.Ending.Bound != "":
		return Ceiling
	}
	return Error
}

// OpenFindings returns those of the last review that reached a verdict. A review that failed closes none.
func (r Record) OpenFindings() []Finding {
	for _, review := range slices.Backward(r.Reviews) {
		if review.Fault == nil {
			return review.Open()
		}
	}
	return nil
}
