package app_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

var diffTooLarge = hub.Failure{Path: "/compare/", Status: http.StatusUnprocessableEntity, Message: "Server Error: Sorry, this diff is taking too long to generate."}

// bury pushes a branch that merges a commit after a hundred older ones.
func (w *world) bury(branch, commit string) string {
	w.Helper()
	var stream strings.Builder
	for n := range 102 {
		fmt.Fprintf(&stream, "commit refs/pile\ncommitter stranger <stranger@example.invalid> %d +0000\ndata 0\n", 1_000_000_000+n)
		if n == 0 {
			fmt.Fprintf(&stream, "from %s\n", w.repo.Ref("trunk"))
		}
	}
	fmt.Fprintf(&stream, "merge %s\n", commit)
	clone := w.TempDir()
	w.git("clone", "--quiet", "--mirror", w.repo.GitDir(), clone)
	load := exec.CommandContext(w.Context(), "git", "--git-dir", clone, "fast-import", "--quiet")
	load.Stdin = strings.NewReader(stream.String())
	w.ok(load.Run())
	w.git("--git-dir", clone, "push", "--quiet", w.maintainer.CloneURL(), "refs/pile:refs/heads/"+branch)
	return w.repo.Ref(branch)
}

func TestARefusedCommitCannotBeLaundered(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	w.plan("echo true > tests/double.t")
	issue := w.labelled(statement)
	job := w.ended(issue)
	refused := w.kept("round-1")
	w.wantCheck(job.HeadSHA, "failure")

	t.Log("from a stranger's fork, as it is")
	w.ok(w.maintainer.Push("copy", refused))
	fork := must(w.stranger.Fork())
	w.propose("stranger:copy", "")
	w.wantCheck(refused, "failure", fmt.Sprint("#", job.Number))

	t.Log("under another commit")
	covered := must(fork.As("stranger").Commit(hub.Commit{Branch: "covered", From: "copy", Files: hub.Files{"cover.txt": ""}}))
	pull := w.propose("stranger:covered", "")
	w.wantCheck(covered, "action_required", "tests/double.t", "broke the fence")

	t.Log("through a second pull request, whose base already holds it")
	w.propose("stranger:covered", "copy")
	w.wantCheck(covered, "action_required", "tests/double.t")

	t.Log("in a merge group")
	group := must(w.maintainer.Enqueue(pull))
	w.quiet()
	w.wantCheck(group.HeadSHA, "action_required", "merge group")

	t.Log("on the second page of a list of commits")
	tip := w.bury("deep", refused)
	w.propose("deep", "")
	w.wantCheck(tip, "failure", fmt.Sprint("#", job.Number))

	t.Log("while GitHub will not list the commits")
	mend := w.hub.Fail(diffTooLarge)
	unlisted := w.branch("unlisted", refused)
	w.propose("unlisted", "")
	w.wantCheck(unlisted, "action_required", "tests/double.t", "broke the fence")
	mend()

	t.Log("the job's own head, under another name and on reopening")
	w.ok(w.maintainer.Push("start", job.HeadSHA))
	w.propose("start", "")
	w.ok(w.maintainer.Close(job.Number))
	w.ok(w.maintainer.Reopen(job.Number))
	w.quiet()
	if runs := w.repo.CheckRuns(job.HeadSHA); len(runs) != 1 {
		t.Errorf("the verdict was replaced: %+v", runs)
	}

	t.Log("a failing head of the job's pull request, passed through an ordinary one")
	moved := w.branch(branchOf(issue), "trunk")
	w.quiet()
	w.ok(w.maintainer.Push("moved", moved))
	w.propose("moved", "")
	w.wantCheck(moved, "failure", "double")
	w.wantPassing()

	t.Log("a person's own work on top of the empty start commit is ordinary, however large")
	mend = w.hub.Fail(hub.Failure{Path: "/compare/", Status: http.StatusInternalServerError})
	own := must(w.maintainer.Commit(hub.Commit{Branch: "own", From: job.HeadSHA, Files: hub.Files{"own.txt": ""}}))
	must(w.maintainer.Commit(hub.Commit{Files: hub.Files{".github/fencepost.yml": shellSettings + "# newer than the branch's\n"}}))
	w.propose("own", "")
	mend()

	t.Log("and so is work on a branch with a history of its own")
	root := w.git("-c", "user.name=maintainer", "-c", "user.email=maintainer@example.invalid", "commit-tree", "-m", "Start the site", "trunk^{tree}")
	w.ok(w.maintainer.Push("site", root))
	page := w.branch("page", root)
	w.propose("page", "site")
	w.wantPassing(own, page)

	t.Log("an ordinary pass ends once that commit is the job's head")
	mend = w.hub.Fail(hub.Failure{Path: "/pulls/"}) // nothing else has to be asked first
	w.ok(w.repo.As(agent).Push(branchOf(issue), own))
	w.until("the pass is withdrawn", func() bool { return w.check(own).Status == "in_progress" })
	mend()
	w.quiet()
	w.wantCheck(own, "failure", "double")
}

