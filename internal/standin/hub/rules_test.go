package hub_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestRulesBlockPushesUntilGitHubSignsTheCommit(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx, git, base := t.Context(), w.app.Git, w.repo.Ref("main")
	w.repo.AddRuleset(hub.Ruleset{Name: "Signed", Branches: []string{"~ALL"}, Rules: []hub.Rule{hub.RequireSignatures, hub.BlockForcePushes}})
	c := w.clone(w.cloneURL(w.token(nil)))
	local := c.commit("a", "1")
	c.fails("- Commits must have verified signatures.", "push", "origin", "HEAD:topic")
	c.fails("(push declined due to repository rule violations)", "push", "origin", "HEAD:refs/fencepost/1", "HEAD:main")
	w.refused(failure(git.GetCommit(ctx, owner, name, local)), 404, "")
	c.git("push", "origin", "HEAD:refs/fencepost/1")

	ref := func(sha string) *github.Reference {
		return &github.Reference{Ref: new("refs/heads/topic"), Object: &github.GitObject{SHA: &sha}}
	}
	w.refused(failure(git.CreateRef(ctx, owner, name, ref(local))), 422, "verified signatures")
	blob := got(git.CreateBlob(ctx, owner, name, &github.Blob{Content: new("MQ=="), Encoding: new("base64")}))
	w.equal(got(git.GetBlob(ctx, owner, name, blob.GetSHA())).GetContent(), "MQ==\n")
	tree := got(git.CreateTree(ctx, owner, name, base, []*github.TreeEntry{{Path: new("a"), Mode: new("100644"), Type: new("blob"), SHA: blob.SHA}}))
	w.equal(tree.GetSHA(), c.git("rev-parse", "HEAD^{tree}"))
	w.equal(len(got(git.GetTree(ctx, owner, name, tree.GetSHA(), true)).Entries), 1)
	signed := got(git.CreateCommit(ctx, owner, name, &github.Commit{Message: new("Add"), Tree: tree, Parents: []*github.Commit{{SHA: &base}}}, nil)).GetSHA()
	got(git.CreateRef(ctx, owner, name, ref(signed)))
	c.git("fetch")
	w.contains(c.git("cat-file", "commit", signed), "\ngpgsig -----BEGIN SSH SIGNATURE-----\n ")
	w.equal([]bool{w.repo.Verified(signed), w.repo.Verified(local)}, []bool{true, false})
	c.fails("Cannot force-push to this branch", "push", "--force", "origin", base+":topic")

	remove := w.repo.AddRuleset(hub.Ruleset{Branches: []string{"bots/*"}, Rules: []hub.Rule{hub.RestrictCreations}})
	c.fails("GH013: Repository rule violations found for refs/heads/bots/a.", "push", "origin", signed+":refs/heads/bots/a")
	remove()
	w.repo.AddRuleset(hub.Ruleset{Branches: []string{"bots/*"}, Rules: []hub.Rule{hub.RestrictCreations}, AppBypasses: true})
	c.git("push", "origin", signed+":refs/heads/bots/a")
}

func TestAMergeWaitsForTheRequiredCheckOfTheRightApp(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx, pulls := t.Context(), w.as("maintainer").PullRequests
	w.repo.AddRuleset(hub.Ruleset{Rules: []hub.Rule{hub.RequireCheck(checkName, w.hub.App().ID)}})
	number, fixed := w.openPull("topic"), must(w.maintainer.OpenIssue("Add", ""))
	check(w.maintainer.Edit(number, "Add", fmt.Sprint("Closes #", fixed)))
	merge := func() error {
		return failure(pulls.Merge(ctx, owner, name, number, "", &github.PullRequestOptions{MergeMethod: "squash"}))
	}
	conclude := func(conclusion string) {
		got(w.app.Checks.CreateCheckRun(ctx, owner, name, github.CreateCheckRunOptions{Name: checkName, HeadSHA: w.repo.Ref("topic"), Conclusion: &conclusion}))
	}

	w.refused(merge(), 405, `"fencepost/verified" is expected`)
	check(w.maintainer.SetStatus("topic", hub.Status{Context: checkName, State: "success"}))
	must(w.repo.As(hub.Actions).RunCheck(hub.CheckRun{Name: checkName, HeadSHA: "topic", Conclusion: "success"}))
	w.refused(merge(), 405, "not set by the expected GitHub app")
	conclude("action_required")
	w.refused(merge(), 405, "is failing")
	conclude("success")

	must(w.maintainer.Commit(hub.Commit{Files: hub.Files{"moved": "1"}}))
	_, reply, _ := pulls.UpdateBranch(ctx, owner, name, number, nil)
	w.equal(reply.StatusCode, http.StatusAccepted)
	w.equal(got(pulls.Get(ctx, owner, name, number)).GetMergeableState(), "blocked")
	w.equal(len(got(pulls.ListCommits(ctx, owner, name, number, nil))), 2)
	must(w.maintainer.Commit(hub.Commit{Files: hub.Files{"moved": "2"}}))
	head := must(w.repo.As("other[bot]").RebaseBranch(number))
	w.equal(must(w.repo.File(head, "moved"))+must(w.repo.File(head, "topic.txt")), "2one\n")
	w.equal(got(pulls.ListFiles(ctx, owner, name, number, nil))[0].GetFilename(), "topic.txt")
	w.equal(len(got(pulls.ListPullRequestsWithCommit(ctx, owner, name, head, nil))), 1)
	conclude("success")
	check(merge())
	w.equal([]bool{w.repo.Pull(number).Merged, w.repo.Issue(fixed).Open}, []bool{true, false})

	var seen []string
	for query := "per_page=2&ref=topic"; query != ""; {
		var activity []struct {
			Kind  string `json:"activity_type"`
			Actor struct{ Login string }
		}
		reply := must(w.app.Do(ctx, must(w.app.NewRequest(http.MethodGet, "repos/acme/calc/activity?"+query, nil)), &activity))
		for _, a := range activity {
			seen = append(seen, a.Kind+" by "+a.Actor.Login)
		}
		if query = ""; reply.After != "" {
			query = "per_page=2&ref=topic&after=" + reply.After
		}
	}
	w.equal(seen, []string{"force_push by other[bot]", "push by maintainer", "branch_creation by maintainer"})
}

