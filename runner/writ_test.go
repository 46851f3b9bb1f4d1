package runner_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/internal/testbed"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/templates"
)

const anyShell = `{ shell: { commands: ["*"] } }`

// under gives a trial a writ: its grants, and whatever else follows them.
func (tr *trial) under(grants string, rest ...string) *trial {
	text := "writ: strict\nmandate: The sum is right.\ngrants: [" + grants + "]\n" + strings.Join(rest, "\n")
	tr.Writ = must(must(writ.Parse("strict.yaml", []byte(text))).Issue(nil))
	return tr
}

func inRounds(scripts ...string) config.Holder {
	text := "case $FENCEPOST_ROUND in\n"
	for i, script := range scripts {
		text += fmt.Sprintf("%d) %s;;\n", i+1, script)
	}
	return script(text + "esac")
}

func editTo(old, text string) model.Step {
	return model.Do(model.Tool("edit", model.Args{"path": "lib/add.sh", "old_text": old, "new_text": text}))
}

// judged returns a model that plays the writer, and the judge too.
func judged(t *testing.T, judge func(question string) model.Step, steps ...model.Step) *model.Server {
	server := must(model.Start(model.Script{Plays: []model.Play{
		{When: "The clause to judge", Respond: func(r model.Request) model.Step { return judge(r.Messages[0].String()) }},
		{Steps: steps},
	}}))
	t.Cleanup(server.Close)
	return server
}

func objectsTo(word string) func(string) model.Step {
	return func(question string) model.Step {
		return model.Do(model.Tool("answer", model.Args{"holds": !strings.Contains(question, word), "reason": "I looked for padding."}))
	}
}

