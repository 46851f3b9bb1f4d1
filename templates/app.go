package templates

import (
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

// Notice is something that the App says both in a check and in a comment.
type Notice struct {
	CheckText
	sign string
}

// Comment returns the notice as a comment.
func (n Notice) Comment() string { return "### " + n.sign + " " + n.Title + "\n\n" + n.Summary }

// titled renders a template whose first line is a title, in our own words, and whose rest is a summary.
func titled(name string, data any) CheckText {
	title, summary, _ := strings.Cut(github("").render(name, data), "\n")
	return CheckText{Title: title, Summary: strings.TrimLeft(summary, "\n")}
}

// Outside says which of a job's terms came from someone without write access.
type Outside struct {
	Statement bool `json:"statement,omitempty"`
	Suite     bool `json:"suite,omitempty"`
	Prototype bool `json:"prototype,omitempty"`
}

// Delivery is verified work on its way to its branch.
type Delivery struct {
	Commit string
	Ref    string // where it is kept, under refs/fencepost/
	Branch string
	Links  Links
}

type deliveryView struct {
	Delivery
	Outside Outside
	Fault   *fault.Fault
	Person  string
}

// Link names the delivery's commit.
func (v deliveryView) Link() string { return v.Links.commit(v.Commit) }

// Waiting asks for assent.
func (d Delivery) Waiting(outside Outside) Notice {
	return Notice{titled("waiting", deliveryView{Delivery: d, Outside: outside}), "⚠️"}
}

// Assented names the person on whose word the branch moved.
func (d Delivery) Assented(person string) Notice {
	return Notice{titled("assented", deliveryView{Delivery: d, Person: person}), "✅"}
}

// Withdrawn says that the job was cancelled before its branch moved.
func (d Delivery) Withdrawn(why *fault.Fault) Notice {
	return Notice{titled("withdrawn", deliveryView{Delivery: d, Fault: why}), "🚫"}
}

// Undelivered says why the branch could not be moved.
func (d Delivery) Undelivered(why *fault.Fault) Notice {
	return Notice{titled("undelivered", deliveryView{Delivery: d, Fault: why}), "⚠️"}
}

// Replaced ends the check on the empty commit that the delivery replaced.
func (d Delivery) Replaced() CheckText { return titled("replaced", deliveryView{Delivery: d}) }

// Objection is why a commit cannot pass as an ordinary one.
type Objection string

// The objections. Each is the name of its template.
const (
	IsWriters    Objection = "is a writer's"
	IsHosts      Objection = "is the host's"
	HoldsWriters Objection = "holds a writer's"
	HeadMoved    Objection = "head moved"
	InMergeGroup Objection = "in a merge group"
	Untraceable  Objection = "untraceable"
)

// Unjudged is an objection, with the job's commit that it is about, if any.
type Unjudged struct {
	Why     Objection
	Commit  string
	Outcome record.Outcome // of that commit's round
	Issue   int
	Pull    int
	Links   Links
}

// Link names the job's commit.
func (u Unjudged) Link() string { return u.Links.commit(u.Commit) }

// Check returns the text of the check that withholds the pass.
func (u Unjudged) Check() CheckText { return titled(string(u.Why), u) }

// Ordinary returns the text of the passing check on a commit that is none of Fencepost's business.
func Ordinary() CheckText { return titled("ordinary", nil) }

// Unpushed returns what is added to a round's comment when GitHub refused its commit.
func Unpushed() string { return "\n" + github("").render("unpushed", nil) }

// SeeComments returns a check's summary for when GitHub refused the real one.
func SeeComments() string { return github("").render("see comments", nil) }

// UnnoticedNote returns the plain text of an annotation on a function, or on a whole script if function is "".
func UnnoticedNote(function string) string {
	return strings.TrimSpace(terminal("").render("unnoticed note", function))
}

// UnknownCommand returns the reply to a command that there is not.
func UnknownCommand() string { return github("").render("unknown command", nil) }

// NothingToAssentTo returns the reply to an assent that was not asked for.
func NothingToAssentTo() string { return github("").render("nothing to assent to", nil) }
