package templates

import (
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
)

const maxFeedbackBytes = 16 << 10

// BriefData is what a writer is told at the start of a job.
type BriefData struct {
	Statement              record.Statement
	Baseline               fence.Baseline
	Writ                   writ.Writ
	Clauses                []fence.Clause // what the writ asks of a delivery
	GuidanceFile, Guidance string         // the repository's own advice to writers, and where it is
	Commands               []string       // how to run the tests
	Prototype              string         // the folder that holds one, if there is one
}

// Brief returns the contract, the statement and the state of the suite, in words that suit any harness.
func Brief(data BriefData) string {
	shell, _ := data.Writ.Grants.Patterns(writ.Shell)
	return form{}.render("brief", struct {
		BriefData
		Failures failures
		Shell    []string
	}{data, tellingFirst(data.Baseline.Failing), shell})
}

// Feedback tells a writer what the host found. It also words a run of the suite
// alone, whose verdict has no outcome when the suite passed.
func Feedback(verdict fence.Verdict) string {
	return form{limit: maxFeedbackBytes}.render("feedback", view{Outcome: verdict.Outcome, Verdict: findingsOf(&verdict)})
}