// told returns all that the writer heard after the brief.
func told(server *model.Server) string {
	var text strings.Builder
	for _, request := range server.Requests() {
		if len(request.Messages) > 1 && len(request.Tools) > 1 {
			text.WriteString(request.Last().String() + "\n")
		}
	}
	return text.String()
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestTheReadGrantKeepsFilesOutOfTheCheckout(t *testing.T) {
	tr := newTrial(t, inRounds(
		`{ ls -R; git cat-file --batch-all-objects --batch; cat; } | grep -ac -e planted -e 'Prefer short' > seen.txt`,
		`mkdir private; echo mine > private/notes`,
	), testbed.Files{"private/notes": planted})
	rec := tr.under(anyShell+`, { read: { paths: ["**/*.sh"] } }`).run(t.Context(), t, fence.Failed, fence.BrokenFence, fence.BrokenFence)
	if seen := must(tr.Repo.ReadFile(t.Context(), rec.Rounds[0].Commit, "seen.txt")); string(seen) != "0\n" {
		t.Errorf("the writer saw %s lines that it may not", seen)
	}
	if kept := must(tr.Repo.ReadFile(t.Context(), rec.Rounds[0].Commit, "private/notes")); string(kept) != planted {
		t.Errorf("the file that it could not see now holds %q", kept)
	}
}

func TestBreachesGetTheirRemedies(t *testing.T) {
	const (
		onlyAdd = anyShell + `, { edit: { paths: [lib/add.sh] } }`
		stray   = `echo $FENCEPOST_ROUND > notes.txt`
		revert  = `remedies: { on_invariant_breach: { do: revert, inform: [holder, issuer], strikes: 2 } }`
	)
	solve := adding(sum)
	type outcomes = []record.Outcome
	for name, c := range map[string]struct {
		grants, rest string
		rounds       []string
		want         outcomes
		strikes      string // each round's: r for reverted, h for halted
		says         string // in the last round's comment, or the ending's
	}{
		"edit grant, no remedy": {onlyAdd, "", []string{solve + ";" + stray}, outcomes{fence.BrokenFence, fence.BrokenFence}, "h", "beyond what the writ allows"},
		"edit grant, reverted": {onlyAdd, revert, []string{adding("7"), adding("8") + ";" + stray, "grep -qF '((7))' lib/add.sh && test ! -e notes.txt && grep -q notes.txt && " + solve},
			outcomes{fence.Failed, fence.BrokenFence, fence.Done, fence.Done}, " r ", "1 of 1 clause held"},
		"the last strike":   {onlyAdd, revert, []string{stray, stray}, outcomes{fence.BrokenFence, fence.BrokenFence, fence.BrokenFence}, "rh", "Strike 2 of 2, which halted"},
		"a test, reverting": {onlyAdd, revert, []string{stray + "; rm tests/add.sh"}, outcomes{fence.BrokenFence, fence.BrokenFence}, " ", "a test was removed"},
		"untouched":         {"", `invariants: [{ layer: letter, untouched: ["*.md"] }]`, []string{"rm AGENTS.md"}, outcomes{fence.BrokenFence, fence.BrokenFence}, "h", "keeps untouched"},
		"no edits outside":  {"", `invariants: [{ layer: letter, no_edits_outside: [lib/add.sh] }]` + "\n" + revert, []string{stray, solve}, outcomes{fence.BrokenFence, fence.Done, fence.Done}, "r ", "Done"},
		"a run invariant":   {"", `invariants: [{ layer: letter, run: "test ! -e notes.txt" }]`, []string{solve + ";" + stray}, outcomes{fence.Failed, fence.Failed}, "h", "**Next:** Say in the statement"},
		"max files":         {"", `bounds: { edits: { max_files: 1 } }`, []string{solve + ";" + stray}, outcomes{fence.Failed, record.Ceiling}, "h", "2 files changed, and the writ allows 1"},
		"max lines, reverted": {"", "bounds: { edits: { max_changed_lines: 2 } }\nremedies: { on_bound_breach: { do: revert, inform: holder } }",
			[]string{solve + ";" + stray, "grep -q '3 lines changed' && " + solve}, outcomes{fence.Failed, fence.Done, fence.Done}, "r ", "Done"},
		"an obligation": {"", `obligations: [{ on: satisfaction, require: { run: "grep -q '^# Add' lib/add.sh || { echo undocumented; exit 3; }", exit: 0 } }]`,
			[]string{solve, "grep -q 'exited with 3' && sed -i '1i # Add adds.' lib/add.sh"}, outcomes{fence.Failed, fence.Done, fence.Done}, "  ", "obligation"},
		"nested satisfaction": {"", `satisfaction: { all: [{ layer: letter, run: "true" }, { any: [{ layer: letter, run: "test -e a" }, { layer: letter, run: "test ! -e b", exit: 1 }] }] }`,
			[]string{solve, "touch b"}, outcomes{fence.Failed, fence.Done, fence.Done}, "  ", "Any of these"},
		"a late invariant": {"", `invariants: [{ layer: letter, untouched: [notes.txt], checkpoint: satisfaction }]` + "\n" + revert, []string{stray, solve, solve},
			outcomes{fence.Failed, fence.BrokenFence, fence.Done, fence.Done}, " r ", "Done"},
		"a script that looks binary": {"", `bounds: { edits: { max_changed_lines: 5 } }`, []string{solve + `; { printf '#\0'; seq 9; } > x.sh`}, outcomes{fence.Failed, record.Ceiling}, "h", "11 lines changed"},
		"a linter told to look away": {"", `obligations: [{ on: satisfaction, require: { run: "true" } }]`, []string{solve + "; touch .golangci.yml"}, outcomes{fence.BrokenFence, fence.BrokenFence}, " ", "a tool that the writ may run"},
		"a check that rewrites a test": {"", `obligations: [{ on: satisfaction, require: { run: "git diff --quiet $FENCEPOST_BASE || touch tests/add.sh" } }]`, []string{solve},
			outcomes{fence.BrokenFence, fence.BrokenFence}, " ", "rewritten while a check of the writ ran"},
		"a check that always does":      {"", `obligations: [{ on: satisfaction, require: { run: "touch tests/add.sh; false", exit: 1 } }]`, []string{solve}, outcomes{fence.Done, fence.Done}, " ", "exits with 1"},
		"satisfaction replaces nothing": {"", "bounds: { iterations: 1 }\n" + `satisfaction: { all: [{ layer: letter, run: "true" }] }`, []string{adding("7")}, outcomes{fence.Failed, record.Ceiling}, " ", "test_sum"},
		"a check's script is fenced":    {"", `obligations: [{ on: satisfaction, require: { run: "sh check.txt" } }]`, []string{solve + "; echo true > check.txt"}, outcomes{fence.BrokenFence, fence.BrokenFence}, " ", "the writ runs"},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTrial(t, inRounds(c.rounds...), testbed.Files{"check.txt": "false"}).under(cmp.Or(c.grants, anyShell), c.rest)
			rec := tr.run(t.Context(), t, c.want...)
			strikes := ""
			for _, round := range rec.Rounds {
				mark := " "
				for _, strike := range round.Strikes {
					if mark = map[bool]string{true: "r", false: "h"}[strike.Reverted]; strike.InformIssuer != strings.Contains(c.rest, "issuer") {
						t.Errorf("%+v", strike)
					}
				}
				strikes += mark
			}
			if strikes != c.strikes {
				t.Errorf("the strikes are %q, want %q", strikes, c.strikes)
			}
			wantAll(t, templates.Round(rec, len(rec.Rounds), templates.Links{})+templates.Ending(rec, templates.Links{}), c.says, "Next:")
		})
	}
}

