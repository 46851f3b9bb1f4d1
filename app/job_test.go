package app_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/hub"
)

func (w *world) record() (rec record.Record) {
	w.Helper()
	w.ok(json.Unmarshal([]byte(must(w.repo.File(w.kept("record"), "record.json"))), &rec))
	return rec
}

func TestLabelToVerifiedPullRequest(t *testing.T) {
	files := redBase()
	delete(files, "calc_test.go")
	w := newWorld(t, hub.RepoOptions{Files: files})
	base := w.repo.Ref("trunk")
	suite := must(w.maintainer.Commit(hub.Commit{Branch: "tests/#1", Files: hub.Files{"calc_test.go": doubleTest, "notes.txt": "no test"}}))
	w.plan(`prompt=$(cat); case $prompt in *UNSEEN*) exit;; *"twice its argument"*) ;; *) exit;; esac` + "\n" + solveInRoundTwo)
	release := w.hold()
	issue := must(w.maintainer.OpenIssue("Double numbers", statement+"<!-- UNSEEN -->\r\n\r\n**suite:** `tests/#1`\r\n"))
	w.ok(w.stranger.Comment(issue, "UNSEEN"))
	w.ok(w.maintainer.Label(issue, "FencePost"))

	start := w.running(issue)
	if !start.Draft || start.Base != "trunk" || w.git("rev-parse", start.HeadSHA+"^") != base || w.git("diff", base, start.HeadSHA) != "" {
		t.Errorf("the job starts with %+v", start)
	}
	if got := w.repo.Issue(issue).Reactions; !slices.Equal(got, []string{"eyes"}) {
		t.Errorf("reactions: %v", got)
	}

	// None of this may touch the job, and an ordinary pull request does not wait for it.
	for _, d := range w.hub.Deliveries() {
		w.ok(w.hub.Redeliver(d.GUID))
	}
	w.branch("tests/#1", "trunk")
	w.branch("trunk", "")
	w.ok(w.maintainer.Label(issue, "bug"))
	w.ok(w.maintainer.Unlabel(issue, "bug"))
	ordinary := w.branch("typo", "trunk")
	w.propose("typo", "")
	w.wantCheck(ordinary, "success", "not a Fencepost")

	before := len(w.hub.Requests())
	release()
	pull := w.ended(issue)
	w.wantComments(pull.Number, "TestDouble", pull.HeadSHA[:7])
	w.wantComments(issue)
	w.wantPassing(ordinary, pull.HeadSHA)
	w.wantCheck(start.HeadSHA, "failure", pull.HeadSHA[:7])
	w.says("the body", pull.Body, fmt.Sprint("#", issue), "Multiplied by two", "Overflow")
	if pull.Draft || len(w.repo.Pulls()) != 2 {
		t.Errorf("the job ends with %+v", w.repo.Pulls())
	}
	if got := w.git("log", "--format=", "--name-only", base+".."+pull.HeadSHA); !slices.Equal(strings.Fields(got), []string{"calc.go", "calc_test.go"}) {
		t.Errorf("the branch's commits change %q, want the suite and then the script", got)
	}

	rec := w.record()
	if rec.Start.Base != base || rec.Start.Suite != suite || rec.Ending.Delivery != w.kept("round-2") || w.kept("delivery") != pull.HeadSHA ||
		rec.Rounds[0].Commit != w.kept("round-1") || rec.Rounds[1].Verdict.Tree != w.git("rev-parse", pull.HeadSHA+"^{tree}") {
		t.Errorf("the record does not match GitHub: %+v", rec)
	}
	w.says("the account", must(w.repo.File(w.kept("record"), "account.md")), "Multiplied by two")
	w.wantScopedGitTokens()

	var calls []string
	for _, r := range w.hub.Requests()[before:] {
		if strings.HasPrefix(r.Path, "/repos/") {
			if calls = append(calls, r.Method+" "+r.Path); strings.HasSuffix(r.Path, "/comments") {
				break
			}
		}
	}
	if len(calls) > 2 {
		t.Errorf("a failing round took %v", calls)
	}
}

