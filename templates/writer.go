package templates

import (
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
)

const maxFeedbackBytes = 16 << 10

// Wanted is what every role is told of the job.
type Wanted struct {
	Statement  record.Statement
	Amendments []record.Amendment
	Writ       writ.Writ
}

// Shell returns the commands that the writ grants.
func (w Wanted) Shell() []string {
	patterns, _ := w.Writ.Grants.Patterns(writ.Shell)
	return patterns
}

// BriefData is what a writer is told at the start of a job.
type BriefData struct {
	Wanted
	Baseline               fence.Baseline
	Clauses                []fence.Clause // what the writ asks of a delivery
	GuidanceFile, Guidance string         // the repository's own advice to writers, and where it is
	Commands               []string       // how to run the tests
	Prototype              string         // the folder that holds one, if there is one
	Earlier                *Earlier
	Reviewed               bool // review is on
}

// Failures returns what fails on the base, the most telling first.
func (d BriefData) Failures() []fence.Failure { return tellingFirst(d.Baseline.Failing) }

// Earlier is the job that this one goes on from. Its methods take nil for none.
type Earlier struct {
	Record record.Record
	fence.Carried
}

func (e *Earlier) lastRound() record.Round {
	if e == nil || len(e.Record.Rounds) == 0 {
		return record.Round{}
	}
	return e.Record.Rounds[len(e.Record.Rounds)-1]
}

// Dispute returns the conflict that the job ended with, or nil.
func (e *Earlier) Dispute() *record.Dispute { return e.lastRound().Conflict }

// Unnoticed returns the scripts that no test noticed in its last round.
func (e *Earlier) Unnoticed() []fence.Script {
	if last := e.lastRound(); last.Outcome == fence.Unnoticed && last.Verdict != nil {
		return findingsOf(last.Verdict).Missed
	}
	return nil
}

// Failures returns what failed in its last round.
func (e *Earlier) Failures() []fence.Failure {
	if verdict := e.lastRound().Verdict; verdict != nil {
		return tellingFirst(verdict.Suite.Failures)
	}
	return nil
}

// Brief returns the contract, the statement and the state of the suite, in words that suit any harness.
func Brief(data BriefData) string { return form{}.render("brief", data) }

// Feedback tells a writer what the host found. It also words a run of the suite
// alone, whose verdict has no outcome when the suite passed.
func Feedback(verdict fence.Verdict) string {
	return form{limit: maxFeedbackBytes}.render("feedback", verdictView(verdict))
}

// EarlyFeedback tells a writer of tests that still fail, while the rest of the suite runs.
func EarlyFeedback(early fence.Verdict) string {
	return form{limit: maxFeedbackBytes}.render("early feedback", verdictView(early))
}

// RoundFeedback adds to the feedback on a round why its conflict does not stand, and the findings that are still to be answered.
func RoundFeedback(unconfirmed *record.Unconfirmed, feedback string, open []record.Finding) string {
	return form{}.render("round feedback", map[string]any{"Unconfirmed": unconfirmed, "Feedback": feedback, "Open": open})
}

// CarriedFeedback tells a writer, before its first turn, what the host found of the earlier work.
func CarriedFeedback(verdict fence.Verdict, setAside bool) string {
	return form{limit: maxFeedbackBytes}.render("carried feedback", map[string]any{"View": verdictView(verdict), "SetAside": setAside})
}

// ReviewFeedback gives a writer the reviewer's findings.
func ReviewFeedback(review record.Review) string {
	return form{whole: true}.render("review feedback", review)
}

func verdictView(verdict fence.Verdict) view {
	return view{Outcome: verdict.Outcome, Verdict: findingsOf(&verdict)}
}
