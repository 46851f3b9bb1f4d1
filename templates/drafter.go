package templates

import (
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
)

// DraftBriefData is what a drafter is told at the start of a job.
type DraftBriefData struct {
	BriefData
	Attempts int
	Prior    []string // the files of the draft before, which the checkout holds
	Patch    string   // the earlier work, when it is to be noticed
}

// DraftBrief returns what a drafter is to write.
func DraftBrief(data DraftBriefData) string { return form{}.render("draft brief", data) }

// Flaw is why the host sends a draft back.
type Flaw string

// The flaws.
const (
	NotOnlyTests   Flaw = "not_only_tests"
	NothingDrafted Flaw = "nothing_drafted"
	CannotRun      Flaw = "cannot_run"
	Malformed      Flaw = "malformed"
	NothingFails   Flaw = "nothing_fails"
	NotDone        Flaw = "not_done" // the earlier work, under the draft
)

// DraftFindings is what the host found of a draft.
type DraftFindings struct {
	Flaw      Flaw // empty when it is fit to show
	Breaches  []fence.Breach
	Fault     *fault.Fault
	Failing   []fence.Failure // on the base
	OnTheWork *fence.Verdict
}

// DraftFeedback tells a drafter what the host found.
func DraftFeedback(found DraftFindings) string {
	return form{limit: maxFeedbackBytes}.render("draft feedback", struct {
		DraftFindings
		Failures failures
		Work     *findings
	}{found, tellingFirst(found.Failing), findingsOf(found.OnTheWork)})
}
