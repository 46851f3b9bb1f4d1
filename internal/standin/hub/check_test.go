package hub_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

const checkName = "fencepost/verified"

func output(summary, text string, annotations int) *github.CheckRunOutput {
	note := &github.CheckRunAnnotation{Path: new("a.go"), StartLine: new(1), EndLine: new(1), AnnotationLevel: new("failure"), Message: new("Wrong")}
	return &github.CheckRunOutput{
		Title: new("Title"), Summary: &summary, Text: &text,
		Annotations: slices.Repeat([]*github.CheckRunAnnotation{note}, annotations),
	}
}

func TestTheLifeOfACheckRun(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx, checks := t.Context(), w.app.Checks
	w.openPull("fix/#7")
	sha := w.repo.Ref("fix/#7")
	start := github.CreateCheckRunOptions{Name: checkName, HeadSHA: sha, Status: new("in_progress"), Output: output("Working", "", 50)}

	first := got(checks.CreateCheckRun(ctx, owner, name, start))
	w.equal(first.PullRequests[0].GetNumber(), 1)
	id := first.GetID()
	got(checks.UpdateCheckRun(ctx, owner, name, id, github.UpdateCheckRunOptions{Name: checkName, Conclusion: new("failure"), Output: output("Failed", "Why", 1)}))
	got(checks.UpdateCheckRun(ctx, owner, name, id, github.UpdateCheckRunOptions{Name: checkName, Status: new("in_progress")}))
	w.equal(got(checks.GetCheckRun(ctx, owner, name, id)).GetStatus(), "completed")
	w.equal(len(got(checks.ListCheckRunAnnotations(ctx, owner, name, id, &github.ListOptions{PerPage: 100}))), 51)
	run := w.repo.Check(sha, checkName)
	w.equal([]string{run.Conclusion, run.Summary, run.Text}, []string{"failure", "Failed", "Why"})

	second := got(checks.CreateCheckRun(ctx, owner, name, start)).GetID()
	list := func(ref string, options github.ListCheckRunsOptions) (ids []int64) {
		for _, run := range got(w.as("maintainer").Checks.ListCheckRunsForRef(ctx, owner, name, ref, &options)).CheckRuns {
			ids = append(ids, run.GetID())
		}
		return ids
	}
	w.equal(list("fix/#7", github.ListCheckRunsOptions{AppID: new(w.hub.App().ID)}), []int64{second})
	w.equal(list(sha, github.ListCheckRunsOptions{Filter: new("all")}), []int64{second, id})
	w.equal(list(sha, github.ListCheckRunsOptions{CheckName: new("other")}), []int64(nil))
	w.equal(list("main", github.ListCheckRunsOptions{}), []int64(nil))
	w.equal(w.repo.Check(sha, checkName).ID, second)
}

func TestCheckRunsThatGitHubRefuses(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	create := func(client *github.Client, options github.CreateCheckRunOptions) error {
		options.Name = checkName
		return failure(client.Checks.CreateCheckRun(t.Context(), owner, name, options))
	}
	sha, longest := w.repo.Ref("main"), strings.Repeat("€", 65535/3)

	w.refused(create(w.as("maintainer"), github.CreateCheckRunOptions{HeadSHA: sha}), 403, "GitHub App")
	w.refused(create(w.app, github.CreateCheckRunOptions{HeadSHA: strings.Repeat("1", 40)}), 422, "No commit found")
	w.refused(create(w.app, github.CreateCheckRunOptions{HeadSHA: sha, Status: new("completed")}), 422, "conclusion")
	w.refused(create(w.app, github.CreateCheckRunOptions{HeadSHA: sha, Output: output(longest+".", "", 0)}), 422, "summary exceeds")
	w.refused(create(w.app, github.CreateCheckRunOptions{HeadSHA: sha, Output: output("", longest+".", 0)}), 422, "text exceeds")
	w.equal(len(w.repo.CheckRuns(sha)), 0)
	check(create(w.app, github.CreateCheckRunOptions{HeadSHA: sha, Output: output(longest, longest, 0)}))
}

func TestCheckRunsThatTheDescriptionForbidsToo(t *testing.T) {
	w := newUnvalidatedWorld(t)
	for message, options := range map[string]github.CreateCheckRunOptions{
		"No more than 50": {Output: output("", "", 51)},
		"Field:summary":   {Output: &github.CheckRunOutput{Title: new("Title")}},
		"Field:title":     {Output: &github.CheckRunOutput{Summary: new("Summary")}},
		"Field:status":    {Status: new("done")},
		"Field:actions":   {Actions: []*github.CheckRunAction{{Label: strings.Repeat("x", 21)}}},
	} {
		options.Name, options.HeadSHA = checkName, w.repo.Ref("main")
		w.refused(failure(w.app.Checks.CreateCheckRun(t.Context(), owner, name, options)), 422, message)
	}
}
