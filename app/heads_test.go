package app_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestOrdinaryPullRequestsAndMergeGroupsPass(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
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
	w := newWorld(t, hub.RepoOptions{})
	w.plan(editTheTest)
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
	w.wantCheck(covered, "action_required", refused[:7])

	t.Log("through a second pull request, whose base already holds it")
	w.propose("stranger:covered", "copy")
	w.wantCheck(covered, "action_required")

	t.Log("in a merge group")
	group := must(w.maintainer.Enqueue(pull))
	w.quiet()
	w.wantCheck(group.HeadSHA, "action_required", "merge group")

	t.Log("on the second page of a list of commits")
	tip := w.bury("deep", refused)
	w.propose("deep", "")
	w.wantCheck(tip, "action_required", refused[:7])

	t.Log("while GitHub will not list the commits")
	mend := w.hub.Fail(hub.Failure{Path: "/compare/", Status: http.StatusNotFound})
	unlisted := w.branch("unlisted", refused)
	w.propose("unlisted", "")
	w.wantCheck(unlisted, "action_required", "reopen")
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

	t.Log("an unjudged head on the job's pull request, passed through an ordinary one")
	moved := w.branch(branchOf(issue), "trunk")
	w.quiet()
	w.ok(w.maintainer.Push("moved", moved))
	w.propose("moved", "")
	w.wantCheck(moved, "action_required", "not been judged")
	w.wantPassing()

	t.Log("a person's own work on top of the empty start commit is ordinary")
	own := w.branch("own", job.HeadSHA)
	w.propose("own", "")

	t.Log("and so is work on a branch with a history of its own")
	root := w.git("-c", "user.name=maintainer", "-c", "user.email=maintainer@example.invalid", "commit-tree", "-m", "Start the site", "trunk^{tree}")
	w.ok(w.maintainer.Push("site", root))
	page := w.branch("page", root)
	w.propose("page", "site")
	w.wantPassing(own, page)
}

func TestAVerdictBelongsToOneCommit(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	issue := w.labelled(statement)
	job := w.ended(issue)
	verdict := w.check(job.HeadSHA)

	w.ok(w.maintainer.Push("copy", job.HeadSHA))
	w.propose("copy", "")
	if runs := w.repo.CheckRuns(job.HeadSHA); len(runs) != 1 || runs[0].Title != verdict.Title {
		t.Errorf("the verdict was replaced: %+v", runs)
	}
	stacked := w.branch("stacked", job.HeadSHA)
	stack := w.propose("stacked", branchOf(issue))
	w.wantCheck(stacked, "action_required", fmt.Sprint("#", job.Number))

	t.Log("merge groups, also those of a queue that squashes")
	typo := w.branch("typo", "trunk")
	ordinary := w.propose("typo", "")
	trunk := w.repo.Ref("trunk")
	send := w.hub.HoldWebhooks()
	ahead, behind := must(w.maintainer.Enqueue(job.Number)), must(w.maintainer.Enqueue(ordinary))
	send()
	w.quiet()
	squashed := w.branch(fmt.Sprintf("gh-readonly-queue/trunk/pr-%d-%s", job.Number, typo), trunk)
	after := w.branch(fmt.Sprintf("gh-readonly-queue/trunk/pr-%d-%s", ordinary, squashed), squashed)
	w.announceGroup(fmt.Sprintf("refs/heads/gh-readonly-queue/trunk/pr-%d-%s", ordinary, squashed), after, squashed)
	w.ok(w.maintainer.Push("group", after))
	w.propose("group", "")
	for _, commit := range []string{ahead.HeadSHA, behind.HeadSHA, after} {
		w.wantCheck(commit, "action_required", "merge group")
	}
	w.wantPassing(job.HeadSHA, typo)

	t.Log("once the delivery is merged, what is built on it is ordinary, and the issue can be labelled again")
	w.ok(w.maintainer.Push("trunk", job.HeadSHA))
	w.ok(w.maintainer.Close(stack))
	w.propose("stacked", "")
	w.wantCheck(stacked, "success", "not a Fencepost")

	must(w.maintainer.Commit(hub.Commit{Files: hub.Files{"calc.go": stub}}))
	if !w.repo.Issue(issue).Open {
		w.ok(w.maintainer.Reopen(issue))
	}
	w.hold()
	w.relabel(issue)
	if next := w.running(issue); next.Number == job.Number {
		t.Error("the merged pull request was used")
	}
}

// announceGroup sends the last merge group's webhook again for another commit, as the stand-in's queue only merges.
func (w *world) announceGroup(ref, head, base string) {
	w.Helper()
	var payload map[string]any
	for _, d := range w.hub.Deliveries() {
		if d.Event == "merge_group" {
			w.ok(json.Unmarshal(d.Payload, &payload))
		}
	}
	maps.Copy(payload["merge_group"].(map[string]any), map[string]any{"head_ref": ref, "head_sha": head, "base_sha": base})
	body := must(json.Marshal(payload))
	mac := hmac.New(sha256.New, []byte(w.cfg.App.WebhookSecret))
	mac.Write(body)
	request := must(http.NewRequestWithContext(w.Context(), http.MethodPost, w.url+"/webhook", bytes.NewReader(body)))
	request.Header = http.Header{"X-Github-Event": {"merge_group"}, "X-Github-Delivery": {head}, "X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}}
	w.ok(must(http.DefaultClient.Do(request)).Body.Close())
	w.quiet()
}
