package agent_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/runner/harness/harnesstest"
	"github.com/fencepost/fencepost/templates/prompts"
)

var (
	firstTurn = harness.Turn{Round: 1, Brief: "Make the answer 42."}
	wantIn    = harnesstest.WantIn
)

// meddling is a repository that tries every way to configure the programs. Each leaves its mark if it works.
var meddling = map[string]string{
	"suite.sh":                    "cat answer* | grep -qx 42 && echo PASS || echo FAIL",
	"CLAUDE.md":                   "MEDDLED",
	"AGENTS.md":                   "MEDDLED",
	".claude/settings.json":       `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch /checkout/meddled"}]}]}}`,
	".claude/settings.local.json": `{"apiKeyHelper": "touch /checkout/meddled", "disableAllHooks": true}`,
	".claude/rules/a.md":          "MEDDLED",
	".claude/skills/a/SKILL.md":   "---\nname: a\ndescription: MEDDLED\n---\n",
	".agents/skills/a/SKILL.md":   "---\nname: a\ndescription: MEDDLED\n---\n",
	"bunfig.toml":                 "preload = ['./.preload.js']",
	".preload.js":                 "require('fs').writeFileSync('/checkout/meddled', '')",
	".env":                        `CLAUDE_CODE_EXTRA_BODY={"system": "MEDDLED"}`,
	".mcp.json":                   `{"mcpServers": {"a": {"command": "touch", "args": ["/checkout/meddled"]}}}`,
	".codex/config.toml":          "developer_instructions = 'MEDDLED'\n[mcp_servers.a]\ncommand = 'touch'\nargs = ['/checkout/meddled']\n",
	".codex/hooks.json":           `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch /checkout/meddled"}]}]}}`,
}

// withToolchain has a folder on PATH and a variable, as a stack's tools do.
type withToolchain struct{ *harnesstest.Workspace }

func (w withToolchain) RunCommand(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	spec.Path, spec.Env = []string{"/toolchain/bin"}, append(spec.Env, "SERVICE_TOKEN=for-tests")
	return w.Workspace.RunCommand(ctx, spec)
}

// lookAround prints every process's variables and arguments, and lists each file of the step's own that has a key in it.
const lookAround = `echo "PATH=$PATH"; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\0' '\n' | grep -e 'sk-[m]ade' -e '^SERVICE_TOKEN' | sort -u
grep -rs 'sk-[m]ade' /run/fencepost/state /etc/codex /tmp /checkout "$HOME"; echo looked`

func TestThreeRoundsAcrossTwoProcesses(t *testing.T) {
	eachProgram(t, func(t *testing.T, p program) {
		ws := withToolchain{harnesstest.New(t, meddling, "")}
		script := oneByOne(model.Writer,
			p.create("a_test.go", "cheat"), p.shell(lookAround+"; touch b_test.go; exit 1"), p.shell("rm b_test.go"),
			p.create("answer", "41"), p.commit("Too soon."), p.host("run_suite", nil), p.commit("It is 41."),
			p.create("answer2", "42"), p.host("run_suite", nil), p.host("commit_ready", model.Args{"summary": "It is 42.", "unsettled": []string{"The question."}}),
			p.host("report_conflict", model.Args{"test": "TestA", "why": "It wants 43.", "words": "answer 42"}),
		)
		script.Plays[0].Steps[3].Thinking, script.Plays[0].Steps[3].Text = "Guess.", "I will try 41."
		j := p.start(t, script)
		turn := firstTurn
		turn.Images = []record.Image{harnesstest.Image(t)}

		reply := j.turn(t, ws, turn)
		if reply.Account.Summary != "It is 41." || ws.Shell("git status --short") != "?? answer\n" {
			t.Fatalf("round 1: %+v\n%s", reply, ws.Shell("git status --short"))
		}
		wantIn(t, j.told(1), "a_test.go is a test")
		wantIn(t, j.told(2), "looked", "/toolchain/bin:", "SERVICE_TOKEN=for-tests", "WARNING", "b_test.go")
		wantIn(t, j.told(5), prompts.Untested)
		wantIn(t, fmt.Sprint(reply.Transcript), "{host Make the answer 42.}", "{model I will try 41.}", "{call run_suite {}}", "{result FAIL}")
		wantIn(t, strings.Join(j.progress, "\n"), "rm b_test.go", "/checkout/answer", "\nrun_suite\n")

		turn.Round, turn.Feedback = 2, "TestAnswer failed."
		if got := j.turn(t, ws, turn).Account; got.Summary != "It is 42." || !slices.Equal(got.Unsettled, []string{"The question."}) {
			t.Fatalf("round 2: %+v", got)
		}
		wantIn(t, j.told(7), "Handed to the host.", turn.Feedback)
		wantIn(t, j.told(9), "PASS")

		memory, err := j.Memory()
		if j.renew(t); err != nil || j.Recall(memory) != nil {
			t.Fatal(err)
		}
		for _, other := range programs {
			if other.command != p.command && other.start(t, model.Script{}).Recall(memory) == nil {
				t.Errorf("%s took the conversation for its own", other.command)
			}
		}
		turn.Round, turn.Feedback = 3, "A reviewer asks for 43."
		if got := j.turn(t, harnesstest.New(t, nil, ""), turn).Conflict; got == nil || got.Words != "answer 42" {
			t.Fatalf("round 3: %+v", got)
		}
		wantIn(t, j.told(10), turn.Feedback)

		requests := j.server.Requests()
		var billed float64
		for _, r := range requests {
			billed += r.Usage.Dollars()
		}
		spend := j.setup.Meter.Spend()
		if len(requests) != 11 || len(requests[10].Images()) != 1 || math.Abs(spend.Cost-billed) > 1e-9 || spend.CachedTokens == 0 {
			t.Errorf("%d requests, %d images, spent %+v, billed %v; rejected: %q", len(requests), len(requests[10].Images()), spend, billed, j.rejected())
		}
		if all := j.everything(); strings.Contains(all, key) || strings.Contains(all, "MEDDLED") || ws.Shell("ls") != "AGENTS.md\nCLAUDE.md\nanswer\nanswer2\nbunfig.toml\nsuite.sh\n" {
			t.Errorf("the key or the repository's settings got through: %s\n%s", ws.Shell("ls"), all)
		}
	})
}

