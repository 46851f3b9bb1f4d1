package builtin_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/runner/harness/builtin"
	"github.com/fencepost/fencepost/runner/harness/harnesstest"
	"github.com/fencepost/fencepost/templates/prompts"
)

var (
	firstTurn = harness.Turn{Round: 1, Brief: "Make the answer 42."}
	commit    = model.Tool("commit_ready", model.Args{"summary": "Done."})
	runSuite  = model.Tool("run_suite", nil)
)

type job struct {
	harness.Harness
	server   *model.Server
	progress []string
}

func steps(all ...model.Step) model.Script { return model.Script{Plays: []model.Play{{Steps: all}}} }

func respond(f func(model.Request) model.Step) model.Script {
	return model.Script{Plays: []model.Play{{Respond: f}}}
}

// start gives the job $5, and lets the test adjust the holder.
func start(t *testing.T, protocol model.Protocol, script model.Script, adjust ...func(*config.Holder)) *job {
	t.Helper()
	server, err := model.Start(script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	holder := server.Holder(protocol)
	for _, f := range adjust {
		f(&holder)
	}
	j := &job{server: server}
	if j.Harness, err = builtin.Kind.New(harness.Setup{Holder: holder, Role: harness.Writer, Meter: gateway.NewMeter(5), Progress: func(line string) { j.progress = append(j.progress, line) }}); err != nil {
		t.Fatal(err)
	}
	return j
}

func (j *job) turn(t *testing.T, ws harness.Workspace, turn harness.Turn) harness.Reply {
	t.Helper()
	reply, err := j.Turn(t.Context(), ws, turn)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func (j *job) lastRequest() model.Request {
	requests := j.server.Requests()
	return requests[len(requests)-1]
}

func free(holder *config.Holder) { holder.Price = &config.Price{} }

func eachProtocol(t *testing.T, test func(*testing.T, model.Protocol)) {
	for name, protocol := range map[string]model.Protocol{"messages": model.Messages, "chat": model.Chat, "responses": model.Responses} {
		t.Run(name, func(t *testing.T) { test(t, protocol) })
	}
}

var wantIn = harnesstest.WantIn

func edit(path, oldText, newText string) model.Call {
	return model.Tool("edit", model.Args{"path": path, "old_text": oldText, "new_text": newText})
}

func TestTwoRoundsInOneConversation(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		ws := harnesstest.New(t, map[string]string{"answer": "0\n", "suite.sh": "grep -qx 42 answer && echo PASS || echo FAIL"}, "")
		j := start(t, protocol, steps(
			model.Step{Thinking: "Guess.", Calls: []model.Call{edit("answer", "0", "41"), runSuite}},
			model.Do(commit, edit("answer", "41", "too late")),
			model.Step{Thinking: "One more.", Calls: []model.Call{edit("answer", "41", "42"), runSuite}},
			model.Do(model.Tool("commit_ready", model.Args{"summary": "It is 42.", "unsettled": []string{"The question."}})),
		))

		if reply := j.turn(t, ws, firstTurn); reply.Account.Summary != "Done." || ws.Shell("cat answer") != "41\n" {
			t.Fatalf("round 1: %+v", reply)
		}
		reply := j.turn(t, ws, harness.Turn{Round: 2, Brief: firstTurn.Brief, Feedback: "TestAnswer failed."})
		if reply.Conflict != nil || reply.Account.Summary != "It is 42." || !slices.Equal(reply.Account.Unsettled, []string{"The question."}) {
			t.Errorf("round 2: %+v", reply)
		}

		messages := j.lastRequest().Messages
		if messages[0].Text != firstTurn.Brief || messages[4].Text != "TestAnswer failed." {
			t.Errorf("the conversation: %+v", messages)
		}
		wantIn(t, messages[2].String(), "1\t41", "FAIL")
		wantIn(t, messages[6].String(), "1\t42", "PASS")
		if want := slices.Repeat([]string{"edit answer", "run_suite", "commit_ready"}, 2); !slices.Equal(j.progress, want) {
			t.Errorf("progress: %q", j.progress)
		}
	})
}

func TestAConflictNeedsItsReason(t *testing.T) {
	j := start(t, model.Messages, steps(
		model.Do(model.Tool("report_conflict", model.Args{"test": "TestA", "why": " "})),
		model.Do(model.Tool("report_conflict", model.Args{"test": "TestA", "why": "It wants 41."})),
	))
	reply := j.turn(t, harnesstest.New(t, nil, ""), firstTurn)
	if reply.Conflict == nil || *reply.Conflict != (record.Dispute{Test: "TestA", Why: "It wants 41."}) {
		t.Errorf("got %+v", reply)
	}
}

