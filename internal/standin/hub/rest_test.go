package hub_test

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"github.com/google/go-github/v62/github"
	"github.com/gregjones/httpcache"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestACacheGoesStaleUnlessItRevalidates(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	cache := httpcache.NewMemoryCacheTransport()
	cache.Transport = w.installation(nil)
	client := w.client(cache)
	tip := func(cacheControl string) string {
		request := must(client.NewRequest(http.MethodGet, "repos/acme/calc/git/ref/heads/main", nil))
		request.Header.Set("Cache-Control", cacheControl)
		var ref github.Reference
		must(client.Do(t.Context(), request, &ref))
		return ref.GetObject().GetSHA()
	}
	lastStatus := func() int { return w.hub.Requests()[len(w.hub.Requests())-1].Status }

	first := tip("")
	w.equal(tip("max-age=0"), first)
	w.equal(lastStatus(), http.StatusNotModified)

	second := must(w.maintainer.Commit(hub.Commit{}))
	w.equal(tip(""), first)
	w.equal(tip("max-age=0"), second)
	w.equal(lastStatus(), http.StatusOK)
}

func TestListsComeInPages(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{NotInstalled: true})
	issue := must(w.maintainer.OpenIssue("Add", ""))
	for range 101 {
		check(w.maintainer.Comment(issue, "Hello"))
	}
	for _, c := range []struct{ perPage, page, length, next, last int }{
		{0, 0, 30, 2, 4}, {0, 4, 11, 0, 0}, {0, 5, 0, 0, 0}, {500, 1, 100, 2, 2},
	} {
		options := &github.IssueListCommentsOptions{ListOptions: github.ListOptions{PerPage: c.perPage, Page: c.page}}
		comments, reply, err := w.as("maintainer").Issues.ListComments(t.Context(), owner, name, issue, options)
		check(err)
		w.equal([]int{len(comments), reply.NextPage, reply.LastPage}, []int{c.length, c.next, c.last})
	}
}

func TestInjectedFailures(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx, issue := t.Context(), must(w.maintainer.OpenIssue("Add", ""))
	post := func() error {
		return failure(w.app.Issues.CreateComment(ctx, owner, name, issue, &github.IssueComment{Body: new("Hello")}))
	}

	w.hub.Fail(hub.Failure{Method: http.MethodPost, Path: "/comments", Times: 2})
	got(w.app.Issues.ListComments(ctx, owner, name, issue, nil))
	w.refused(post(), 502, "")
	w.refused(post(), 502, "")
	w.equal(len(w.repo.Issue(issue).Comments), 0)
	check(post())

	stop := w.hub.Fail(hub.Failure{Path: "/comments", Status: 429, Header: map[string]string{"Retry-After": "7"}, AfterEffect: true})
	refusal, _ := errors.AsType[*github.ErrorResponse](post())
	w.equal(refusal.Response.Header.Get("Retry-After"), "7")
	w.equal(len(w.repo.Issue(issue).Comments), 2)
	stop()
	check(post())

	requests := w.hub.Requests()
	last := requests[len(requests)-1]
	w.equal([]any{last.Actor, last.Method, last.Path, last.Body, last.Status},
		[]any{"fencepost[bot]", "POST", "/repos/acme/calc/issues/1/comments", `{"body":"Hello"}` + "\n", 201})

	w.hub.Fail(hub.Failure{Path: "/info/refs"})
	clone{w, t.TempDir()}.fails("502", "ls-remote", w.maintainer.CloneURL())
}

func TestMalformedRequests(t *testing.T) {
	w := newUnvalidatedWorld(t)
	must(w.maintainer.OpenIssue("Add", ""))
	for _, c := range []struct {
		method, path, body string
		status             int
	}{
		{"POST", "/issues", `{"title":`, 400},
		{"POST", "/issues", `{"title":[]}`, 422},
		{"POST", "/issues", `{}`, 422},
		{"POST", "/issues/1/labels", `{"labels":7}`, 422},
		{"POST", "/issues/1/reactions", `{"content":"shrug"}`, 422},
		{"PATCH", "/issues/1", `{"state":"gone"}`, 422},
		{"GET", "/issues/one", "", 404},
		{"GET", "/nothing", "", 404},
	} {
		if status, _ := w.send(c.method, w.hub.APIURL()+"/repos/acme/calc"+c.path, w.maintainer.Token(), c.body); status != c.status {
			t.Errorf("%s %s %s: got %d, want %d", c.method, c.path, c.body, status, c.status)
		}
	}
}

func TestWait(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	go func() { must(w.maintainer.OpenIssue("Add", "")) }()
	check(w.hub.Wait(t.Context(), func() bool { return w.repo.Issue(1).Open }))

	never := func() bool { return false }
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	w.equal(w.hub.Wait(ctx, never), context.Canceled)
	check(w.hub.Close())
	w.contains(w.hub.Wait(t.Context(), never).Error(), "closed")
}
