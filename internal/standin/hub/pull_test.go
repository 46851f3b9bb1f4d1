package hub_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func (w *world) createPull(head, base string, draft bool) (*github.PullRequest, *github.Response, error) {
	return w.app.PullRequests.Create(w.Context(), owner, name, &github.NewPullRequest{Title: new("Add"), Head: &head, Base: &base, Draft: &draft})
}

func TestPullRequestsThatGitHubRefuses(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{DefaultBranch: "trunk", NoDrafts: true})
	check(w.maintainer.Push("topic", "trunk"))
	w.refused(failure(w.createPull("topic", "trunk", false)), 422, "No commits between trunk and topic")

	must(w.maintainer.Commit(hub.Commit{Branch: "topic"})) // an empty commit is enough
	w.refused(failure(w.createPull("topic", "main", false)), 422, "Field:base")
	w.refused(failure(w.createPull("missing", "trunk", false)), 422, "Field:head")
	w.refused(failure(w.createPull("stranger:topic", "trunk", false)), 422, "Field:head")
	w.refused(failure(w.createPull("topic", "trunk", true)), 422, "Draft pull requests are not supported")
	w.equal(got(w.createPull("topic", "trunk", false)).GetNumber(), 1)
	w.refused(failure(w.createPull("acme:topic", "trunk", false)), 422, "already exists for acme:topic")

	check(w.maintainer.Close(1))
	w.equal(got(w.createPull("topic", "trunk", false)).GetNumber(), 2)
	w.refused(failure(w.app.PullRequests.Edit(t.Context(), owner, name, 1, &github.PullRequest{State: new("open")})), 422, "already exists")
}

func TestAPullRequestFollowsItsBranches(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	get := func() *github.PullRequest { return got(w.app.PullRequests.Get(t.Context(), owner, name, 1)) }
	w.openPull("topic")
	oldBase, oldHead := w.repo.Ref("main"), w.repo.Ref("topic")

	base := must(w.maintainer.Commit(hub.Commit{Files: hub.Files{"other": "x"}}))
	w.equal(get().GetBase().GetSHA(), oldBase)

	head := must(w.repo.As("writer").Commit(hub.Commit{Branch: "topic", Files: hub.Files{"more": "1\n2\n"}}))
	event := lastEvent[*github.PullRequestEvent](w)
	w.equal([]string{event.GetBefore(), event.GetAfter(), w.repo.Ref("refs/pull/1/head")}, []string{oldHead, head, head})
	pull := get()
	w.equal(pull.GetBase().GetSHA(), base)
	w.equal([]int{pull.GetCommits(), pull.GetChangedFiles(), pull.GetAdditions()}, []int{2, 2, 3})

	check(w.maintainer.Close(1))
	later := must(w.maintainer.Commit(hub.Commit{Branch: "topic"}))
	w.equal(w.repo.Ref("refs/pull/1/head"), head)
	check(w.maintainer.Reopen(1))
	w.equal(w.repo.Ref("refs/pull/1/head"), later)

	check(w.maintainer.Push("main", "topic"))
	w.equal(get().GetMerged(), true)
	w.equal(w.events(0), []string{
		"pull_request opened by maintainer", "pull_request synchronize by writer",
		"pull_request closed by maintainer", "pull_request reopened by maintainer", "pull_request closed by maintainer",
	})
}

func TestAPullRequestClosesWithoutItsCommits(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	deleted, emptied := w.openPull("deleted"), w.openPull("emptied")
	check(w.maintainer.DeleteBranch("deleted"))
	check(w.maintainer.Push("emptied", "main"))
	for _, number := range []int{deleted, emptied} {
		pull := w.repo.Pull(number)
		w.equal([]any{pull.Number, pull.Open, pull.Merged}, []any{number, false, false})
	}
}

func TestListingAndEditingPullRequests(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx, odd := t.Context(), "fix/#7+(a)]%é"
	check(w.maintainer.Push("release", "main"))
	w.openPull(odd)
	check(w.maintainer.Label(w.openPull("other"), "fencepost"))
	list := func(options github.PullRequestListOptions) (heads []string) {
		for _, pull := range got(w.app.PullRequests.List(ctx, owner, name, &options)) {
			heads = append(heads, pull.GetHead().GetRef())
		}
		return heads
	}
	w.equal(list(github.PullRequestListOptions{Head: "acme:" + odd}), []string{odd})
	w.equal(list(github.PullRequestListOptions{Head: odd}), []string{"other", odd})

	got(w.app.PullRequests.Edit(ctx, owner, name, 1, &github.PullRequest{Body: new("Account"), Base: &github.PullRequestBranch{Ref: new("release")}}))
	got(w.app.PullRequests.Edit(ctx, owner, name, 2, &github.PullRequest{State: new("closed")}))
	w.equal(list(github.PullRequestListOptions{State: "all", Base: "release"}), []string{odd})
	w.equal(list(github.PullRequestListOptions{State: "closed"}), []string{"other"})
	w.equal(w.repo.PullFrom(odd).Body, "Account")
	w.equal(w.events(2), []string{
		"pull_request labeled by maintainer", "pull_request edited by fencepost[bot]",
		"pull_request edited by fencepost[bot]", "pull_request closed by fencepost[bot]",
	})
}

