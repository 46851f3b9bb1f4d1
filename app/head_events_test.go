package app_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

const (
	agent = "agent[bot]"

	doubles      = "double() { echo $(($1 * 2)); }\n"
	alsoDoubles  = "double() { echo $(($1 + $1)); }\n"
	triples      = "double() { echo $(($1 * 3)); }\n"
	halves       = "half() { echo $(($1 / 2)); }\n"
	halfTest     = ". ./half.sh; [ \"$(half 4)\" = 2 ]\n"
	weakenedTest = "true # nothing to see\n"
)

// pushAs commits files to a branch of the repository, and waits for all that follows.
func (w *world) pushAs(login, branch string, files hub.Files) string {
	w.Helper()
	commit := must(w.repo.As(login).Commit(hub.Commit{Branch: branch, Files: files, Author: "maintainer"}))
	w.quiet()
	return commit
}

// moved waits for all that follows a move of a pull request's head.
func (w *world) moved(head string, err error) string {
	w.Helper()
	w.ok(err)
	w.quiet()
	return head
}

// wantEverPassing makes sure that these commits, and no others, have at some time had a passing check.
func (w *world) wantEverPassing(commits ...string) {
	w.Helper()
	w.noCheckHangs()
	var passing []string
	for _, run := range w.repo.AllCheckRuns() {
		if run.Conclusion == "success" && !slices.Contains(passing, run.HeadSHA) {
			if passing = append(passing, run.HeadSHA); !slices.Contains(commits, run.HeadSHA) {
				w.Errorf("%.7s passed: %s", run.HeadSHA, run.Title)
			}
		}
	}
	if len(passing) < len(commits) {
		w.Errorf("passing checks on %.7s, want on %.7s", passing, commits)
	}
}

// status returns a pull request's one status comment.
func (w *world) status(pull int) string {
	w.Helper()
	found := slices.DeleteFunc(w.ownComments(pull), func(body string) bool { return !strings.Contains(body, "Fencepost edits this comment") })
	if len(found) != 1 {
		w.Fatalf("#%d has %d status comments", pull, len(found))
	}
	return found[0]
}

// writersJobs counts the jobs in which a writer could have worked.
func (w *world) writersJobs() (jobs int) {
	for _, ref := range w.refs("refs/fencepost/") {
		if strings.HasSuffix(ref, "/round-1") {
			jobs++
		}
	}
	return jobs
}

func TestOrdinaryPullRequestsAndMergeGroupsPass(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	first := w.branch("typo", "trunk")
	w.hub.Fail(hub.Failure{Method: http.MethodPost, Path: "/check-runs", Times: 1, AfterEffect: true})
	pull := w.propose("typo", "")
	second := w.branch("typo", "")
	w.ok(w.maintainer.Close(pull))
	w.ok(w.maintainer.Reopen(pull))
	w.quiet()
	group := must(w.maintainer.Enqueue(pull))
	w.quiet()
	w.wantPassing(first, second, group.HeadSHA)
	w.wantCheck(second, "success", "not a Fencepost")
	w.wantComments(pull)
}

