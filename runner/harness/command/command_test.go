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
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/runner/harness/command"
	"github.com/fencepost/fencepost/runner/harness/harnesstest"
)

var firstTurn = harness.Turn{Round: 1, Brief: "The brief."}

func start(t *testing.T, holder config.Holder) harness.Harness {
	t.Helper()
	return startAs(t, harness.Setup{Holder: holder, Role: harness.Writer})
}

func startAs(t *testing.T, setup harness.Setup) harness.Harness {
	t.Helper()
	h, err := command.Kind.New(setup)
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

func TestAProgramThatHangsAfterReplyingIsStopped(t *testing.T) {
	harnesstest.Impatient(t)
	h := start(t, shell(`echo '{"event":"commit_ready","summary":"Wrote it."}' > "$FENCEPOST_REPLY"; sleep 3600`))
	reply, err := h.Turn(t.Context(), harnesstest.New(t, nil, ""), firstTurn)
	if harnesstest.WantIn(t, reply.Account.Summary, "Wrote it.", "was stopped, as it was still running"); err != nil {
		t.Error(err)
	}
}

func TestOnlyPlainFilesOfTheStateReachTheNextProcess(t *testing.T) {
	ws := harnesstest.New(t, nil, "")
	holder := shell(`cd "$FENCEPOST_STATE"; { find . ! -type d; cat a/notes; } > /checkout/seen
		mkdir -p a; echo "round $FENCEPOST_ROUND" > a/notes; ln -s notes a/link; mkfifo pipe`)
	if start(t, holder).Recall([]byte(`{"begun": true}`)) == nil {
		t.Error("took the built-in harness's memory for its own")
	}
	var memory []byte
	for i, want := range []string{"", "./a/notes\nround 1\n"} {
		h := start(t, holder)
		err := h.Recall(memory)
		if err == nil {
			_, err = h.Turn(t.Context(), ws, harness.Turn{Round: i + 1})
		}
		if err == nil {
			memory, err = h.Memory()
		}
		if got := ws.Shell("cat seen"); err != nil || got != want {
			t.Fatalf("round %d saw %q, %v", i+1, got, err)
		}
	}
}

func TestOnlyAWrittenReviewApproves(t *testing.T) {
	ws := harnesstest.New(t, nil, "")
	for file, want := range map[string]record.ReviewVerdict{
		`{"event":"review","verdict":"approved"}`: record.Approved,
		`{"verdict":"approved","comments":[{"file":"a","line":1,"severity":"blocker","comment":"Hard-coded."}]}`: record.ChangesRequested,
		``: "", `{"event":"commit_ready"}`: "", `{"event":"review"}`: "", `approved`: "",
	} {
		holder := config.Holder{Command: []string{"sh", "-c", `printf %s "$0" > "$FENCEPOST_REPLY"`, file}}
		reply, err := startAs(t, harness.Setup{Holder: holder, Role: harness.Reviewer}).Turn(t.Context(), ws, firstTurn)
		if want == "" {
			wantFault(t, err, "gave no review")
		} else if err != nil || reply.Review.Verdict != want {
			t.Errorf("%s: got %+v, %v", file, reply.Review, err)
		}
	}
}

func TestAnApprovalNeedsACleanExit(t *testing.T) {
	harnesstest.Impatient(t)
	ws := harnesstest.New(t, nil, "")
	for _, then := range []string{"exit 1", "sleep 3600"} {
		holder := shell(`echo '{"event":"review","verdict":"approved"}' > "$FENCEPOST_REPLY"; ` + then)
		_, err := startAs(t, harness.Setup{Holder: holder, Role: harness.Reviewer}).Turn(t.Context(), ws, firstTurn)
		wantFault(t, err, "exits with status 0")
	}
}

// calling asks the model until it is refused, with nothing but the usual variables. It then tries the provider's own port.
const calling = `env > environment
post() {
	local address=${1#http://}; local host=${address%%/*}
	local body='{"model":"'$FENCEPOST_MODEL'","max_tokens":20000,"messages":[{"role":"user","content":"Hello."}]}'
	exec 3<>"/dev/tcp/${host/://}" || return
	printf 'POST /%s HTTP/1.0\r\nAnthropic-Version: 2023-06-01\r\nContent-Length: %d\r\n\r\n%s' "${address#*/}" ${#body} "$body" >&3
	cat <&3
}
url=$OPENAI_BASE_URL/chat/completions; [ -z "$ANTHROPIC_BASE_URL" ] || url=$ANTHROPIC_BASE_URL/v1/messages
while post "$url" | tee -a answers | grep -q '200 OK'; do :; done
(post "$0/v1/messages") > direct || echo unreachable > direct`

func TestAProgramReachesItsModelOnlyThroughTheGateway(t *testing.T) {
	const key = "sk-made-up-for-this-test"
	t.Setenv("COMMAND_TEST_KEY", key)
	for _, protocol := range []model.Protocol{model.Messages, model.Chat} {
		server, err := model.Start(model.Script{Key: key, Plays: []model.Play{{Steps: []model.Step{{Text: "Fine.", Usage: &model.Usage{Input: 10, Output: 10_000}}}}}})
		if err != nil {
			t.Fatal(err)
		}
		defer server.Close()
		ws, holder, meter := harnesstest.New(t, nil, ""), server.Holder(protocol), gateway.NewMeter(0.5)
		holder.APIKeyEnv, holder.Command = "COMMAND_TEST_KEY", []string{"bash", "-c", calling, server.URL}

		_, err = startAs(t, harness.Setup{Holder: holder, Role: harness.Writer, Meter: meter}).Turn(t.Context(), ws, firstTurn)
		if cost := meter.Spend().Cost; !errors.Is(err, gateway.ErrBudgetSpent) || cost < 0.45 || cost > 0.5 {
			t.Errorf("%s: got %v after $%v", protocol, err, cost)
		}
		seen := ws.Shell("cat answers direct environment")
		if harnesstest.WantIn(t, ws.Shell("cat direct; grep -h Fine answers; tail -1 answers"), "unreachable", "Fine.", "takes no more calls"); strings.Contains(seen, key) {
			t.Errorf("the program saw the key:\n%s", seen)
		}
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
