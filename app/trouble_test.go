package app_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestGitHubsFailuresRepeatNothing(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	soon := map[string]string{"Retry-After": "1"}
	for _, failure := range []hub.Failure{
		{Path: "/permission", Status: http.StatusTooManyRequests, Header: soon},
		{Path: "/access_tokens"},
		{Path: "/git/ref/", Status: http.StatusUnauthorized},
		{Path: "/git-upload-pack"},
		{Path: "/git-receive-pack", AfterEffect: true},
		{Method: http.MethodPost, Path: "/pulls", AfterEffect: true},
		{Method: http.MethodPost, Path: "/check-runs", AfterEffect: true},
		{Method: http.MethodPost, Path: "/comments", AfterEffect: true},
		{Method: http.MethodPatch, Path: "/pulls/", Status: http.StatusForbidden, Header: soon},
		{Path: "/graphql"},
	} {
		failure.Times = 1
		w.hub.Fail(failure)
	}
	w.plan(shellSolveInRoundTwo)
	pull := w.ended(w.labelled(statement))
	w.wantComments(pull.Number, "1 test did not pass", "done")
	w.wantPassing(pull.HeadSHA)
	w.says("the body", pull.Body, "Multiplied by two")
	if pull.Draft || len(w.repo.Pulls()) != 1 || len(w.repo.AllCheckRuns()) != 2 {
		t.Errorf("ended with %+v and %+v", w.repo.Pulls(), w.repo.AllCheckRuns())
	}
}

func TestFailingCommentsHoldNothingElseBack(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	mend := w.hub.Fail(hub.Failure{Method: http.MethodPost, Path: "/comments"})
	w.hub.Fail(hub.Failure{Method: http.MethodPatch, Path: "/check-runs/", Status: http.StatusUnprocessableEntity, Times: 1})
	issue := w.labelled(statement)
	w.until("the work is delivered", func() bool { return w.check(w.repo.Ref(branchOf(issue))).Conclusion == "success" })
	w.noCheckHangs()

	// Anyone can copy the mark by which the App knows its own comment.
	pull := w.repo.PullFrom(branchOf(issue))
	w.ok(w.stranger.Comment(pull.Number, "<!-- fencepost "+w.record().Job+"-round-1 -->"))
	w.hold()
	w.relabel(issue)
	w.running(issue)
	mend()
	w.until("the first job's comment is posted", func() bool { return len(w.repo.Pull(pull.Number).Comments) > 1 })
	w.wantComments(pull.Number, "done")
	if pull = w.repo.Pull(pull.Number); !pull.Draft || strings.Contains(pull.Body, "Multiplied") {
		t.Errorf("the first job wrote over the second's pull request: %+v", pull)
	}
}

func TestNothingIsSpentWithoutAPullRequest(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	w.hub.Fail(hub.Failure{Method: http.MethodPost, Path: "/pulls", Status: http.StatusForbidden, Message: "Resource not accessible by integration"})
	w.hold() // a writer that started would never end
	issue := w.labelled(statement)
	w.ended(issue)
	w.wantComments(issue, "Resource not accessible")
}