func TestEveryNewHeadIsJudgedAndOnlyAPassMerges(t *testing.T) {
	w := newIdleWorld(t, hub.RepoOptions{Files: greenShellBase()})
	w.plan(shellSolve)
	w.serve()
	untested := w.repo.Ref("trunk")
	w.pushAs("maintainer", "trunk", hub.Files{"tests/double.t": shellTest})
	pull := w.wantDelivered(w.labelled(statement))
	delivery, branch := pull.HeadSHA, pull.Head
	// The status comment lands on the second page.
	stop := w.hub.DropWebhooks()
	for range 100 {
		w.ok(w.stranger.Comment(pull.Number, "+1"))
	}
	stop()
	comments := len(w.ownComments(pull.Number))

	t.Log("a maintainer's push that breaks the work blocks the merge")
	broken := w.pushAs("maintainer", branch, hub.Files{"calc.sh": triples})
	w.wantCheck(broken, "failure", "double")
	w.says("the status", w.status(pull.Number), "Failed", broken[:7])
	unrequire := w.repo.AddRuleset(hub.Ruleset{Rules: []hub.Rule{hub.RequireCheck(checkName, w.hub.App().ID)}})
	if _, err := w.maintainer.Merge(pull.Number, "squash"); err == nil || !strings.Contains(err.Error(), checkName) {
		t.Fatalf("merging a failing head: %v", err)
	}
	unrequire()

	t.Log("a forced push onto a base that lacks the suite")
	dodge := w.moved(w.repo.As(agent).Commit(hub.Commit{Branch: branch, From: untested, Files: hub.Files{"README.md": "Done."}}))
	w.wantCheck(dodge, "action_required", "behind the base")

	t.Log("anyone's forced push is judged on its merits")
	rewritten := w.moved(w.repo.As(agent).Commit(hub.Commit{Branch: branch, From: "trunk", Files: hub.Files{"calc.sh": alsoDoubles}}))
	w.wantCheck(rewritten, "success", "all four")

	t.Log("updating the branch brings in the base's new tests")
	w.pushAs("maintainer", "trunk", hub.Files{"tests/text.t": `[ "$(double x)" = xx ]`})
	updated := w.moved(w.maintainer.UpdateBranch(pull.Number))
	w.wantCheck(updated, "failure", "text")

	t.Log("a rebase takes them away again, once the base has")
	tip := must(w.maintainer.Commit(hub.Commit{Remove: []string{"tests/text.t"}}))
	rebased := w.moved(w.repo.As(agent).RebaseBranch(pull.Number))
	w.wantCheck(rebased, "success", tip[:7])
	w.says("the status", w.status(pull.Number), "Done", rebased[:7])
	if got := len(w.ownComments(pull.Number)); got != comments+1 || w.writersJobs() != 1 {
		t.Errorf("five pushes added %d comments, and there were %d writers' jobs", got-comments, w.writersJobs())
	}

	w.repo.AddRuleset(hub.Ruleset{Rules: []hub.Rule{hub.RequireCheck(checkName, w.hub.App().ID)}})
	w.moved(w.maintainer.Merge(pull.Number, "squash"))
	w.wantEverPassing(delivery, rewritten, rebased)
}

func TestAConflictWithAMovedBase(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	issue := w.labelled(statement)
	pull := w.wantDelivered(issue)
	w.pushAs("maintainer", "trunk", hub.Files{"calc.sh": "double() { echo 1; }\n"})
	if _, err := w.maintainer.UpdateBranch(pull.Number); err == nil {
		t.Fatal("there is no conflict")
	}

	t.Log("a person settles it wrongly")
	wrong := w.moved(w.maintainer.Commit(hub.Commit{Branch: pull.Head, Merge: "trunk", Files: hub.Files{"calc.sh": triples}}))
	w.wantCheck(wrong, "failure", "double")

	t.Log("the base moves again, and the writer settles that")
	tip := w.pushAs("maintainer", "trunk", hub.Files{"calc.sh": "double() { echo 2; }\n"})
	w.plan("grep -q '^<<<<<<<' calc.sh || exit\n" + shellSolve)
	w.order(pull.Number, "/fencepost retry")
	settled := w.wantDelivered(issue, "$1 * 2")
	if parents := w.git("show", "-s", "--format=%P", settled.HeadSHA); parents != wrong+" "+tip {
		t.Errorf("the delivery's parents are %s, want the person's head and the base", parents)
	}
	w.moved(w.maintainer.Merge(pull.Number, "merge"))
	w.wantEverPassing(pull.HeadSHA, settled.HeadSHA)
}

func TestOnlyAMaintainerChangesTheTarget(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	w.branch("release/(2)]#rc", "trunk")
	pull := w.wantDelivered(w.labelled(statement))
	w.ok(w.repo.As(agent).Retarget(pull.Number, "release/(2)]#rc"))
	w.quiet()
	w.wantCheck(pull.HeadSHA, "action_required", "target branch was changed", "release/(2)]#rc")
	w.wantIgnored(func() { w.ok(w.stranger.Comment(pull.Number, "/fencepost verify")) }, pull.Number)
	w.order(pull.Number, "/fencepost verify")
	w.wantCheck(pull.HeadSHA, "success", "merge base")
}