func TestAWriterThatGetsNowhereIsNudgedAndThenEnded(t *testing.T) {
	ws := harnesstest.New(t, map[string]string{"a": "a\n"}, "")
	read := model.Tool("read", model.Args{"path": "a"})
	for name, c := range map[string]struct {
		steps    []model.Step
		nudge    string
		requests int
	}{
		"talks":        {[]model.Step{{Text: "Shall I begin?"}}, prompts.NoCall, 4},
		"says nothing": {[]model.Step{{}}, prompts.NoCall, 4},
		"garbles":      {[]model.Step{{Status: 500, Reason: "Failed to parse input at pos 12: {credit balance"}}, prompts.Garbled, 4},
		"runs on":      {[]model.Step{{Calls: []model.Call{edit("a", "a", "b")}, Stop: model.OutOfTokens}}, prompts.TooLong, 4},
		"unknown tool": {[]model.Step{model.Do(model.Tool("bash", nil))}, "The tools are: list, search", 4},
		"broken JSON":  {[]model.Step{model.Do(model.Call{Name: "read", Arguments: `{"path": "a`})}, `Call it as read {"path": string`, 4},
		"repeats":      {[]model.Step{model.Do(read)}, prompts.Repeated, 5},
		"goes round":   {slices.Repeat([]model.Step{model.Do(edit("a", "a", "b")), model.Do(edit("a", "b", "a"))}, 20), prompts.Repeated, 7},
	} {
		t.Run(name, func(t *testing.T) {
			eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
				ws.Shell("git checkout -q a")
				j := start(t, protocol, steps(c.steps...), free)
				wantIn(t, j.turn(t, ws, firstTurn).Account.Summary, "did not call commit_ready", c.steps[0].Text)
				wantIn(t, j.lastRequest().Last().String(), c.nudge)
				if got := len(j.server.Requests()); got != c.requests {
					t.Errorf("%d requests, want %d", got, c.requests)
				}
				j.turn(t, ws, harness.Turn{Round: 2, Brief: firstTurn.Brief, Feedback: "Still failing."})
			})
		})
	}
}

func TestCheckingAgainAfterEachEditIsNoLoop(t *testing.T) {
	ws := harnesstest.New(t, map[string]string{"n": "0", "suite.sh": "echo FAIL"}, "")
	var script []model.Step
	for i := range 3 {
		script = append(script, model.Do(edit("n", fmt.Sprint(i), fmt.Sprint(i+1))), model.Do(runSuite),
			model.Do(model.Tool("read", model.Args{"path": "n"})), model.Do(model.Tool("list", nil)),
			model.Do(model.Tool("run", model.Args{"command": "git diff"})))
	}
	j := start(t, model.Chat, steps(append(script, model.Do(commit))...))
	if reply := j.turn(t, ws, firstTurn); reply.Account.Summary != "Done." || strings.Contains(fmt.Sprint(j.lastRequest().Messages), prompts.Repeated) {
		t.Errorf("got %+v", reply)
	}
}

func TestAFreeModelCannotGoOnForEver(t *testing.T) {
	n, warned := 0, false
	j := start(t, model.Chat, respond(func(r model.Request) model.Step {
		n++
		warned = warned || r.Last().Text == prompts.WrapUp
		return model.Do(model.Tool("list", model.Args{"glob": fmt.Sprint("[", n)}))
	}), free, smallContext)
	wantIn(t, j.turn(t, harnesstest.New(t, nil, ""), firstTurn).Account.Summary, "250 replies")
	if !warned {
		t.Error("the writer was not warned")
	}
}

func TestTheCostBoundEndsATurn(t *testing.T) {
	j := start(t, model.Messages, respond(func(r model.Request) model.Step {
		return model.Step{Calls: []model.Call{model.Tool("list", model.Args{"glob": fmt.Sprint(r.Replies())})}, Usage: &model.Usage{Input: 1000, Output: r.MaxTokens}}
	}))
	if _, err := j.Turn(t.Context(), harnesstest.New(t, nil, ""), firstTurn); !errors.Is(err, gateway.ErrBudgetSpent) {
		t.Errorf("got %v", err)
	}
}

type brokenSuite struct {
	*harnesstest.Workspace
	err error
}

func (w brokenSuite) RunSuite(context.Context) (string, error) { return "", w.err }

func TestOnlyTheHostsOwnFailureEndsATurn(t *testing.T) {
	ws := harnesstest.New(t, nil, "")
	j := start(t, model.Messages, steps(model.Do(runSuite), model.Do(commit)))
	j.turn(t, brokenSuite{ws, fault.New("The checkout is too large.")}, firstTurn)
	wantIn(t, j.lastRequest().Last().String(), "The checkout is too large.")

	diskFull := errors.New("no space left on the host")
	j = start(t, model.Messages, steps(model.Do(runSuite, commit)))
	if _, err := j.Turn(t.Context(), brokenSuite{ws, diskFull}, firstTurn); !errors.Is(err, diskFull) {
		t.Errorf("got %v", err)
	}
}

func TestProgressIsOnePrintableLine(t *testing.T) {
	j := start(t, model.Chat, steps(model.Do(model.Tool("run", model.Args{"command": ": \x1b[2J\n: " + strings.Repeat("x", 500)}), commit)))
	j.turn(t, harnesstest.New(t, nil, ""), firstTurn)
	if line := j.progress[0]; !strings.HasPrefix(line, "run : [2J : xxx") || len(line) > 110 {
		t.Errorf("got %q", line)
	}
}
