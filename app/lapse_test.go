package app_test

import (
	"testing"
)

func TestATokenThatLapsesDuringAJobLosesNoWork(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	release := w.hold()
	issue := w.labelled(statement)
	w.running(issue)
	w.quiet("writers")
	w.hub.ExpireTokens()
	release()
	pull := w.wantDelivered(issue, "$1 * 2")
	w.wantComments(pull.Number, "done")
}

func TestAnIssueWhoseAuthorIsDeletedCountsAsAStrangers(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	issue := must(w.stranger.OpenIssue("Double numbers", statement))
	w.ok(w.stranger.Comment(issue, "Please."))
	w.hub.DeleteUser("stranger")
	w.ok(w.maintainer.Label(issue, "fencepost"))
	pull := w.ended(issue)
	w.wantCheck(pull.HeadSHA, "action_required", "assent")
	w.order(issue, "/fencepost assent")
	w.wantDelivered(issue, "$1 * 2")
}
