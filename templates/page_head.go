package templates

import (
	"fmt"
	"strings"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

// JobHead is what the App knows of a job beside its record.
type JobHead struct {
	ID           string
	Title        string
	Repository   string // as OWNER/NAME
	RepositoryID int64
	Links        Links
	Issue, Pull  int
	Labeller     string
	Admitted     time.Time
	Follows      bool   // it goes on from an earlier job
	Judged       string // the head that it judges, when it has no writer
	Group        bool   // that head is a merge group's
	Delivery     string // the verified commit, as GitHub remade it for the branch

	AwaitsAssent bool
	AssentedBy   string
	OverruledBy  string
	Held         *fault.Fault // why verified work is not on its branch, or a draft was withdrawn

	Ending  *record.Ending // nil while it runs
	Begun   bool           // it has an event
	Refused bool           // its only event is an ending that nobody asked for
	Spend   record.Spend   // the newest, which may be ahead of the record's
}

// status is an outcome in a word or two, and the tone in which a page shows it.
type status struct{ Words, Tone string }

// The tones, which the style sheet knows.
const (
	toneGood    = "good"
	toneBad     = "bad"
	toneWaiting = "waiting" // on a person
	toneBusy    = "busy"
	toneIdle    = "idle"
)

func outcomeStatus(outcome record.Outcome) status {
	words := strings.ReplaceAll(line(string(outcome)), "_", " ")
	switch outcome {
	case fence.Done:
		return status{words, toneGood}
	case fence.Unnoticed, record.Conflict, record.Drafted:
		return status{words, toneWaiting}
	case record.Cancelled:
		return status{words, toneIdle}
	}
	return status{words, toneBad}
}

// Status is good only for work that nothing holds back.
func (h JobHead) Status() status {
	switch e := h.Ending; {
	case h.AwaitsAssent:
		return status{"awaits assent", toneWaiting}
	case e == nil && h.Begun:
		return status{"running", toneBusy}
	case e == nil:
		return status{"starting", toneBusy}
	case h.Refused:
		return status{"not started", toneBad}
	case e.Draft != nil && h.AssentedBy != "":
		return status{"assented", toneIdle}
	case e.Draft != nil && h.Held != nil:
		return status{"withdrawn", toneIdle}
	case e.Outcome != fence.Done:
	case h.Held != nil:
		return status{"not delivered", toneWaiting}
	case (e.Bound != "" || e.Fault != nil) && h.OverruledBy == "":
		return status{"not approved", toneWaiting}
	}
	return outcomeStatus(h.Ending.Outcome)
}

// Name is the job's title.
func (h JobHead) Name() string {
	switch {
	case h.Group:
		return fmt.Sprintf("Merge group %.7s: %s", line(h.Judged), sentence(h.Title))
	case h.Judged != "":
		return fmt.Sprintf("Head %.7s: %s", line(h.Judged), sentence(h.Title))
	}
	return sentence(h.Title)
}

// JobList is one page of the list of jobs.
type JobList struct {
	Jobs       []JobHead
	Repository int64  // the only one listed, or zero
	Older      string // where the next page starts, or ""
	Newest     bool   // this is the first page
}

// List returns the list of jobs.
func (s Site) List(list JobList) ([]byte, error) {
	return renderPage("list", struct {
		Site
		JobList
	}{s, list})
}