func TestAMergeGroupLandsOnItsOwnChecks(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{SquashQueue: true})
	w.repo.Protect("main", "ci")
	number := w.openPull("topic")
	check(w.maintainer.SetStatus("topic", hub.Status{Context: "ci", State: "success"}))
	group := must(w.maintainer.Enqueue(number))
	w.contains(fmt.Sprint(w.maintainer.Land(group)), `"ci" is expected`)
	check(w.maintainer.SetStatus(group.HeadSHA, hub.Status{Context: "ci", State: "success"}))
	check(w.maintainer.Land(group))
	w.equal(w.repo.Pull(number).Merged, true)
}

func TestReviewsCommentOnTheDiffAlone(t *testing.T) {
	text := strings.Repeat("line\n", 20)
	w := newWorld(t, hub.RepoOptions{Files: hub.Files{"a": text}})
	ctx, pulls := t.Context(), w.app.PullRequests
	must(w.maintainer.Commit(hub.Commit{Branch: "topic", Files: hub.Files{"a": text + "new\n"}, Signed: true}))
	got(w.createPull("topic", "main", false))
	review := func(event, path string, line int) error {
		return failure(pulls.CreateReview(ctx, owner, name, 1, &github.PullRequestReviewRequest{
			Event: &event, Comments: []*github.DraftReviewComment{{Path: &path, Line: &line, Body: new("Why?")}},
		}))
	}
	w.refused(review("REQUEST_CHANGES", "a", 21), 422, "your own pull request")
	w.refused(review("COMMENT", "a", 17), 422, "Line could not be resolved")
	w.refused(review("COMMENT", "b", 1), 422, "Path could not be resolved")
	check(review("COMMENT", "a", 18))

	check(w.maintainer.Review(1, hub.Review{State: hub.ChangesRequested, Comments: []hub.ReviewComment{{Path: "a", Line: 21, Body: "Rename"}}}))
	event := lastEvent[*github.PullRequestReviewEvent](w).GetReview()
	w.equal(event.GetState(), "changes_requested")
	w.equal(got(pulls.ListReviewComments(ctx, owner, name, 1, event.GetID(), nil))[0].GetPosition(), 4)
	w.contains(got(pulls.ListComments(ctx, owner, name, 1, nil))[1].GetDiffHunk(), "\n line\n+new")
	w.equal([]int{len(got(pulls.ListReviews(ctx, owner, name, 1, nil))), len(w.repo.Reviews(1))}, []int{2, 2})
}

func TestButtonsAndTheRepositorysOwnCI(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx, sha := t.Context(), w.repo.Ref("main")
	own := got(w.app.Checks.CreateCheckRun(ctx, owner, name, github.CreateCheckRunOptions{
		Name: checkName, HeadSHA: sha, Conclusion: new("failure"), Actions: []*github.CheckRunAction{{Label: "Retry", Description: "Again", Identifier: "retry"}},
	})).GetID()
	w.contains(fmt.Sprint(w.maintainer.Press(own, "assent")), "no button")
	check(w.maintainer.Press(own, "retry"))
	w.equal(lastEvent[*github.CheckRunEvent](w).GetRequestedAction().Identifier, "retry")
	check(w.maintainer.Rerun(own))
	check(w.maintainer.RerunAll(sha))
	job := must(w.repo.As(hub.Actions).RunCheck(hub.CheckRun{Name: "test", HeadSHA: sha, Conclusion: "failure", Log: "FAIL\n"}))
	check(w.maintainer.SetStatus(sha, hub.Status{Context: "ci", State: "error"}))
	w.equal(w.events(0), []string{
		"check_run completed by fencepost[bot]", "check_run requested_action by maintainer", "check_run rerequested by maintainer",
		"check_suite rerequested by maintainer", "check_run completed by github-actions[bot]", "status  by maintainer",
	})
	w.equal(got(w.app.Repositories.GetCombinedStatus(ctx, owner, name, sha, nil)).GetState(), "failure")
	w.equal(len(got(w.app.Repositories.ListStatuses(ctx, owner, name, sha, nil))), 1)
	w.contains(w.download(got(w.app.Actions.GetWorkflowJobLogs(ctx, owner, name, job, 0)).String()), "Z FAIL\n")
}

func TestAnAttachedImageIsServedThroughTheRenderedBody(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	address := w.maintainer.Attach([]byte("GIF89a"))
	must(w.maintainer.OpenIssue("Look", "<!-- ![hidden]("+address+") -->\n\n![shown]("+address+")"))
	request := must(w.app.NewRequest(http.MethodGet, "repos/acme/calc/issues/1", nil))
	request.Header.Set("Accept", "application/vnd.github.full+json")
	var issue struct {
		HTML string `json:"body_html"`
	}
	must(w.app.Do(t.Context(), request, &issue))
	w.equal(strings.Contains(issue.HTML, "hidden"), false)
	w.equal(w.download(strings.Split(issue.HTML, `"`)[1]), "GIF89a")
	w.contains(w.download(address), "no web pages")
}
