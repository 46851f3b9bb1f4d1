package templates_test

import (
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/templates"
)

// sampleClauses has each of five clauses in the state that is given for it.
func sampleClauses(states ...fence.State) []fence.Clause {
	clauses := []fence.Clause{
		{Section: fence.Grant, Kind: "edit", Text: "src", Detail: "notes.txt"},
		{Section: fence.Bound, Kind: "max_files", Limit: 1, Detail: "2 files changed, and the writ allows 1"},
		{Section: fence.Invariant, Kind: "judgment", Text: "Changes stay minimal.", Detail: "The diff also renames Format."},
		{Section: fence.Obligation, Kind: "run", Text: "go vet ./...", Detail: "It exited with 1, not 0.\nparse.go:9: unreachable code\n"},
		{Section: fence.Satisfaction, Kind: "any", Parts: []fence.Clause{
			{Section: fence.Satisfaction, Kind: "untouched", Text: "docs"},
			{Section: fence.Satisfaction, Kind: "judgment", Text: "The docs match the code."},
		}},
	}
	for i := range clauses {
		if i < len(states) {
			clauses[i].State = states[i]
		}
		if clauses[i].State != fence.Unmet {
			clauses[i].Detail = ""
		}
	}
	clauses[4].Parts[0].State = clauses[4].State
	return clauses
}

func addWritRecords(records map[string]record.Record, verdicts map[string]fence.Verdict) {
	const met, unmet = fence.Met, fence.Unmet
	done := verdicts["done"]
	done.Clauses = sampleClauses(met, met, met, met, met)
	records["writ_done"] = ended(judged(done), record.Ending{Outcome: fence.Done})

	early := func(states ...fence.State) fence.Verdict {
		return fence.Verdict{Outcome: fence.Failed, Changes: done.Changes, Fence: done.Fence, Clauses: sampleClauses(states...)}
	}
	struck := func(verdict fence.Verdict, strike record.Strike) record.Record {
		rec := judged(verdict)
		strike.Number, strike.Clauses = 1, verdict.Struck()
		rec.Rounds[0].Strikes = []record.Strike{strike}
		return rec
	}
	obliged := early(met, met, met, unmet)
	obliged.Suite = done.Suite
	records["writ_obligation"] = judged(obliged)

	outside := early(unmet)
	outside.Outcome = fence.BrokenFence
	outside.Fence = fence.FenceFinding{State: unmet, Breaches: []fence.Breach{{Path: "notes.txt", What: "it was added, and is outside the writ's edit grant", OfWrit: true}}}
	records["writ_reverted"] = struck(outside, record.Strike{Of: 3, Reverted: true})
	records["writ_halted"] = ended(struck(early(met, met, unmet), record.Strike{}), record.Ending{Outcome: fence.Failed})
	records["ceiling_edits"] = ended(struck(early(met, unmet), record.Strike{}), record.Ending{Outcome: record.Ceiling, Bound: record.EditsBound})
}

func TestWhatAWriterHearsOfTheWrit(t *testing.T) {
	records := sampleRecords()
	strike := records["writ_reverted"].Rounds[0].Strikes[0]
	golden(t, "writer/reverted.md", templates.Reverted(strike, true))
	golden(t, "writer/reverted_uninformed.md", templates.Reverted(strike, false))
	golden(t, "writer/writ_obligation.md", templates.Feedback(*records["writ_obligation"].Rounds[0].Verdict))

	strict := writ.BuiltIn()
	strict.Mandate, strict.Grants = "The failing test passes.", writ.Grants{{Action: writ.Shell, Patterns: []string{"go test *", "git diff"}}}
	golden(t, "writer/brief_writ.md", templates.Brief(templates.BriefData{Wanted: templates.Wanted{Statement: sampleStart().Statement, Writ: strict}, Clauses: sampleClauses(), Prototype: "/prototype"}))
}