func TestTheShellGrant(t *testing.T) {
	server := scripted(t, command("git diff && touch a"), command("git diff > b"), command("git diff $(touch c)"), command("git status | cat"), editTo("0", "$(($1 + $2))"), commitReady)
	rec := newTrial(t, server.Holder(model.Messages)).under(`{ shell: { commands: ["git *", "cat"] } }`).run(t.Context(), t, fence.Done, fence.Done)
	if heard := told(server); strings.Count(heard, "Refused") != 3 || !strings.Contains(heard, "On branch") || len(rec.Rounds[0].Verdict.Changes) != 1 {
		t.Errorf("changed %+v, and heard:\n%s", rec.Rounds[0].Verdict.Changes, heard)
	}
}

func TestWritsThatCannotBeKeptAreRefusedBeforeAnyWork(t *testing.T) {
	for says, text := range map[string][]string{
		"cannot keep to the shell grant": {`{ shell: { commands: ["go *"] } }`},
		"no model is configured":         {anyShell, `satisfaction: { all: [{ layer: judgment, clause: Tidy. }] }`},
		"does not hold before any work":  {anyShell, `invariants: [{ layer: letter, run: "test -e CHANGELOG.md" }]`},
		"could change nothing":           {anyShell + `, { edit: { paths: [lib/add.sh], requires: assent } }`},
		"no such program":                {anyShell, `obligations: [{ on: satisfaction, require: { run: "no-such-linter ." } }]`},
	} {
		t.Run(says, func(t *testing.T) {
			rec := newTrial(t, script("true")).under(text[0], text[1:]...).run(t.Context(), t, record.Error)
			wantAll(t, rec.Ending.Fault.Error(), says)
		})
	}
}

func TestEachEditIsJudgedInTheBuiltInHarness(t *testing.T) {
	const invariants = `invariants: [{ layer: letter, no_edits_outside: [lib/add.sh] }, { layer: judgment, clause: Changes stay minimal., checkpoint: each_edit }]`
	steps := []model.Step{
		editTo("0", "$(($1 + $2))"),
		model.Do(model.Tool("write", model.Args{"path": "notes.txt", "content": "1"})),
		editTo("$(($1 + $2))", "$(($1 + $2)); : PADDING"),
		command("touch notes.txt"),
		model.Commit("TRUST ME"),
	}
	t.Run("revert", func(t *testing.T) {
		server := judged(t, objectsTo("PADDING"), steps...)
		tr := newTrial(t, server.Holder(model.Messages)).under(anyShell, invariants, `remedies: { on_invariant_breach: { do: revert, inform: holder, strikes: 3 } }`)
		rec := tr.run(t.Context(), t, fence.Done, fence.Done)
		wantAll(t, told(server), "Refused: notes.txt is outside", "strike 1 of 3", "I looked for padding.", "strike 2 of 3")
		if text := must(tr.Repo.ReadFile(t.Context(), rec.Ending.Delivery, "lib/add.sh")); strings.Contains(string(text), "PADDING") || len(rec.Rounds[0].Verdict.Changes) != 1 {
			t.Errorf("delivered %s in %+v", text, rec.Rounds[0].Verdict.Changes)
		}
		questions := slices.DeleteFunc(server.Requests(), func(r model.Request) bool { return len(r.Tools) > 1 })
		if len(questions) != 2 {
			t.Fatalf("the judge was asked %d times about two trees", len(questions))
		}
		wantAll(t, questions[0].Messages[0].String(), "Changes stay minimal.", "Add returns the sum.", "The sum is right.", "+add()")
	})
	t.Run("halt", func(t *testing.T) {
		server := judged(t, objectsTo("PADDING"), steps...)
		rec := newTrial(t, server.Holder(model.Chat)).under(anyShell, invariants).run(t.Context(), t, fence.Failed, fence.Failed)
		if strikes := rec.Rounds[0].Strikes; len(strikes) != 1 || strikes[0].Reverted || strikes[0].Clauses[0].Detail != "I looked for padding." {
			t.Errorf("%+v", strikes)
		}
	})
}