func (w *world) wantScopedGitTokens() {
	w.Helper()
	var tokens, transfers int
	for _, r := range w.hub.Requests() {
		if strings.HasSuffix(r.Path, "/access_tokens") && strings.Contains(r.Body, fmt.Sprintf(`"repository_ids":[%d],"permissions":{"contents":`, w.repo.ID())) {
			tokens++
		}
		if strings.HasSuffix(r.Path, "/info/refs") {
			transfers++
		}
	}
	if tokens != 2 || transfers <= tokens { // one to read, and one to write
		w.Errorf("%d scoped tokens for %d transfers", tokens, transfers)
	}
}

func TestEndingsThatDeliverNothing(t *testing.T) {
	for _, c := range []struct {
		outcome    record.Outcome
		files      hub.Files
		plan       string
		conclusion string
	}{
		{fence.Unnoticed, redBase(), solve + `printf 'package calc\n\nfunc Half(n int) int {\n\treturn n / 2\n}\n' > half.go`, "action_required"},
		{record.Conflict, redBase(), `echo '{"event":"conflict","test":"TestDouble","why":"@maintainer closes #1"}' > "$FENCEPOST_REPLY"`, "action_required"},
		{record.Ceiling, nil, `echo 'double() { echo 3; }' > calc.sh`, "failure"},
		// GitHub refuses this round's commit, as the App may not write workflows.
		{fence.BrokenFence, nil, `mkdir -p .github/workflows; echo 'on: push' > .github/workflows/x.yml`, "failure"},
	} {
		t.Run(string(c.outcome), func(t *testing.T) {
			w := newIdleWorld(t, hub.RepoOptions{Files: c.files})
			w.cfg.Limits.Bounds.Rounds = 1
			w.plan(c.plan)
			w.serve()
			pull := w.ended(w.labelled(statement))
			if got := w.record().Ending.Outcome; got != c.outcome || !pull.Draft || w.git("diff", "trunk", pull.HeadSHA) != "" || len(pull.Comments) == 0 {
				t.Errorf("ended %s with %+v", got, pull)
			}
			w.wantCheck(pull.HeadSHA, c.conclusion)
			w.wantPassing()
			switch c.outcome {
			case fence.BrokenFence:
				w.wantComments(pull.Number, "GitHub refused")
			case fence.Unnoticed:
				for _, commit := range []string{pull.HeadSHA, w.kept("round-1")} {
					if notes := w.check(commit).Annotations; len(notes) != 1 || notes[0].Path != "half.go" || notes[0].StartLine != 3 || notes[0].EndLine != 5 {
						t.Errorf("annotations: %+v", notes)
					}
				}
			}
		})
	}
}

func TestEditingTheStatementBreaksTheFence(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	release := w.hold()
	issue := w.labelled(statement)
	w.running(issue)
	w.ok(w.maintainer.Edit(issue, "Double numbers", "It should triple them."))
	release()
	pull := w.ended(issue)
	w.wantCheck(pull.HeadSHA, "failure", "statement")
	w.wantPassing()
}

func TestOwnLabelOtherBaseAndNoDrafts(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{NoDrafts: true, Files: hub.Files{".github/fencepost.yml": "label: Write Code\n" + shellSettings}})
	files := redShellBase()
	files[".github/fencepost.yml"] = "label: fencepost\nfenced: [calc.sh]\n" // only the default branch's counts
	must(w.maintainer.Commit(hub.Commit{Branch: "release/1.x", Files: files}))
	issue := w.labelled(statement + "\n\n### Base\n\nrelease/1.x\n\n### Suite\n\n_No response_")
	w.quiet()
	w.wantNothingOpened()

	w.ok(w.maintainer.Label(issue, "write code"))
	pull := w.ended(issue)
	w.wantPassing(pull.HeadSHA)
	if pull.Base != "release/1.x" || pull.Draft {
		t.Errorf("got %+v", pull)
	}

	// Once it is merged there, later pull requests into that branch are ordinary.
	w.ok(w.maintainer.Push("release/1.x", pull.HeadSHA))
	next := w.branch("next", "release/1.x")
	w.propose("next", "release/1.x")
	w.wantCheck(next, "success")
}

