package templates

import (
	"regexp"
	"strings"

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

// Queued is the comment on a job that cannot start at once.
func Queued(ahead int) string { return github("").render("queued", ahead) }

// Unpushed returns what is added to a round's comment when GitHub refused its commit.
func Unpushed() string { return "\n" + github("").render("unpushed", nil) }

// SeeComments returns a check's summary for when GitHub refused the real one.
func SeeComments() string { return github("").render("see comments", nil) }

// UnnoticedNote returns the plain text of an annotation on a function, or on a whole script if function is "".
func UnnoticedNote(function string) string {
	return strings.TrimSpace(terminal("").render("unnoticed note", function))
}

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
