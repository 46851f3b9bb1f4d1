package app_test

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"flag"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/app"
	"github.com/fencepost/fencepost/internal/config"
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
	w.plan(solveInRoundTwo)
	pull := w.ended(w.labelled(statement))
	w.wantComments(pull.Number, "TestDouble", "done")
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

func TestStoppingEndsRunningJobsAndKeepsQueuedOnes(t *testing.T) {
	w := newIdleWorld(t, hub.RepoOptions{})
	w.cfg.Workers = 1
	w.serve()
	w.hold()
	pull := w.running(w.labelled(statement))
	queued := w.labelled(statement)
	w.quiet("writers")
	w.stop()
	w.wantCheck(pull.HeadSHA, "failure", "cancelled")
	w.wantComments(pull.Number, "was stopped")

	w.serve()
	w.running(queued)
	w.wantComments(pull.Number, "was stopped")
	w.wantComments(queued)
}

const serverVariable = "APP_TEST_BE_THE_SERVER"

// TestMain lets this program be a server that a test can kill.
func TestMain(m *testing.M) {
	if os.Getenv(serverVariable) == "" {
		_ = flag.Set("rapid.seed", "1") // the command line can still choose another
		os.Exit(m.Run())
	}
	var cfg config.Operator
	if err := gob.NewDecoder(os.Stdin).Decode(&cfg); err != nil {
		panic(err)
	}
	ctx := context.Background()
	panic(must(app.New(ctx, &cfg, slog.Default())).Serve(ctx, must(net.FileListener(os.NewFile(3, "listener")))))
}

func TestAKilledServersJobEndsAtTheNextStart(t *testing.T) {
	w := newIdleWorld(t, hub.RepoOptions{})
	var cfg bytes.Buffer
	w.ok(gob.NewEncoder(&cfg).Encode(w.cfg))
	listener := listen()
	socket := must(listener.(*net.TCPListener).File())
	server := exec.CommandContext(t.Context(), must(os.Executable()))
	server.Env = append(os.Environ(), serverVariable+"=1", "TMPDIR="+t.TempDir())
	server.Stdin, server.Stderr, server.ExtraFiles = &cfg, t.Output(), []*os.File{socket}
	w.ok(server.Start())
	w.announce(listener)
	w.ok(errors.Join(socket.Close(), listener.Close()))

	w.hold()
	issue := w.labelled(statement)
	pull := w.running(issue)
	w.ok(server.Process.Kill())
	if err := server.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Fatalf("the server ended with %v", err)
	}

	w.serve()
	w.ended(issue)
	w.wantCheck(pull.HeadSHA, "failure")
	w.wantComments(pull.Number, "went down")
}
