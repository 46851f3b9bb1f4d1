package app_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestOnlyAMaintainersTestJoinsTheBase(t *testing.T) {
	w := newShellWorld(t, greenShellBase())
	must(w.maintainer.Commit(hub.Commit{Branch: "tests", Files: hub.Files{"tests/double.t": shellTest}}))
	w.plan(shellSolve + "echo '" + strings.TrimSpace(halves) + "' > half.sh")
	issue := w.labelled(statement + "\n\nSuite: tests")
	pull := w.ended(issue)
	w.wantCheck(pull.HeadSHA, "action_required", "half.sh")
	w.plan("exit 1")

	t.Log("a bot's test waits, whoever it names as the author, and a maintainer's merge does not vouch for it")
	bots := w.pushAs(agent, pull.Head, hub.Files{"tests/half.t": halfTest})
	w.wantCheck(bots, "action_required", "tests/half.t", agent)
	w.branch("trunk", "")
	updated := w.moved(w.maintainer.UpdateBranch(pull.Number))
	w.wantCheck(updated, "action_required", "tests/half.t", agent)
	w.order(pull.Number, "/fencepost retry")
	w.wantLastComment(pull.Number, "no assent")
	if w.writersJobs() != 1 {
		t.Fatal("a job went on from a bot's test")
	}

	t.Log("a maintainer's own joins, though its webhook is lost, and the job goes on from its last tree")
	stop := w.hub.DropWebhooks()
	must(w.maintainer.Commit(hub.Commit{Branch: pull.Head, Remove: []string{"tests/half.t"}}))
	stop()
	theirs := w.pushAs("maintainer", pull.Head, hub.Files{"tests/half.t": halfTest})
	done := w.wantDelivered(issue, "$1 * 2")
	rec := w.lastRecord()
	if want := []fence.Joining{{Path: "tests/half.t", By: "maintainer"}}; !slices.Equal(rec.Start.Joined, want) || len(rec.Rounds) != 1 || !rec.Rounds[0].Carried {
		t.Errorf("the record has %+v and %d rounds", rec.Start.Joined, len(rec.Rounds))
	}
	w.git("merge-base", "--is-ancestor", theirs, done.HeadSHA)
	if got := strings.Fields(w.git("diff", "--name-only", "trunk", done.HeadSHA)); !slices.Equal(got, []string{"calc.sh", "half.sh", "tests/double.t", "tests/half.t"}) {
		t.Errorf("the pull request changes %v", got)
	}

	t.Log("a maintainer's test on delivered work is judged, and no bot takes it away again")
	failing := w.pushAs("maintainer", pull.Head, hub.Files{"tests/text.t": `[ "$(double x)" = xx ]`})
	w.wantCheck(failing, "failure", "`tests/text.t`, pushed by `maintainer`")
	w.ok(w.repo.As(agent).Push(pull.Head, done.HeadSHA))
	w.quiet()
	w.wantCheck(done.HeadSHA, "action_required", "tests/text.t", "removed")
	w.wantEverPassing(done.HeadSHA)
}

func TestADependencyThatTheWriterAskedForJoinsTheBase(t *testing.T) {
	files := redShellBase()
	files[".github/fencepost.yml"] += "fenced: [vendor]\n"
	w := newShellWorld(t, files)
	w.plan(`if [ -e vendor/times.sh ]; then echo 'double() { . vendor/times.sh; multiply $1 2; }' > calc.sh; exit; fi
echo 'Needs multiply.' > NOTES.md
echo '{"event":"conflict","dependency":"times","why":"It needs a way to multiply."}' > "$FENCEPOST_REPLY"`)
	issue := w.labelled(statement)
	pull := w.ended(issue)
	w.wantCheck(pull.HeadSHA, "action_required", "dependency")

	w.pushAs("maintainer", pull.Head, hub.Files{"vendor/times.sh": "multiply() { echo $(($1 * $2)); }\n"})
	done := w.wantDelivered(issue, "multiply")
	w.says("the first job's work", w.git("show", done.HeadSHA+":NOTES.md"), "Needs multiply")
	if joined := w.lastRecord().Start.Joined; !slices.Equal(joined, []fence.Joining{{Path: "vendor/times.sh", By: "maintainer"}}) {
		t.Errorf("the record has %+v", joined)
	}
	w.wantEverPassing(done.HeadSHA)
}

func TestAPersonsPushIsNeverOverwritten(t *testing.T) {
	// overtake pushes to the job's branch while the writer works.
	overtake := func(w *world, pusher string) (issue int, theirs string) {
		release := w.hold()
		issue = w.labelled(statement)
		theirs = must(w.repo.As(pusher).Commit(hub.Commit{Branch: w.running(issue).Head, Files: hub.Files{"README.md": "Theirs."}}))
		w.quiet("writers")
		release()
		w.quiet()
		return issue, theirs
	}

	t.Run("a maintainer's is merged with the work", func(t *testing.T) {
		w := newShellWorld(t, redShellBase())
		issue, theirs := overtake(w, "maintainer")
		pull := w.wantDelivered(issue, "$1 * 2")
		if w.git("rev-parse", pull.HeadSHA+"^") != theirs || w.git("show", pull.HeadSHA+":README.md") != "Theirs." {
			t.Errorf("the delivery is not built on the push: %s", w.git("log", "--stat", pull.HeadSHA))
		}
	})

	t.Run("anyone else's waits for a person", func(t *testing.T) {
		w := newShellWorld(t, redShellBase())
		issue, theirs := overtake(w, agent)
		pull := w.ended(issue)
		if pull.HeadSHA != theirs || !pull.Draft || w.writersJobs() != 1 {
			t.Errorf("got %+v", pull)
		}
		w.says("the comments", strings.Join(w.ownComments(pull.Number), ""), "Someone pushed")
		w.wantCheck(theirs, "failure", "double")
		w.wantEverPassing(w.kept("delivery"))

		w.hold()
		w.relabel(issue)
		w.until("another branch has a pull request", func() bool { return w.repo.PullFrom(branchOf(issue) + "-2").Open })
		if w.repo.Ref(branchOf(issue)) != theirs {
			t.Error("the next job overwrote the push")
		}
	})

	t.Run("one outside the edit grant is not undone", func(t *testing.T) {
		files := redShellBase()
		files[".github/fencepost.yml"] += "writ: narrow\n"
		files[".github/writs/narrow.yaml"] = writFile("narrow", anyCommand, `edit: {paths: [calc.sh]}`, "open_pr: {}")
		w := newShellWorld(t, files)
		issue, theirs := overtake(w, "maintainer")
		pull := w.ended(issue)
		w.order(pull.Number, "/fencepost retry")
		w.wantLastComment(pull.Number, "README.md", "would undo")
		if head := w.repo.Ref(pull.Head); head != theirs {
			t.Errorf("the branch moved to %s", head)
		}
	})
}
