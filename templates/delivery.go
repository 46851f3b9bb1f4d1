package templates

import (
	"net/url"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

// Delivery is verified work on its way to its branch.
type Delivery struct {
	Commit string
	Ref    string // where it is kept, under refs/fencepost/
	Branch string
	Base   string // the branch that it is meant for
	Links  Links
	// OnIssue is set while the job has no pull request, and OpensPull if assent opens one.
	OnIssue, OpensPull bool
}

type deliveryView struct {
	Delivery
	Outside Outside
	Fault   *fault.Fault
	Person  string
	Pull    int
}

// Outsider reports whether anything came from someone without write access.
func (v deliveryView) Outsider() bool { return v.Outside != Outside{} }

// BranchLink names the branch, whose name is Fencepost's own.
func (v deliveryView) BranchLink() string {
	return "[" + codeSpan(v.Branch) + "](" + v.Links.Repository + "/tree/" + v.Branch + ")"
}

// Compare is the page from which a person opens a pull request.
func (v deliveryView) Compare() string {
	return v.Links.Repository + "/compare/" + strings.ReplaceAll(url.PathEscape(v.Base), "%2F", "/") + "..." + v.Branch
}

// Link names the delivery's commit.
func (v deliveryView) Link() string { return v.Links.commit(v.Commit) }

// Waiting asks for assent.
func (d Delivery) Waiting(outside Outside) Notice {
	return Notice{titled("waiting", deliveryView{Delivery: d, Outside: outside}), "⚠️"}
}

// Assented names the person on whose word the branch moved, and the pull request that this opened, if any.
func (d Delivery) Assented(person string, pull int) Notice {
	return Notice{titled("assented", deliveryView{Delivery: d, Person: person, Pull: pull}), "✅"}
}

// Linked points to a branch that has no pull request: the writ grants none, or why says what stopped it.
// The person who assented may be "".
func (d Delivery) Linked(person string, why *fault.Fault) Notice {
	return Notice{titled("linked", deliveryView{Delivery: d, Person: person, Fault: why}), "✅"}
}

// Withdrawn says that the job was cancelled before its branch moved.
func (d Delivery) Withdrawn(why *fault.Fault) Notice {
	return Notice{titled("withdrawn", deliveryView{Delivery: d, Fault: why}), "🚫"}
}

// Undelivered says why the branch could not be moved.
func (d Delivery) Undelivered(why *fault.Fault) Notice {
	return Notice{titled("undelivered", deliveryView{Delivery: d, Fault: why}), "⚠️"}
}

// Replaced ends the check on the head that the delivery replaced.
func (d Delivery) Replaced() CheckText { return titled("replaced", deliveryView{Delivery: d}) }

// OverruledCheck returns the text of the passing check on work that a person let pass without the reviewer's approval.
func OverruledCheck(rec record.Record, person string, links Links) CheckText {
	return titled("overruled check", struct {
		view
		Person string
	}{jobView(rec, links), person})
}

const (
	theirsBelow = "<!-- Fencepost rewrites what is above this line, and keeps what is below it. -->"
	maxBody     = 65_000
	leastOwn    = 2000
)

// AboveTheirs returns a pull request's body: Fencepost's own part, cut if need be, above text that is the repository's or a person's.
func AboveTheirs(own, theirs string) string {
	theirs = strings.TrimSpace(strings.TrimPrefix(theirs, "\uFEFF"))
	theirs = head(theirs, min(len(theirs), maxBody-leastOwn))
	own = form{limit: maxBody - len(theirs)}.fit(own)
	return strings.TrimRight(own, "\n") + "\n\n" + theirsBelow + "\n\n" + theirs
}

// TheirPart returns what stands below Fencepost's part of a body. A writer's words, which are higher up, could hold the same line.
func TheirPart(body string) string {
	if i := strings.LastIndex(body, theirsBelow); i >= 0 {
		return body[i+len(theirsBelow):]
	}
	return body // someone has rewritten it all
}
