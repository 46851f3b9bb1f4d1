package templates

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

// view is one moment of a job, as the templates see it. Any pointer may be nil.
type view struct {
	Record record.Record
	Links  Links

	Outcome record.Outcome // empty while the job runs
	Bound   record.Bound
	Fault   *fault.Fault
	Round   *record.Round
	Verdict *findings
	Spend   record.Spend
	ended   bool // the moment is the job's ending
}

// roundView reports whether the record has round n.
func roundView(rec record.Record, n int, links Links) (view, bool) {
	i := slices.IndexFunc(rec.Rounds, func(r record.Round) bool { return r.Number == n })
	if i < 0 {
		return view{}, false
	}
	return view{Record: rec, Links: links}.At(rec.Rounds[i]), true
}

// jobView is the job as it stands, with the round that it delivered, or else its last.
func jobView(rec record.Record, links Links) view {
	v := view{Record: rec, Links: links}
	if len(rec.Rounds) > 0 {
		v = v.At(*cmp.Or(rec.Delivered(), &rec.Rounds[len(rec.Rounds)-1]))
		v.Outcome = ""
	}
	if e := rec.Ending; e != nil {
		v.Outcome, v.Bound, v.Fault, v.Spend, v.ended = e.Outcome, e.Bound, e.Fault, e.Spend, true
		if e.Scripts != nil && v.Verdict != nil {
			verdict := v.Verdict.Verdict
			verdict.Blanking.Scripts = e.Scripts
			v.Verdict = findingsOf(&verdict)
		}
	}
	return v
}

// At returns the view of one of the job's rounds.
func (v view) At(round record.Round) view {
	return view{
		Record: v.Record, Links: v.Links,
		Outcome: round.Outcome, Round: &round, Verdict: findingsOf(round.Verdict), Spend: round.Spend,
	}
}

// SettledByRound reports whether the last round ended the job, and so has said all there is to say.
func (v view) SettledByRound() bool {
	return v.Round != nil && v.Round.Outcome == v.Outcome && v.Fault == nil && !v.Unapproved()
}

// RoundsSpent counts the rounds up to this moment.
func (v view) RoundsSpent() int {
	if v.Round == nil || v.ended {
		return len(v.Record.Rounds)
	}
	return v.Round.Number
}

// StatementEdited reports whether a person broke the fence, and not the writer. After a review, no verdict shows it.
func (v view) StatementEdited() bool {
	return v.Verdict != nil && (v.Verdict.OnlyStatementEdited() || v.Verified() && v.Fault != nil)
}

// Dependency is the one that the writer asks for, or "".
func (v view) Dependency() string {
	if v.Outcome != record.Conflict || v.Round == nil || v.Round.Conflict == nil {
		return ""
	}
	return v.Round.Conflict.Dependency
}

// EndsJob reports whether the outcome is one that no round follows.
func (v view) EndsJob() bool {
	switch strike := v.LastStrike(); {
	case v.Round != nil && v.Round.Carried && !v.Round.Last && !v.ended:
		return false
	case strike != nil && !strike.Reverted:
		return strike.Clauses[0].Section != fence.Bound // a bound has an ending of its own
	case v.Verdict != nil && v.Verdict.OnlyWritBreached():
		return false
	}
	return slices.Contains([]record.Outcome{fence.Done, fence.Unnoticed, fence.BrokenFence, record.Conflict}, v.Outcome)
}

// SpentNothing reports whether no writer ever started.
func (v view) SpentNothing() bool { return v.Round == nil && v.Spend == record.Spend{} }

// Excused counts the failing tests that do not count.
func (v view) Excused() int {
	switch {
	case v.Verdict != nil && v.Verdict.Suite.State != fence.Unchecked:
		return len(v.Verdict.Suite.Excused)
	case v.Record.Start != nil:
		return len(v.Record.Start.Baseline.Excused)
	}
	return 0
}

var restarts = regexp.MustCompile(`(?i)\bagain\b|\blabel\b|\bnew job\b`)

// FaultRestarts reports whether the fault's next step already says how to start over.
func (v view) FaultRestarts() bool { return restarts.MatchString(v.Fault.Next) }

var commitID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Commit names a commit, as a link when the repository has an address.
func (v view) Commit(id string) string { return v.Links.commit(id) }

func (l Links) commit(id string) string {
	if !commitID.MatchString(id) {
		return form{}.code(id)
	}
	short := codeSpan(id[:7])
	if l.Repository == "" {
		return short
	}
	return "[" + short + "](" + strings.TrimRight(l.Repository, "/") + "/commit/" + id + ")"
}
