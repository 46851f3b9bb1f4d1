package templates

import (
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/manifest"
	"github.com/fencepost/fencepost/internal/record"
)

// foldedLines is how many lines of diffs and transcripts a page holds for the
// rounds that are not open. The older ones each get a link.
const foldedLines = 3000

// JobPage is all that a job's page shows.
type JobPage struct {
	JobHead
	Record   record.Record
	Manifest *manifest.Manifest // nil unless the job has a signed delivery
	Open     int                // the round to show unfolded; zero is the one that matters most
	Version  string             // changes whenever the page would
}

type jobPage struct {
	Site
	JobPage
	View   view
	Rounds []pageRound
	Draft  *pageDraft
	Chart  *chart
}

// pageRound is a round with its review.
type pageRound struct {
	*record.Round
	View   view
	Links  Links
	Review *record.Review
	Open   bool
	// Whole is set when its diff and transcripts are on this page.
	Whole bool
	Diff  []diffFile
}

// Job returns a job's page.
func (s Site) Job(job JobPage) ([]byte, error) {
	page := jobPage{Site: s, JobPage: job, View: jobView(job.Record, Links{}), Chart: chartOf(job.Record, job.Spend)}
	if job.Open == 0 && page.View.Round != nil {
		job.Open = page.View.Round.Number
	}
	room := foldedLines
	for _, round := range slices.Backward(job.Record.Rounds) {
		r := pageRound{Round: &round, View: page.View.At(round), Links: job.Links, Review: job.Record.ReviewOf(round.Number), Open: round.Number == job.Open}
		if page.View.Round != nil && page.View.Round.Number == round.Number {
			r.View.Verdict = page.View.Verdict // with the functions that were blanked alone
		}
		if !r.Open {
			room -= r.lines()
		}
		if r.Whole = r.Open || room >= 0; r.Whole {
			r.Diff = parseDiff(round.Patch)
		}
		page.Rounds = append(page.Rounds, r)
	}
	slices.Reverse(page.Rounds)
	if job.Ending != nil && job.Ending.Draft != nil {
		page.Draft = draftOnPage(job.Ending.Draft)
	}
	return renderPage("job", page)
}

func (r pageRound) lines() int {
	const bytesInALine = 80
	size, entries := len(r.Patch), r.Transcript
	if r.Review != nil {
		entries = slices.Concat(entries, r.Review.Transcript)
	}
	for _, entry := range entries {
		size += len(entry.Text)
	}
	return strings.Count(r.Patch, "\n") + len(entries) + size/bytesInALine
}

// DiffIsWhole reports whether the diff shows as many changed lines as the verdict counts. A long one was cut.
func (r pageRound) DiffIsWhole() bool {
	shown := 0
	for _, file := range r.Diff {
		shown += file.Added + file.Removed
	}
	return len(r.Diff) == len(r.View.Verdict.Changes) && shown >= r.View.Verdict.Added+r.View.Verdict.Removed
}

// Status is the round's own.
func (r pageRound) Status() status { return outcomeStatus(r.Outcome) }

// OnlyFailure names the test that failed, when only one did.
func (r pageRound) OnlyFailure() string {
	if r.Outcome != fence.Failed || r.Verdict == nil || len(r.Verdict.Suite.Failures) != 1 {
		return ""
	}
	return r.Verdict.Suite.Failures[0].Test
}

// ReviewStatus is that of the round's review.
func (r pageRound) ReviewStatus() status {
	switch {
	case r.Review.Approves():
		return status{"approved", toneGood}
	case r.Review.Fault != nil:
		return status{"no verdict", toneBad}
	}
	return status{"changes requested", toneWaiting}
}

// Doing says what a running job is at, as far as its record shows.
func (p jobPage) Doing() string {
	last := p.View.Round
	switch start := p.Record.Start; {
	case start == nil:
		return "start"
	case start.Drafting:
		return "draft"
	case last != nil && last.Outcome == fence.Done && start.Reviewer != "" && p.Record.ReviewOf(last.Number) == nil:
		return "review"
	case last != nil && last.Last:
		return "end"
	}
	return "round"
}

// condition is one row of a verdict. Phrase names the text template that words it.
type condition struct {
	Name, Phrase string
	State        fence.State
	Data         any
}

// Conditions are the four of done, and the writ's if it has any.
func (f *findings) Conditions() []condition {
	all := []condition{
		{"Fence", "fence finding", f.Fence.State, f},
		{"Suite", "suite finding", f.Suite.State, f},
		{"Package", "package finding", f.Package.State, f},
		{"Blanking", "blanking finding", f.Blanking.State, f},
	}
	if writ := f.WritState(); writ != nil {
		all = append(all, condition{"Writ", "writ finding", writ.State, writ})
	}
	return all
}

type pageDraft struct {
	*record.Draft
	New, Old []diffFile // the changes to old tests are shown apart
}

func draftOnPage(draft *record.Draft) *pageDraft {
	files := func(note string, drafted []record.DraftFile) (files []diffFile) {
		for _, file := range drafted {
			shown := diffFile{Path: line(file.Path), Notes: []string{note}}
			if file.Cut {
				shown.Notes = append(shown.Notes, "too long to show whole")
			}
			for row := range strings.Lines(file.Patch) {
				shown.addRow(row)
			}
			files = append(files, shown)
		}
		return files
	}
	return &pageDraft{draft, files("added", draft.Added), append(files("amended", draft.Amended), files("deleted", draft.Deleted)...)}
}
