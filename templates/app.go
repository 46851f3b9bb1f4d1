package templates

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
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

// AssentedEarly returns the reply to an assent that comes before the work is done, and is kept until then.
func AssentedEarly(person string) string { return github("").render("assented early", person) }

// GrantsQuestion asks for assent to the grants of a writ that need it before the job can start.
func GrantsQuestion(name string, grants writ.Grants) string {
	return Notice{titled("grants question", writ.Writ{Name: name, Grants: grants}), "⚠️"}.Comment()
}

// GrantsAssented returns the reply to that assent. asksAgain says that the delivery will need another.
func GrantsAssented(person string, asksAgain bool) string {
	return github("").render("grants assented", struct {
		Person    string
		AsksAgain bool
	}{person, asksAgain})
}

var login = regexp.MustCompile(`^\w[\w-]*$`)

// InformIssuer returns what is added to a comment to bring a breach to the labeller's notice. It is the only mention that Fencepost makes.
func InformIssuer(labeller string) string {
	if !login.MatchString(labeller) {
		return ""
	}
	return "\n" + github("").render("inform issuer", labeller)
}

// Problem is an error or a warning about a repository's settings or one of its writs.
type Problem struct {
	writ.Problem
	Error bool
}

// Note returns the plain text of the problem's annotation.
func (p Problem) Note() string { return sentence(p.Message) }

// Problems returns the text of the check on an ordinary commit whose settings or writs have some. Errors come first.
func Problems(problems []Problem) CheckText { return titled("problems", problems) }

// Unread returns the text of the check on a commit whose settings and writs GitHub would not give.
func Unread(words string) CheckText { return titled("unread", words) }
