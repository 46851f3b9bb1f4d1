package hub_test

import (
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestTheLifeOfAnIssue(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx, issues := t.Context(), w.as("maintainer").Issues

	got(issues.Create(ctx, owner, name, &github.IssueRequest{Title: new("Add"), Body: new("Old"), Labels: &[]string{"kind/bug"}}))
	got(issues.Edit(ctx, owner, name, 1, &github.IssueRequest{Body: new("New")}))
	w.equal(lastEvent[*github.IssuesEvent](w).GetChanges().GetBody().GetFrom(), "Old")

	got(issues.AddLabelsToIssue(ctx, owner, name, 1, []string{"KIND/BUG", "fencepost:fix"}))
	labeled := lastEvent[*github.IssuesEvent](w)
	w.equal(labeled.GetLabel().GetName(), "fencepost:fix")
	w.equal(labeled.GetIssue().GetBody(), "New")
	w.equal(labeled.GetInstallation().GetID(), w.repo.InstallationID())

	must(issues.RemoveLabelForIssue(ctx, owner, name, 1, "fencepost:fix"))
	_, err := issues.RemoveLabelForIssue(ctx, owner, name, 1, "fencepost:fix")
	w.refused(err, 404, "Label does not exist")
	got(issues.Edit(ctx, owner, name, 1, &github.IssueRequest{State: new("closed"), Labels: &[]string{"done"}}))
	w.equal(got(issues.Get(ctx, owner, name, 1)).GetState(), "closed")
	w.equal(got(issues.ListLabelsByIssue(ctx, owner, name, 1, nil))[0].GetName(), "done")
	check(w.maintainer.Reopen(1))

	var want []string
	for action := range strings.FieldsSeq("opened labeled edited labeled unlabeled closed unlabeled labeled reopened") {
		want = append(want, "issues "+action+" by maintainer")
	}
	w.equal(w.events(0), want)
}

func TestIssueListsHoldPullRequests(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	must(w.repo.As("stranger").OpenIssue("First", "", "fencepost"))
	check(w.maintainer.Close(must(w.maintainer.OpenIssue("Second", ""))))
	w.openPull("topic")
	list := func(options github.IssueListByRepoOptions) (numbers []int) {
		for _, issue := range got(w.app.Issues.ListByRepo(t.Context(), owner, name, &options)) {
			w.equal(issue.IsPullRequest(), issue.GetNumber() == 3)
			numbers = append(numbers, issue.GetNumber())
		}
		return numbers
	}
	w.equal(list(github.IssueListByRepoOptions{}), []int{3, 1})
	w.equal(list(github.IssueListByRepoOptions{State: "all", Direction: "asc"}), []int{1, 2, 3})
	w.equal(list(github.IssueListByRepoOptions{Labels: []string{"fencepost"}}), []int{1})
	w.equal(list(github.IssueListByRepoOptions{Creator: "maintainer"}), []int{3})
	check(w.maintainer.Edit(1, "First", "More"))
	w.equal(list(github.IssueListByRepoOptions{Sort: "updated"}), []int{1, 3})
}

func TestCommentsAndReactions(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx, pull := t.Context(), w.openPull("topic")

	id := got(w.app.Issues.CreateComment(ctx, owner, name, pull, &github.IssueComment{Body: new("Round 1")})).GetID()
	event := lastEvent[*github.IssueCommentEvent](w)
	w.equal(event.GetSender().GetType(), "Bot")
	w.equal(event.GetIssue().IsPullRequest(), true)
	got(w.app.Issues.EditComment(ctx, owner, name, id, &github.IssueComment{Body: new("Round 2")}))
	w.equal(got(w.app.Issues.GetComment(ctx, owner, name, id)).GetBody(), "Round 2")

	for _, status := range []int{201, 200} {
		_, reply, err := w.app.Reactions.CreateIssueCommentReaction(ctx, owner, name, id, "eyes")
		check(err)
		w.equal(reply.StatusCode, status)
	}
	got(w.app.Reactions.CreateIssueReaction(ctx, owner, name, pull, "rocket"))

	w.equal(w.repo.Pull(pull).Comments, []hub.Comment{{ID: id, Author: "fencepost[bot]", Body: "Round 2", Reactions: []string{"eyes"}}})
	w.equal(w.repo.Pull(pull).Reactions, []string{"rocket"})
	w.equal(w.events(1), []string{"issue_comment created by fencepost[bot]", "issue_comment edited by fencepost[bot]"})
}

func TestTextIsLimitedInCharacters(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx, longest := t.Context(), strings.Repeat("é", 65536)
	comment := func(body string) error {
		return failure(w.app.Issues.CreateComment(ctx, owner, name, 1, &github.IssueComment{Body: &body}))
	}
	got(w.app.Issues.Create(ctx, owner, name, &github.IssueRequest{Title: new("Add"), Body: &longest}))
	check(comment(longest))
	w.refused(comment(longest+"."), 422, "too long")
	w.refused(comment(" "), 422, "blank")
	w.refused(failure(w.app.Issues.Edit(ctx, owner, name, 1, &github.IssueRequest{Body: new(longest + ".")})), 422, "too long")
	w.refused(failure(w.app.Issues.Edit(ctx, owner, name, 1, &github.IssueRequest{Title: new(strings.Repeat("x", 257))})), 422, "too long")
}

func TestADeletedAuthor(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx, stranger := t.Context(), w.repo.As("stranger")
	issue := must(stranger.OpenIssue("Add", ""))
	check(stranger.Comment(issue, "Please"))
	must(stranger.Commit(hub.Commit{Branch: "topic"}))
	pull := must(stranger.OpenPull(hub.NewPull{Head: "topic"}))
	w.hub.DeleteUser("stranger")

	check(w.maintainer.Comment(issue, "Yes"))
	check(w.maintainer.Label(issue, "fencepost"))
	w.equal(lastEvent[*github.IssuesEvent](w).GetIssue().User == nil, true)
	w.equal(got(w.app.Issues.ListComments(ctx, owner, name, issue, nil))[0].User == nil, true)
	w.equal(got(w.app.PullRequests.Get(ctx, owner, name, pull)).GetUser().GetLogin(), "ghost")
	w.refused(failure(w.app.Repositories.GetPermissionLevel(ctx, owner, name, "stranger")), 404, "")
}
