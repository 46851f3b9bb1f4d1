package app_test

import (
	"fmt"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestAStrangersStatementWaitsForAssent(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	w.repo.SetPermission("helper[bot]", hub.Write)
	release := w.hold()
	issue := must(w.stranger.OpenIssue("Double numbers", statement))
	w.ok(w.maintainer.Label(issue, "fencepost"))
	start := w.running(issue)
	w.ok(w.maintainer.Comment(issue, "/fencepost assent"))
	w.quiet("writers")
	w.wantComments(issue, "Nothing here is waiting")
	release()
	w.ended(issue)
	w.wantCheck(start.HeadSHA, "action_required", "assent")

	// The wait holds no worker, outlives the server, and yields to nothing but the real thing.
	w.stop()
	w.serve()
	for _, login := range []string{"stranger", "triager", "helper[bot]"} {
		w.ok(w.repo.As(login).Comment(start.Number, "/fencepost assent"))
	}
	for _, body := range []string{"> /fencepost assent", "```\n/fencepost assent\n```", "Should I /fencepost assent?", "/fencepost merge"} {
		w.ok(w.maintainer.Comment(start.Number, body))
	}
	delivery := w.kept("delivery")
	w.ok(w.maintainer.Push("shortcut", delivery))
	w.propose("shortcut", "")
	w.wantCheck(delivery, "action_required")
	w.wantPassing()
	if pull := w.ended(issue); pull.HeadSHA != start.HeadSHA || !pull.Draft {
		t.Fatalf("delivered without assent: %+v", pull)
	}

	w.ok(w.maintainer.Comment(start.Number, "I have read it.\r\n/fencepost assent"))
	if pull := w.ended(issue); pull.HeadSHA != delivery || pull.Draft {
		t.Errorf("after assent: %+v", pull)
	}
	w.wantPassing(delivery)
	w.wantCheck(delivery, "success")
	w.wantComments(start.Number, "done", "/fencepost assent", "not one of", "maintainer")
}

func TestAStrangersSuiteWaitsAndCanBeWithdrawn(t *testing.T) {
	files := redBase()
	delete(files, "calc_test.go")
	w := newWorld(t, hub.RepoOptions{Files: files})
	w.plan(solve)
	fork := must(w.stranger.Fork())
	must(fork.As("stranger").Commit(hub.Commit{Branch: "tests", Files: hub.Files{"calc_test.go": doubleTest, "go.mod": files["go.mod"] + "// theirs\n"}}))
	tests := w.propose("stranger:tests", "")
	issue := w.labelled(fmt.Sprintf("%s\n\nSuite: %s", statement, w.repo.Pull(tests).URL))
	pull := w.ended(issue)
	w.wantCheck(pull.HeadSHA, "action_required", "suite")
	if got := must(w.repo.File(w.kept("delivery"), "go.mod")); got != files["go.mod"] {
		t.Errorf("a fork's manifest was taken: %q", got)
	}

	w.ok(w.maintainer.Unlabel(issue, "fencepost"))
	w.quiet()
	w.ok(w.maintainer.Comment(pull.Number, "/fencepost assent"))
	if after := w.ended(issue); after.HeadSHA != pull.HeadSHA {
		t.Errorf("delivered after it was withdrawn: %+v", after)
	}
	w.wantComments(pull.Number, "done", "/fencepost assent", "label was removed", "Nothing here is waiting")
	w.wantCheck(pull.HeadSHA, "failure")
	w.wantPassing(w.repo.Pull(tests).HeadSHA)
}

func TestAssentDoesNotCoverAStatementEditedSince(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	issue := must(w.stranger.OpenIssue("Double numbers", statement))
	w.ok(w.maintainer.Label(issue, "fencepost"))
	start := w.ended(issue)
	w.wantCheck(start.HeadSHA, "action_required", "assent")

	w.ok(w.stranger.Edit(issue, "Double numbers", "Something else altogether."))
	w.ok(w.maintainer.Comment(start.Number, "/fencepost assent"))
	if pull := w.ended(issue); pull.HeadSHA != start.HeadSHA {
		t.Errorf("the branch moved: %+v", pull)
	}
	w.wantCheck(start.HeadSHA, "failure", "edited")
	w.wantPassing()
}
