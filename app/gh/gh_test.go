package gh_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/hubtest"
	"github.com/fencepost/fencepost/internal/testbed"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newApp(t *testing.T, h *hub.Hub, address string) *gh.App {
	t.Helper()
	dir := t.TempDir()
	testbed.Write(t, dir, testbed.Files{"key.pem": string(h.App().PrivateKey)})
	app := must(gh.New(config.App{ID: h.App().ID, PrivateKeyFile: filepath.Join(dir, "key.pem"), APIURL: address}))
	t.Cleanup(app.Close)
	return app
}

func placeOf(repo *hub.Repo) gh.Place {
	return gh.Place{Installation: repo.InstallationID(), ID: repo.ID(), Owner: repo.Owner(), Name: repo.Name()}
}

// connect reaches a new repository of h through the API at address.
func connect(t *testing.T, h *hub.Hub, address string) (*gh.Repo, *hub.Repo) {
	t.Helper()
	repo := must(h.CreateRepo(hub.RepoOptions{}))
	return newApp(t, h, address).Repo(placeOf(repo)), repo
}

func TestNothingIsSentDuringARateLimit(t *testing.T) {
	reset := fmt.Sprint(time.Now().Add(30 * time.Minute).Unix())
	for name, failure := range map[string]hub.Failure{
		"secondary": {Status: http.StatusForbidden, Header: map[string]string{"Retry-After": "600"}},
		"primary":   {Status: http.StatusForbidden, Header: map[string]string{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}},
		"in words":  {Status: http.StatusForbidden, Message: "You have exceeded a secondary rate limit."},
		"bare 429":  {Status: http.StatusTooManyRequests},
	} {
		t.Run(name, func(t *testing.T) {
			h := hubtest.New(t)
			repo, _ := connect(t, h, h.APIURL())
			failure.Path, failure.Times = "/git/ref/", 1
			h.Fail(failure)
			for range 2 {
				_, err := repo.Branch(t.Context(), "main")
				_, refused := gh.Refused(err)
				if _, limited := errors.AsType[*gh.LimitError](err); !limited || refused {
					t.Errorf("got %v", err)
				}
			}
			if requests := h.Requests(); len(requests) != 2 {
				t.Errorf("want a token and one request, got %+v", requests)
			}
		})
	}
}

func TestACommentIsFoundOnAnyPage(t *testing.T) {
	h := hubtest.New(t)
	repo, remote := connect(t, h, h.APIURL())
	issue := must(remote.As("maintainer").OpenIssue("Long", ""))
	for range 120 {
		if err := remote.As("stranger").Comment(issue, "Me too."); err != nil {
			t.Fatal(err)
		}
	}
	must(repo.Post(t.Context(), issue, gh.Comment{Key: "other", Body: "`<!-- fencepost key -->`"}, false))
	first := must(repo.Post(t.Context(), issue, gh.Comment{Key: "key", Body: "Once."}, true))
	again := must(repo.Post(t.Context(), issue, gh.Comment{Key: "key", Body: "Once."}, true))
	if comments := remote.Issue(issue).Comments; first != again || len(comments) != 122 {
		t.Errorf("posted %d and %d, %d comments in all", first, again, len(comments))
	}
}

// api answers token requests, and leaves the rest to handler. It is for what the stand-in never does.
func api(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/access_tokens") {
			_, _ = io.WriteString(w, `{"token":"ghs_x","expires_at":"2999-01-01T00:00:00Z"}`)
			return
		}
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestATokenFollowsNoRedirectToAnotherHost(t *testing.T) {
	var reached atomic.Bool
	elsewhere := api(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	repo, _ := connect(t, hubtest.New(t), api(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere, http.StatusMovedPermanently)
	}))
	if _, err := repo.Details(t.Context()); err == nil || reached.Load() {
		t.Errorf("followed the redirect: %v", err)
	}
}

