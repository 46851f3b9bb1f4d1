package app_test

import (
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestALapsedTokenAndARenameLoseNoWork(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	release := w.hold()
	issue := w.labelled(statement)
	w.running(issue)
	w.quiet("writers")
	w.hub.ExpireTokens()
	w.maintainer.Rename("sums")
	w.quiet("writers")
	release()
	pull := w.wantDelivered(issue, "$1 * 2")
	w.wantComments(pull.Number, "done")

	t.Log("two more renames are heard of in the wrong order, and other repositories take the old names")
	release = w.hub.HoldWebhooks()
	w.maintainer.Rename("maths")
	w.maintainer.Rename("totals")
	w.hub.ReverseWebhooks()
	release()
	w.quiet()
	for _, name := range []string{"calc", "sums", "maths"} {
		must(w.hub.CreateRepo(hub.RepoOptions{Name: name}))
	}
	w.wantCheck(w.pushAs("maintainer", pull.Head, hub.Files{"calc.sh": alsoDoubles}), "success", "four conditions")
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