func TestAPullRequestFromAFork(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{Public: true})
	stranger := w.repo.As("stranger")
	fork := must(stranger.Fork()).As("stranger")
	must(fork.Commit(hub.Commit{Files: hub.Files{"a": "1"}}))
	must(stranger.OpenPull(hub.NewPull{Head: "stranger:main"}))

	c := w.clone(fork.CloneURL())
	head := c.commit("a", "2")
	c.git("push")

	w.equal(lastEvent[*github.PullRequestEvent](w).GetPullRequest().GetHead().GetRepo().GetFullName(), "stranger/calc")
	w.equal(w.repo.Pull(1).HeadSHA, head)
	w.equal(must(w.repo.File("refs/pull/1/head", "a")), "2")
	w.equal(len(w.repo.Refs()), 2)
}

func TestMergeGroupsStack(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	first, second := must(w.maintainer.Enqueue(w.openPull("one"))), must(w.maintainer.Enqueue(w.openPull("two")))
	w.equal([]string{first.BaseSHA, second.BaseSHA}, []string{w.repo.Ref("main"), first.HeadSHA})
	w.equal(second.HeadRef, "refs/heads/gh-readonly-queue/main/pr-2-"+first.HeadSHA)
	w.equal(lastEvent[*github.MergeGroupEvent](w).GetMergeGroup().GetHeadSHA(), w.repo.Ref(second.HeadRef))
	w.equal(must(w.repo.File(second.HeadSHA, "one.txt"))+must(w.repo.File(second.HeadSHA, "two.txt")), "one\none\n")
}

func TestDraftMutations(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	must(w.maintainer.Commit(hub.Commit{Branch: "topic"}))
	id := got(w.createPull("topic", "main", true)).GetNodeID()
	token := w.token(nil)
	mutate := func(token, query string, variables map[string]any) string {
		body := must(json.Marshal(map[string]any{"query": query, "variables": variables}))
		status, reply := w.send(http.MethodPost, w.hub.GraphQLURL(), token, string(body))
		w.equal(status, http.StatusOK)
		return string(must(json.Marshal(reply)))
	}
	const ready = `mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } } }`
	byID := map[string]any{"id": id}

	narrow := w.token(&github.InstallationTokenOptions{Permissions: &github.InstallationPermissions{PullRequests: new("write")}})
	w.contains(mutate(narrow, ready, byID), "FORBIDDEN")
	w.contains(mutate(w.repo.As("stranger").Token(), ready, byID), "NOT_FOUND")
	w.contains(mutate(token, ready, map[string]any{"id": "1"}), "NOT_FOUND")
	for right, wrong := range map[string]string{"isDraft": "draft", "ID!": "String!", "{ isDraft } ": "", "} } }": "} }", "pullRequestId": "id"} {
		w.contains(mutate(token, strings.Replace(ready, right, wrong, 1), byID), `{"errors":`)
	}
	w.equal(w.repo.Pull(1).Draft, true)

	w.equal(mutate(token, ready, byID), `{"data":{"markPullRequestReadyForReview":{"pullRequest":{"isDraft":false}}}}`)
	mutate(token, "mutation Draft($in:ConvertPullRequestToDraftInput!){\n convertPullRequestToDraft(input:$in){clientMutationId}}",
		map[string]any{"in": map[string]any{"pullRequestId": id}})
	mutate(token, fmt.Sprintf(`mutation { markPullRequestReadyForReview(input: {pullRequestId: %q}) { pullRequest { id, number } } }`, id), nil)
	check(w.maintainer.SetDraft(1, true))
	w.equal(w.events(1), []string{
		"pull_request ready_for_review by fencepost[bot]", "pull_request converted_to_draft by fencepost[bot]",
		"pull_request ready_for_review by fencepost[bot]", "pull_request converted_to_draft by maintainer",
	})
}