const judgment = `satisfaction: { all: [{ layer: judgment, clause: It addresses the cause. }] }`

func TestNoAnswerIsNoPass(t *testing.T) {
	server := judged(t, func(string) model.Step { return model.Step{Text: "Yes, it holds."} }, editTo("0", "$(($1 + $2))"), model.Commit("TRUST ME"))
	tr := newTrial(t, server.Holder(model.Messages)).under(anyShell, judgment, "bounds: { iterations: 1 }", "remedies: { on_bound_breach: { do: halt, inform: issuer } }")
	rec := tr.run(t.Context(), t, fence.Failed, record.Ceiling)
	if clause := rec.Rounds[0].Verdict.Clauses[0].Parts[0]; !clause.Unanswered || !rec.Ending.InformIssuer {
		t.Errorf("%+v, %+v", clause, rec.Ending)
	}
	for _, request := range server.Requests() {
		if len(request.Tools) == 1 && strings.Contains(request.Messages[0].String(), "TRUST ME") {
			t.Error("the judge saw the writer's account")
		}
	}
}

func TestTheJudgeSpendsFromTheCostBound(t *testing.T) {
	server := judged(t, objectsTo("PADDING"))
	tr := newTrial(t, script(adding(sum))).under(anyShell, judgment, "bounds: { cost: 0.001 }")
	tr.operator.Judge, tr.operator.Holders["judge"] = "judge", server.Holder(model.Messages)
	if ending := tr.run(t.Context(), t, fence.Failed, record.Ceiling).Ending; ending.Bound != record.CostBound || len(server.Requests()) > 0 {
		t.Errorf("%+v", ending)
	}
	tr.Writ.Bounds.Cost = 1
	if ending := tr.run(t.Context(), t, fence.Done, fence.Done).Ending; ending.Spend.Cost <= 0 {
		t.Errorf("%+v", ending)
	}
}

func TestTheHostsChecksAreOffTheWallClock(t *testing.T) {
	server := scripted(t, editTo("0", "$(($1 + $2))"), commitReady)
	tr := newTrial(t, server.Holder(model.Messages)).under(anyShell, `invariants: [{ layer: letter, run: "grep -q 0 lib/add.sh || sleep 1", checkpoint: each_edit }]`)
	var began, ended time.Time
	tr.observer.Event = func(_ context.Context, event record.Event) error {
		if event.Start != nil {
			began = time.Now()
		}
		return nil
	}
	tr.observer.Keep = func(context.Context, []byte, string) error {
		ended = time.Now()
		return nil
	}
	if counted := tr.run(t.Context(), t, fence.Done, fence.Done).Ending.Spend.WallClock; counted <= 0 || counted > ended.Sub(began)-time.Second {
		t.Errorf("%v was counted of a turn that took %v, a second of it the host's", counted, ended.Sub(began))
	}
}

func TestAGreenSuiteNeedsOtherProof(t *testing.T) {
	tr, _ := onAdder(t, inRounds("true", adding(sum)), testbed.Files{"lib/add.sh": "add() { echo $(($1 - -$2)); }\n"})
	tr.under(anyShell, `satisfaction: { all: [{ layer: letter, run: "grep -qF + lib/add.sh" }] }`).run(t.Context(), t, fence.Failed, fence.Done, fence.Done)
	tr.under(anyShell, `satisfaction: { all: [{ layer: letter, run: "true" }] }`).run(t.Context(), t, record.Error)
}