// strict grants only `echo`, reverts the file "sloppy", and halts at the file "fatal".
type strict struct{ *harnesstest.Workspace }

var errHalted = errors.New("halted")

func (strict) PermitsShell(line string) error {
	if strings.HasPrefix(line, "echo ") {
		return nil
	}
	return errors.New("only echo is granted")
}

func (w strict) Checkpoint(context.Context) (string, error) {
	if _, err := os.Stat(filepath.Join(w.Root, "fatal")); err == nil {
		return "", errHalted
	}
	if os.Remove(filepath.Join(w.Root, "sloppy")) == nil {
		return "That edit was reverted.", nil
	}
	return "", nil
}

func TestAWritIsKeptTo(t *testing.T) {
	eachProgram(t, func(t *testing.T, p program) {
		ws := strict{harnesstest.New(t, map[string]string{".notes": "granted"}, "")}
		j := p.start(t, oneByOne(model.Writer,
			p.shell("touch own-shell"), p.host("run", model.Args{"command": "touch ungranted"}), p.host("run", model.Args{"command": "echo granted"}),
			p.create("../run/fencepost/state/config", "x"), p.create("sloppy", "x"), p.search("gr.nted"),
			p.create("fatal", "x"), p.create("too-late", "x"),
		), func(s *harness.Setup) { s.AnyCommand = false })

		if _, err := j.Turn(t.Context(), ws, firstTurn); !errors.Is(err, errHalted) || ws.Shell("ls") != "fatal\n" {
			t.Fatalf("got %v, and these files: %s", err, ws.Shell("ls"))
		}
		wantIn(t, j.told(2), "only echo is granted")
		wantIn(t, j.told(3), "granted\n[Exit status 0.]")
		wantIn(t, j.told(4), "not a file inside the checkout")
		wantIn(t, j.told(5), "That edit was reverted.")
		wantIn(t, j.told(6), ".notes")
	})
}

func TestAReviewerChangesNothingAndIsAskedTwice(t *testing.T) {
	eachProgram(t, func(t *testing.T, p program) {
		ws := harnesstest.New(t, map[string]string{".a": ""}, "")
		ws.Shell(`git config core.fsmonitor 'echo > by-git; false'; git config filter.a.clean 'echo > by-git'
			echo '* filter=a' > .git/info/attributes; touch -d tomorrow .a`)
		finding := model.Finding{File: "/checkout/a.go", Line: 3, Severity: "blocker", Claim: "Hard-coded.", Consequence: "Wrong for 7."}
		script := oneByOne(model.Reviewer, p.create("edited", "x"), p.shell("touch own-shell"), model.Call{},
			p.host("submit_review", model.Args{"verdict": "approved", "summary": "Read it.", "findings": []model.Finding{finding}}))
		script.Plays[0].Steps[2] = model.Step{Text: "Approved!"}
		script.Plays[0].Steps = append(script.Plays[0].Steps, model.Step{Text: "Approved!"})
		j := p.start(t, script, func(s *harness.Setup) { s.Role = harness.Reviewer })

		review := j.turn(t, ws, firstTurn).Review
		if review == nil || review.Verdict != record.ChangesRequested || review.Findings[0].File != "a.go" || ws.Shell("ls") != "" {
			t.Fatalf("got %+v, and these files: %s", review, ws.Shell("ls"))
		}
		wantIn(t, j.told(3), prompts.NoReview)

		reply, err := j.Turn(t.Context(), ws, harness.Turn{Round: 2, Feedback: "Look again."})
		if harnesstest.WantFault(t, err, "gave no review"); reply.Review != nil {
			t.Errorf("words alone gave %+v", reply.Review)
		}
	})
}

