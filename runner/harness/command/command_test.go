package command_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/runner/harness/command"
	"github.com/fencepost/fencepost/runner/harness/harnesstest"
)

var firstTurn = harness.Turn{Round: 1, Brief: "The brief."}

func start(t *testing.T, holder config.Holder) harness.Harness {
	t.Helper()
	h, err := command.Kind.New(harness.Setup{Holder: holder, Role: harness.Writer})
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func shell(script string) config.Holder { return config.Holder{Command: []string{"sh", "-c", script}} }

var wantFault = harnesstest.WantFault

// bare is a reply less its transcript.
func bare(reply harness.Reply) harness.Reply {
	reply.Transcript = nil
	return reply
}

func TestTheProgramGetsItsPromptRoundAndMounts(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "run")
	script := "#!/bin/sh\ncat > prompt\necho \"$FENCEPOST_ROUND $1\" > round\ntouch \"$0.new\" || echo read-only >> round\n"
	if err := os.WriteFile(program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	ws := harnesstest.New(t, nil, "")
	h := start(t, config.Holder{Command: []string{program, "$HOME; a b"}, Mounts: []string{dir + "/"}})

	reply, err := h.Turn(t.Context(), ws, harness.Turn{Round: 2, Brief: "The brief.", Feedback: "The feedback."})
	if err != nil || !reflect.DeepEqual(bare(reply), harness.Reply{}) {
		t.Fatalf("got %+v, %v", reply, err)
	}
	if got := ws.Shell("cat round"); got != "2 $HOME; a b\nread-only\n" {
		t.Errorf("the program saw %q", got)
	}
	if got := ws.Shell("cat prompt"); !strings.HasPrefix(got, "The brief.\n\nThe feedback.\n\n") || !strings.Contains(got, "FENCEPOST_REPLY") {
		t.Errorf("the prompt was %q", got)
	}
}

func TestReplies(t *testing.T) {
	ws := harnesstest.New(t, nil, "")
	account := harness.Reply{Account: record.Account{Summary: "Wrote it.", Unsettled: []string{"Zero?"}}}
	for name, c := range map[string]struct {
		file string
		want harness.Reply
	}{
		"commit":        {`{"event":"commit_ready","summary":"Wrote it.","unsettled":["Zero?"],"commit_ref":"abc"}`, account},
		"from Windows":  {"\uFEFF\r\n{\r\n\"Event\": \"COMMIT_READY\",\r\n\"summary\": \"Wrote it.\", \"unsettled\": [\"Zero?\"]}\r\n", account},
		"conflict":      {`{"event":"conflict","test":"TestA","why":"Both."}`, harness.Reply{Conflict: &record.Dispute{Test: "TestA", Why: "Both."}}},
		"blank":         {" \r\n", harness.Reply{}},
		"nothing added": {`{"event":"commit_ready","summary":null}`, harness.Reply{}},
	} {
		holder := config.Holder{Command: []string{"sh", "-c", `printf %s "$0" > "$FENCEPOST_REPLY"`, c.file}}
		if got, err := start(t, holder).Turn(t.Context(), ws, firstTurn); err != nil || !reflect.DeepEqual(bare(got), c.want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	if left := ws.Shell("git status --short"); left != "" {
		t.Errorf("a reply was left in the checkout: %s", left)
	}
}

func TestAReplyDoesNotOutliveItsRound(t *testing.T) {
	ws := harnesstest.New(t, nil, "")
	h := start(t, shell(`[ "$FENCEPOST_ROUND" = 2 ] || echo '{"event":"commit_ready","summary":"First."}' > "$FENCEPOST_REPLY"`))
	for i, want := range []string{"First.", ""} {
		if got, err := h.Turn(t.Context(), ws, harness.Turn{Round: i + 1}); err != nil || got.Account.Summary != want {
			t.Errorf("round %d: %+v, %v", i+1, got, err)
		}
	}
}

func TestBadReplies(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.json")
	if err := os.WriteFile(outside, []byte(`{"event":"commit_ready","summary":"the host's file"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	ws := harnesstest.New(t, nil, "")
	for script, words := range map[string]string{
		`ln -s ` + outside:                     "not a regular file",
		`mkfifo`:                               "not a regular file",
		`mkdir`:                                "not a regular file",
		`truncate -s 2M`:                       "over 1 MiB",
		`echo done >`:                          "not one JSON object",
		`echo '[1]' >`:                         "not one JSON object",
		`echo '{"event":"commit_ready"} {}' >`: "not one JSON object",
		`echo '{"event":"done"}' >`:            "no `event`",
		`echo '{"event":"conflict"}' >`:        "no `test`",
		`echo '{"event":"commit_ready","unsettled":"x"}' >`: "`unsettled`",
	} {
		t.Run(strings.Fields(script)[0], func(t *testing.T) {
			_, err := start(t, shell(script+` "$FENCEPOST_REPLY"`)).Turn(t.Context(), ws, firstTurn)
			wantFault(t, err, words)
		})
	}
}

func TestWorkIsJudgedAfterABadExit(t *testing.T) {
	ws := harnesstest.New(t, nil, "")
	// The prompt is more than a pipe holds, and is never read.
	turn := harness.Turn{Round: 1, Brief: strings.Repeat("long ", 100_000)}
	reply, err := start(t, shell(`seq 100000; echo last words >&2; exit 127`)).Turn(t.Context(), ws, turn)
	if s := reply.Account.Summary; err != nil || !strings.Contains(s, "status 127") || !strings.HasSuffix(s, "last words") || len(s) > 4000 {
		t.Errorf("got %q, %v", s, err)
	}
}

func TestAProgramThatCannotStart(t *testing.T) {
	dir := t.TempDir()
	for name, mode := range map[string]os.FileMode{"no-interpreter": 0o700, "not-executable": 0o600} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/no/such/shell\n"), mode); err != nil {
			t.Fatal(err)
		}
	}
	ws := harnesstest.New(t, nil, "")
	for _, program := range []string{dir + "/no-interpreter", dir + "/not-executable", "no-such-program"} {
		_, err := start(t, config.Holder{Command: []string{program}, Mounts: []string{dir}}).Turn(t.Context(), ws, firstTurn)
		wantFault(t, err, "could not be started")
	}
}

// timed notes the time limit of the step that it runs.
type timed struct {
	*harnesstest.Workspace
	limit time.Duration
}

func (w *timed) RunCommand(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	w.limit = spec.Limits.Time
	return w.Workspace.RunCommand(ctx, spec)
}

func TestOnlyTheContextLimitsTime(t *testing.T) {
	ws := &timed{Workspace: harnesstest.New(t, nil, "")}
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := start(t, shell("sleep 3600")).Turn(ctx, ws, firstTurn); !errors.Is(err, context.DeadlineExceeded) || ws.limit < 24*time.Hour {
		t.Errorf("got %v under a limit of %s", err, ws.limit)
	}
}

func TestNewRefuses(t *testing.T) {
	for words, holder := range map[string]config.Holder{
		"no `command`":         {},
		"could not be started": {Command: []string{"/usr/missing"}, Mounts: []string{"/usr"}},
		"absolute":             {Command: []string{"sh"}, Mounts: []string{"agent"}},
		"does not exist":       {Command: []string{"sh"}, Mounts: []string{filepath.Join(t.TempDir(), "missing")}},
	} {
		_, err := command.Kind.New(harness.Setup{Holder: holder, Role: harness.Writer})
		wantFault(t, err, words)
	}
}