func TestGraphQLAndCustomPropertiesAsOnGitHubCom(t *testing.T) {
	repo, _ := connect(t, hubtest.New(t), api(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/graphql" {
			_, _ = io.WriteString(w, `{"errors":[{"type":"FORBIDDEN","message":"Not yours."}]}`)
			return
		}
		_, _ = io.WriteString(w, `{"number":1,"head":{"sha":"abc","repo":{"id":2,"custom_properties":{"teams":["a","b"]}}}}`)
	}))
	if pull, err := repo.Pull(t.Context(), 1); err != nil || pull.Head.Repo.ID != 2 {
		t.Errorf("got %+v, %v", pull, err)
	}
	if words, refused := gh.Refused(repo.SetDraft(t.Context(), "PR_1", false)); !refused || words != "Not yours." {
		t.Errorf("got %q, %v", words, refused)
	}
}

func TestOnlyGitHubsOwnAddressesNameAnUpload(t *testing.T) {
	const id = "0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f"
	h := hubtest.New(t)
	resident := newApp(t, h, "https://api.acme.ghe.com")
	hosted, own := newApp(t, h, "https://api.github.com"), newApp(t, h, "https://git.example.com/api/v3")
	for address, want := range map[string]string{
		"https://github.com/user-attachments/assets/" + id:                                                id,
		"https://github.com/acme/calc/assets/12/" + id:                                                    id,
		"https://private-user-images.githubusercontent.com/12/34-" + id + ".png?jwt=x":                    id,
		"https://git.example.com/storage/user/12/files/" + id:                                             id,
		"https://media.git.example.com/user/12/files/" + id + "?token=x":                                  id,
		"https://user-images.githubusercontent.com/12/34-" + id + ".png":                                  id,
		"https://git.example.com/acme/calc/assets/12/" + id:                                               id,
		"https://acme.ghe.com/user-attachments/assets/" + id:                                              id,
		"https://objects-origin.eu-01.ghe.com/github-production-user-asset-6210df/12/34-" + id + ".png?x": id,
		// Each of these would show one picture, and have the model given another.
		"https://example.com/user-attachments/assets/" + id:      "",
		"https://github.com/stranger/x/raw/main/" + id + ".png":  "",
		"https://github.com/stranger/x/raw/main/assets/12/" + id: "",
	} {
		if got := hosted.AttachmentID(address) + own.AttachmentID(address) + resident.AttachmentID(address); got != want {
			t.Errorf("%s names %q, want %q", address, got, want)
		}
	}
}

func TestANewTokenIsGivenTimeToBecomeKnown(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		h := hubtest.New(t)
		repo, remote := connect(t, h, h.APIURL())
		issue := must(remote.As("maintainer").OpenIssue("Title", ""))
		h.Fail(hub.Failure{Path: "/comments", Status: status, Times: 1})
		_, err := repo.Post(t.Context(), issue, gh.Comment{Key: "key", Body: "Once."}, false)
		if requests := h.Requests(); err != nil || len(requests) != 3 || len(remote.Issue(issue).Comments) != 1 {
			t.Errorf("after a %d, want one token and one comment; got %v and %+v", status, err, requests)
		}
	}
}

func TestWhatGitReportsOfAPush(t *testing.T) {
	t.Parallel()
	const workflowTimeout = "! [remote rejected] a -> a (Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.)"
	h := hubtest.New(t)
	repo, _ := connect(t, h, h.APIURL())
	// These go in order: the first meets a new token, and the second one that has worked.
	for _, c := range []struct {
		report         string
		times, tokens  int
		fails, refused bool
	}{
		{"remote: Repository not found.", 1, 1, false, false},
		{"fatal: could not read Username", 1, 2, false, false},
		{workflowTimeout, 2, 1, false, false},
		{workflowTimeout, 3, 1, true, true},
		{"remote: fatal error in commit_refs\n! [remote rejected] a -> a (failure)", 1, 1, true, false},
		{"! [remote rejected] a -> a (push declined due to repository rule violations)", 1, 1, true, true},
	} {
		tokens, left := map[string]bool{}, c.times
		err := repo.Push(t.Context(), func(remote git.Remote) error {
			tokens[remote.Token] = true
			if left--; left >= 0 {
				return &git.Error{Command: "push", Stderr: c.report}
			}
			return nil
		})
		if _, refused := gh.Refused(err); (err != nil) != c.fails || refused != c.refused || len(tokens) != c.tokens {
			t.Errorf("%+v: %d tokens, and %v", c, len(tokens), err)
		}
	}
}