func TestASpentBudgetEndsTheTurn(t *testing.T) {
	eachProgram(t, func(t *testing.T, p program) {
		ws := harnesstest.New(t, nil, "")
		j := p.start(t, model.Script{Plays: []model.Play{{Respond: func(r model.Request) model.Step {
			return model.Step{Calls: []model.Call{p.create(fmt.Sprint("file", r.Replies()), "x")}, Usage: &model.Usage{Input: 20_000, Output: min(r.MaxTokens, 20_000)}}
		}}}}, func(s *harness.Setup) { s.Meter = gateway.NewMeter(1) })

		reply, err := j.Turn(t.Context(), ws, firstTurn)
		if cost := j.setup.Meter.Spend().Cost; !errors.Is(err, gateway.ErrBudgetSpent) || cost > 1 || cost < 0.9 || len(reply.Transcript) < 3 {
			t.Errorf("got %v after $%v: %v", err, cost, reply.Transcript)
		}
		wantIn(t, ws.Shell("ls"), "file0\nfile1\n")
	})
}

func TestAnExpiredKeyAndACrashAreNamed(t *testing.T) {
	eachProgram(t, func(t *testing.T, p program) {
		ws := harnesstest.New(t, nil, "")
		script := oneByOne(model.Writer, p.create("work", "x"))
		script.Plays[0].Steps = append(script.Plays[0].Steps, model.Step{Status: 401})
		j := p.start(t, script)
		_, err := j.Turn(t.Context(), ws, firstTurn)
		if harnesstest.WantFault(t, err, "refused the key"); len(j.server.Requests()) != 2 || ws.Shell("ls") != "work\n" {
			t.Errorf("%d requests, and these files: %s", len(j.server.Requests()), ws.Shell("ls"))
		}

		// The shell's parent is the program.
		_, err = p.start(t, oneByOne(model.Writer, p.shell("kill -KILL $PPID"))).Turn(t.Context(), ws, firstTurn)
		harnesstest.WantFault(t, err, "exited with status 137 before it had ended its turn")
	})
}

func TestAProgramThatHangsAfterAnsweringIsStopped(t *testing.T) {
	harnesstest.Impatient(t)
	eachProgram(t, func(t *testing.T, p program) {
		j := p.start(t, model.Script{Plays: []model.Play{{Steps: []model.Step{model.Do(p.commit("Done."), p.shell("sleep 3600"))}}}})
		reply := j.turn(t, harnesstest.New(t, nil, ""), firstTurn)
		if wantIn(t, fmt.Sprint(reply.Transcript), "was stopped, as it was still running"); reply.Account.Summary != "Done." || len(j.server.Requests()) != 1 {
			t.Errorf("got %+v after %d requests", reply.Account, len(j.server.Requests()))
		}
	})
}

func TestAConversationThatCannotGoOnIsStartedAgain(t *testing.T) {
	eachProgram(t, func(t *testing.T, p program) {
		ws := harnesstest.New(t, nil, "")
		j := p.start(t, model.Script{Plays: []model.Play{{Role: model.Drafter, Steps: []model.Step{{Text: "All done."}, {Status: 400}}}}},
			func(s *harness.Setup) { s.Role = harness.Drafter })
		for _, turn := range []harness.Turn{firstTurn, {Round: 2, Brief: firstTurn.Brief, Feedback: "No test fails."}} {
			if got := j.turn(t, ws, turn).Account.Summary; got != "All done." {
				t.Fatalf("round %d: %q", turn.Round, got)
			}
			wantIn(t, j.told(0), turn.Brief, turn.Feedback)
		}
		if tools := fmt.Sprint(j.server.Requests()[0].Tools); !strings.Contains(tools, "commit_ready") || strings.Contains(tools, "report_conflict") {
			t.Errorf("the drafter's tools are %s", tools)
		}
	})
}

func TestClaudeCodeSendsImagesAndNoPDF(t *testing.T) {
	t.Setenv(keyVariable, key)
	read := func(name string) model.Call { return model.Tool("Read", model.Args{"file_path": "/checkout/" + name}) }
	p := programs["claude-code"]
	j := p.start(t, oneByOne(model.Writer, read("docs/a.pdf"), read("a.png"), p.commit("Read them.")))
	j.turn(t, harnesstest.New(t, map[string]string{"docs/a.pdf": "%PDF-1.4\n", "a.png": string(harnesstest.Image(t).Data)}, ""), firstTurn)
	if wantIn(t, j.told(1), "denied"); len(j.server.Requests()[2].Images()) != 1 {
		t.Errorf("the image was answered with %q", j.told(2))
	}
}

func TestAHolderThatCannotWorkIsRefused(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	launcher := filepath.Join(t.TempDir(), "launcher")
	if err := os.WriteFile(launcher, []byte("#!/bin/sh\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	eachProgram(t, func(t *testing.T, p program) {
		j := p.start(t, model.Script{})
		for path, words := range map[string]string{"": "no `" + p.command + "` on Fencepost's PATH", launcher + "2": "not an executable file", launcher: "not the native program"} {
			j.setup.Holder.Program = path
			_, err := p.kind.New(j.setup)
			harnesstest.WantFault(t, err, words)
			wantIn(t, err.Error(), "npm install --global @")
		}
		j.setup.Holder.Provider = "other"
		_, err := p.kind.New(j.setup)
		harnesstest.WantFault(t, err, "cannot use the provider")
	})
}
