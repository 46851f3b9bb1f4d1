package templates

import "github.com/fencepost/fencepost/internal/fault"

// Help lists the commands. unknown says that it answers a word that is none of them.
func Help(unknown bool) string { return github("").render("help", unknown) }

// DraftQuestion returns what follows a draft, which is kept at ref. On an issue, a plain comment is an answer.
func DraftQuestion(ref string, onIssue bool) string {
	return "\n" + github("").render("draft question", struct {
		Ref     string
		OnIssue bool
	}{ref, onIssue})
}

// DraftAssented returns the reply to an assent that makes a draft the suite, with so many files of the person's own.
func DraftAssented(person string, files int) string {
	return github("").render("draft assented", struct {
		Person string
		Files  int
	}{person, files})
}

// DraftDropped returns the reply to cancelling a draft that waited.
func DraftDropped() string { return github("").render("draft dropped", nil) }

// Overruled records who let verified work pass without the reviewer's approval.
func Overruled(person string) string { return github("").render("overruled", person) }

// CIShared says why a failure of the repository's own CI is not given to the writer.
func CIShared() string { return github("").render("ci shared", nil) }

// CIFailed says which of the repository's own checks fail on a delivery, and whether the writer goes on.
func CIFailed(checks []string, resumed bool) string {
	return github("").render("ci failed", struct {
		Checks  []string
		Resumed bool
	}{checks, resumed})
}

// ImagesLeftOut says that some of an issue's images reach no model.
func ImagesLeftOut(missing, most int) string {
	return github("").render("images left out", struct{ Missing, Most int }{missing, most})
}

// Declined says why a command was not carried out.
func Declined(why *fault.Fault) string { return github("").render("declined", why) }
