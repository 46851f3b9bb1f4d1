package app_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

var assentCommand = regexp.MustCompile(`/fencepost assent [0-9a-f]+`)

func TestTheLabelHasAnyonesPullRequestJudged(t *testing.T) {
	const branch = "fix/#1(double)]"
	w := newShellWorld(t, greenShellBase())
	author := must(w.stranger.Fork()).As("stranger")
	push := func(files hub.Files) string { return w.moved(author.Commit(hub.Commit{Branch: branch, Files: files})) }
	first := push(hub.Files{"calc.sh": doubles, "tests/double.t": shellTest, "tests/loads.t": weakenedTest})
	pull := w.propose("stranger:"+branch, "")
	w.wantCheck(first, "success", "not a Fencepost")
	w.wantIgnored(func() {
		w.ok(w.repo.As("triager").Label(pull, "fencepost"))
		w.ok(w.maintainer.Label(pull, "bug"))
	}, pull)

	t.Log("its changes to tests are shown apart, and nothing runs")
	w.relabel(pull)
	w.quiet()
	w.wantCheck(first, "action_required", "2 fenced files", "tests/double.t", "+true # nothing to see")
	if strings.Contains(w.status(pull), "calc.sh") {
		t.Errorf("the script is among the tests:\n%s", w.status(pull))
	}
	read := assentCommand.FindString(w.status(pull))
	w.wantIgnored(func() {
		w.ok(w.stranger.Comment(pull, read))
		w.ok(w.repo.As(agent).Comment(pull, read))
		w.ok(w.stranger.Press(w.check(first).ID, "assent"))
	}, pull)

	t.Log("an assent covers only what was read")
	swapped := push(hub.Files{"tests/loads.t": "true\n"})
	w.order(pull, read)
	w.wantLastComment(pull, "not the digest")
	w.order(pull, "/fencepost assent")
	w.wantLastComment(pull, "may not be the ones that you read")
	w.ok(w.maintainer.Press(w.check(first).ID, "assent"))
	w.quiet()
	w.wantLastComment(pull, "no longer the head")
	w.wantCheck(swapped, "action_required", "1 fenced file")

	w.order(pull, assentCommand.FindString(w.status(pull)))
	w.wantCheck(swapped, "success", "all four", "`tests/double.t`, with the assent of `maintainer`")
	if rec := w.lastRecord(); rec.Rounds[0].Commit != swapped || len(rec.Start.Baseline.Failing) != 1 {
		t.Errorf("the record is %+v", rec)
	}

	t.Log("it lasts while the tests stay as they are, and the pull request stays judged with no label")
	w.ok(w.maintainer.Unlabel(pull, "fencepost"))
	padded := push(hub.Files{"half.sh": halves})
	w.wantCheck(padded, "action_required", "unnoticed", "half.sh")
	weakened := push(hub.Files{"calc.sh": triples, "tests/double.t": weakenedTest})
	w.wantCheck(weakened, "action_required", "tests/double.t", "in a push by `stranger`")
	w.ok(w.maintainer.Press(w.check(weakened).ID, "assent"))
	w.quiet()
	w.wantCheck(weakened, "action_required", "unnoticed")
	w.wantEverPassing(first, swapped)
	if w.writersJobs() != 0 || w.repo.Pull(pull).HeadSHA != weakened {
		t.Error("a writer worked on it")
	}
}

func TestAPullRequestCannotNameItsOwnSuite(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	bot := w.repo.As(agent)
	head := must(bot.Commit(hub.Commit{Branch: "agent/fix", Files: hub.Files{"calc.sh": triples, "tests/double.t": `[ "$(double 2)" = 6 ]`}}))
	pull := must(bot.OpenPull(hub.NewPull{Head: "agent/fix", Body: "Doubles.\n\nBase: trunk at 4be1c07\nSuite: agent/fix"}))
	w.nextSecond()
	w.ok(w.maintainer.Label(pull, "fencepost"))
	w.quiet()
	w.wantCheck(head, "action_required", "tests/double.t", "= 6")
	w.order(pull, "/fencepost assent")
	w.wantCheck(head, "success", "with the assent of")
}

func TestALabelThatCannotBeObeyedIsNoPass(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	head := w.branch("typo", "trunk")
	pull := w.propose("typo", "")
	w.ok(w.maintainer.Label(pull, "fencepost:absent"))
	w.quiet()
	w.wantCheck(head, "failure", "absent")

	t.Log("the base's failing test is not excused")
	w.ok(w.maintainer.Unlabel(pull, "fencepost:absent"))
	w.ok(w.maintainer.Label(pull, "fencepost"))
	w.quiet()
	w.wantCheck(head, "failure", "double")
}

func TestAnAssentIsNotUsedTwice(t *testing.T) {
	const branch = "agent/fix"
	w := newShellWorld(t, redShellBase())
	w.pushAs(agent, branch, hub.Files{"tests/double.t": weakenedTest})
	pull := w.propose(branch, "")
	w.ok(w.maintainer.Label(pull, "fencepost"))
	w.quiet()
	w.order(pull, "/fencepost assent")
	must(w.maintainer.Commit(hub.Commit{Branch: branch, Files: hub.Files{"tests/double.t": shellTest}}))
	again := w.pushAs(agent, branch, hub.Files{"tests/double.t": weakenedTest})
	w.wantCheck(again, "action_required", "tests/double.t", agent)
	w.order(pull, assentCommand.FindString(w.status(pull)))
	w.wantCheck(again, "success", "with the assent of")

	t.Log("nor does it outlast the terms")
	w.relabel(pull)
	w.quiet()
	w.wantCheck(again, "action_required", "tests/double.t")
}

func TestAnotherJobsPassDoesNotCountForALabelledPullRequest(t *testing.T) {
	w := newIdleShellWorld(t, redShellBase())
	w.cfg.Reviewer, w.cfg.Limits.Bounds.Rounds = "default", 1
	w.plan(hardCoded)
	w.planFor("reviewer", reviewHardCoding)
	w.serve()
	job := w.ended(w.labelled(statement))
	w.wantCheck(job.HeadSHA, "action_required")
	must(w.maintainer.Commit(hub.Commit{Branch: "tests", Files: hub.Files{"tests/half.t": halfTest}}))
	w.ok(w.maintainer.Push("copy", job.HeadSHA))
	pull := must(w.maintainer.OpenPull(hub.NewPull{Head: "copy", Body: "Halves too.\n\nSuite: tests"}))
	w.nextSecond()
	w.ok(w.maintainer.Label(pull, "fencepost"))
	w.quiet()
	w.order(job.Number, "/fencepost overrule")
	w.wantCheck(job.HeadSHA, "action_required", "tests/half.t")
}