func TestAVerdictBelongsToOneCommit(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	issue := w.labelled(statement)
	job := w.ended(issue)
	verdict := w.check(job.HeadSHA)

	w.ok(w.maintainer.Push("copy", job.HeadSHA))
	w.propose("copy", "")
	if runs := w.repo.CheckRuns(job.HeadSHA); len(runs) != 1 || runs[0].Title != verdict.Title {
		t.Errorf("the verdict was replaced: %+v", runs)
	}
	stacked := must(w.maintainer.Commit(hub.Commit{Branch: "stacked", From: job.HeadSHA, Files: hub.Files{"calc.sh": triples}}))
	stack := w.propose("stacked", job.Head)
	w.wantCheck(stacked, "failure", fmt.Sprint("#", job.Number))

	t.Log("once the delivery is merged, what is built on it is ordinary, and the issue can be labelled again")
	w.moved(w.maintainer.Merge(job.Number, "squash"))
	w.ok(w.maintainer.Close(stack))
	w.propose("stacked", "")
	w.wantCheck(stacked, "success", "not a Fencepost")

	must(w.maintainer.Commit(hub.Commit{Files: hub.Files{"calc.sh": shellStub}}))
	if !w.repo.Issue(issue).Open {
		w.ok(w.maintainer.Reopen(issue))
	}
	w.hold()
	w.relabel(issue)
	w.until("the next job has a pull request", func() bool {
		return slices.ContainsFunc(w.repo.Pulls(), func(p hub.Pull) bool { return p.Open && p.Author == w.hub.App().Login })
	})
}

func TestAMergeGroupGetsTheSuiteOfEachJudgedPullRequestInIt(t *testing.T) {
	for name, squash := range map[string]bool{"merging": false, "squashing": true} {
		t.Run(name, func(t *testing.T) {
			files := redShellBase()
			files["factor.sh"] = "factor=2\n"
			w := newIdleWorld(t, hub.RepoOptions{Files: files, SquashQueue: squash, RequiredChecks: []string{checkName}})
			w.plan(`echo 'double() { . ./factor.sh; echo $(($1 * factor)); }' > calc.sh`)
			w.serve()
			job := w.wantDelivered(w.labelled(statement))
			// By itself it is harmless, and nobody's to judge.
			clashing := must(w.maintainer.Commit(hub.Commit{Branch: "factor", Files: hub.Files{"factor.sh": "factor=3\n"}}))
			ordinary := w.propose("factor", "")

			ahead, behind := must(w.maintainer.Enqueue(job.Number)), must(w.maintainer.Enqueue(ordinary))
			w.quiet()
			w.wantCheck(ahead.HeadSHA, "success", "merge group")
			w.wantCheck(behind.HeadSHA, "failure", "double", fmt.Sprint("#", job.Number))

			w.ok(w.maintainer.Push("group", behind.HeadSHA))
			w.propose("group", "")
			w.wantCheck(behind.HeadSHA, "failure")
			if w.maintainer.Land(behind) == nil {
				t.Error("the failing group landed")
			}
			w.ok(w.maintainer.Land(ahead))
			w.quiet()
			w.wantEverPassing(job.HeadSHA, clashing, ahead.HeadSHA)
		})
	}
}
