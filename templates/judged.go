package templates

import (
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

// Judged is a job that judges a commit which no job of Fencepost's delivered.
type Judged struct {
	Record     record.Record
	Links      Links
	Pull       int  // whose terms it is judged under
	Group      bool // the commit is a merge group's
	Unapproved bool // it is done, and no reviewer approved its work
}

// Check returns the text of its check, running or ended.
func (j Judged) Check() CheckText {
	data := struct {
		view
		Pull     int
		Group    bool
		Withheld bool
		Opinion  *record.Review
	}{jobView(j.Record, j.Links), j.Pull, j.Group, j.Unapproved, j.Record.ReviewOf(1)}
	if j.Record.Ending == nil {
		data.view, data.Opinion = view{Record: record.New(j.Record.Job), Links: j.Links}, nil // the text stays the same for as long as it runs
	}
	return CheckText{
		Title:   strings.TrimSpace(form{plain: true}.render("judged title", data)),
		Summary: github(j.Record.Job).render("judged", data),
	}
}

// Blame says who changed a fenced file. With nothing set, nobody knows.
type Blame struct {
	By       string
	Clash    bool // By is a maintainer, and the change conflicts with the suite's
	Writer   bool
	Labelled bool // the pull request had it when it was labelled
}

// Departure is a fenced file that a head has otherwise than it should.
type Departure struct {
	Path           string
	What           string // such as "a test"
	Added, Removed bool
	Blame          *Blame // nil when the head only lacks what the suite has
	Patch          string
}

// AsksAssent returns the text of the check on a head whose changes to fenced files wait for assent.
// suite is the commit that holds the job's suite, or "".
func AsksAssent(digest string, departures []Departure, suite string, links Links) CheckText {
	data := struct {
		Digest     string
		Departures []Departure
		Suite      string
		Unshown    bool
	}{Digest: digest, Departures: departures}
	for _, d := range departures {
		data.Unshown = data.Unshown || d.Patch == ""
		if suite != "" && (d.Blame == nil || d.Blame.Clash) {
			data.Suite = links.commit(suite)
		}
	}
	return titled("asks assent", data)
}

// Reading returns the text of the check on a head that has only just come.
func Reading() CheckText { return titled("reading", nil) }

// GoesOn returns the text of the check on a head that a queued job will build on.
func GoesOn() CheckText { return titled("goes on", nil) }

// NotJudged returns the text of the check on a head that could not be judged.
func NotJudged(why *fault.Fault) CheckText { return titled("not judged", why) }

// Retargeted returns the text of the check on a pull request whose target was changed on no maintainer's word.
func Retargeted(from, to string) CheckText { return titled("retargeted", []string{from, to}) }

// NeedsModel returns the text of the check on a head that a model has to read, and may not unasked.
func NeedsModel(pull int) CheckText { return titled("needs model", pull) }

// Behind returns the text of the check on a head that is built on an older base than the frozen one.
func Behind(base string, links Links) CheckText { return titled("behind", links.commit(base)) }

// TakenOver returns the text of the passing check on work that a person has made their own.
func TakenOver(person string) CheckText { return titled("taken over", person) }

// GroupHolds returns the text of the check on a merge group that holds work which does not pass by itself.
func GroupHolds(pull int) CheckText { return titled("group holds", pull) }

// NotJudgedHere returns the reply to a command that is meant for a judged pull request, on an ordinary one.
func NotJudgedHere() string { return github("").render("not judged here", nil) }

// Status is a pull request's one status comment.
type Status struct {
	Head       string
	Conclusion string     // GitHub's word; empty while in progress
	Check      *CheckText // nil while no verdict of a head's own stands
	Links      Links
}

// Link names the head.
func (s Status) Link() string { return s.Links.commit(s.Head) }

// Comment returns its text. A check's summary is already safe and cut to size.
func (s Status) Comment() string {
	footer := github("").render("status footer", s)
	if s.Check == nil {
		return footer
	}
	sign := map[string]string{"": "⏳", "success": "✅", "action_required": "⚠️", "failure": "❌"}[s.Conclusion]
	return strings.TrimRight(Notice{*s.Check, sign}.Comment(), "\n") + "\n\n" + footer
}