func TestLabellingAgain(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	issue := w.labelled(statement)
	first := w.ended(issue)
	w.wantPassing(first.HeadSHA)

	t.Log("an open pull request is taken over, and goes back to draft")
	w.hold()
	w.relabel(issue)
	second := w.running(issue)
	if second.Number != first.Number || !second.Draft || strings.Contains(second.Body, "Multiplied") || w.kept("delivery") != first.HeadSHA {
		t.Errorf("the second job has %+v", second)
	}

	t.Log("a running job gives way, even when the events come late")
	send := w.hub.HoldWebhooks()
	w.nextSecond()
	w.relabel(issue)
	send()
	w.until("the third job has started", func() bool { return w.repo.Pull(first.Number).HeadSHA != second.HeadSHA })
	third := w.running(issue)
	w.wantCheck(second.HeadSHA, "failure", "cancelled")
	w.wantComments(first.Number, "done", "labelled again")

	t.Log("closing the pull request cancels, and the next job opens another")
	w.ok(w.maintainer.Close(third.Number))
	w.ended(issue)
	w.wantComments(first.Number, "done", "labelled again", "pull request was closed")
	w.relabel(issue)
	fourth := w.running(issue)
	if fourth.Number == first.Number {
		t.Error("the closed pull request was used")
	}
	w.ok(w.maintainer.Close(issue))
	w.ended(issue)
	w.wantComments(fourth.Number, "issue was closed")
	w.wantPassing(first.HeadSHA)
}

func TestRemovingTheLabelCancels(t *testing.T) {
	w := newIdleWorld(t, hub.RepoOptions{})
	w.cfg.Workers = 1
	w.serve()
	w.hold()
	issue := w.labelled(statement)
	pull := w.running(issue)

	queued := w.labelled(statement)
	w.quiet("writers")
	w.ok(w.maintainer.Unlabel(queued, "fencepost"))
	w.quiet("writers")
	w.wantComments(queued, "label was removed")

	w.ok(w.maintainer.Unlabel(issue, "fencepost"))
	w.ended(issue)
	w.wantComments(pull.Number, "label was removed")
	w.wantCheck(pull.HeadSHA, "failure", "cancelled")
	if pulls := w.repo.Pulls(); len(pulls) != 1 {
		t.Errorf("pull requests: %+v", pulls)
	}
}

func TestHiddenTestsAndPrototypesReachTheFence(t *testing.T) {
	const sketch = "double() {\n  total=0\n  for turn in first second; do\n    if [ \"$1\" -ne 0 ]; then\n      total=$((total + $1))\n    fi\n  done\n  echo \"$total\"\n}\n"
	const copyIt = `[ "$(find /prototype -type f | wc -l)" = 1 ] && cat $(find /prototype -type f) > calc.sh`
	for name, c := range map[string]struct {
		field, plan string
		want        record.Outcome
	}{
		"hidden": {"Hidden: more", hardCoded, fence.Failed},
		"branch": {"Prototype: sketch", copyIt, fence.PrototypePacked},
		"folder": {"Prototype: ./drafts/", copyIt, fence.PrototypePacked},
		"block":  {"## Prototype\n\nRoughly:\n\n```sh\n" + sketch + "```", copyIt, fence.PrototypePacked},
	} {
		t.Run(name, func(t *testing.T) {
			w := newIdleWorld(t, hub.RepoOptions{})
			w.cfg.Limits.Bounds.Rounds = 1
			w.serve()
			w.plan(c.plan)
			must(w.maintainer.Commit(hub.Commit{Branch: "more", Files: hub.Files{"tests/thrice.t": `[ "$(double 3)" = 6 ]`}}))
			must(w.maintainer.Commit(hub.Commit{Branch: "sketch", Files: hub.Files{"sketch.txt": sketch}}))
			must(w.maintainer.Commit(hub.Commit{Files: hub.Files{"drafts/double.txt": sketch, "drafts.txt": "not in the folder"}}))
			pull := w.ended(w.labelled(statement + "\n\n" + c.field))
			if got := w.record().Rounds[0].Outcome; got != c.want {
				t.Errorf("the round ended %s, want %s", got, c.want)
			}
			w.wantCheck(pull.HeadSHA, "failure")
			if shown := fmt.Sprint(pull, w.repo.AllCheckRuns(), must(w.repo.File(w.kept("record"), "record.json"))); strings.Contains(shown, "thrice") {
				t.Errorf("a hidden test is named: %s", shown)
			}
		})
	}
}
