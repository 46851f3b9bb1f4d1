package pages_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/pages"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/hubtest"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/internal/testbed"
	"github.com/fencepost/fencepost/templates"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is two machines that take requests in turn, on one database, and a stand-in for GitHub with one private repository.
type site struct {
	testing.TB
	hub     *hub.Hub
	repo    *hub.Repo
	db      *store.Store
	options pages.Options
	file    string // the database's
	url     string
	jobs    int
}

func newSite(t testing.TB, recheck time.Duration) *site {
	s := &site{TB: t, hub: hubtest.New(t), file: filepath.Join(t.TempDir(), "db")}
	s.repo = must(s.hub.CreateRepo(hub.RepoOptions{People: map[string]hub.Permission{"maintainer": hub.Maintain, "triager": hub.Triage, "reader": hub.Read}}))
	s.repo.As("stranger")
	s.db = must(store.Open(t.Context(), s.file))
	t.Cleanup(func() { _ = s.db.Close() })

	home, app := t.TempDir(), s.hub.App()
	testbed.Write(t, home, testbed.Files{"key.pem": string(app.PrivateKey)})
	settings := config.App{
		ID: app.ID, PrivateKeyFile: filepath.Join(home, "key.pem"), APIURL: s.hub.APIURL(), WebURL: s.hub.URL(),
		ClientID: app.ClientID, ClientSecret: app.ClientSecret,
	}
	server := httptest.NewUnstartedServer(nil)
	s.url = "http://" + server.Listener.Addr().String()
	s.hub.SetCallbackURL(s.url + "/auth/callback")
	s.options = pages.Options{
		Store: s.db, GitHub: must(gh.New(settings)), Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		PublicURL: s.url, App: settings, Recheck: recheck, Describe: describe,
	}
	machines := []http.Handler{pages.New(s.options), pages.New(s.options)}
	var turn atomic.Int64
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { machines[turn.Add(1)%2].ServeHTTP(w, r) })
	server.Start()
	t.Cleanup(server.Close)
	return s
}

// terms stand in for the App's.
type terms struct {
	Place gh.Place
	Head  templates.JobHead
}

func describe(glance store.Glance) (gh.Place, templates.JobHead, error) {
	var t terms
	err := json.Unmarshal(glance.Terms, &t)
	t.Head.ID, t.Head.RepositoryID, t.Head.Admitted = glance.ID, glance.Repository, time.UnixMicro(glance.AdmittedAt)
	t.Head.Ending, t.Head.Begun, t.Head.Spend = glance.Ending, glance.Events > 0, glance.Spend
	return t.Place, t.Head, err
}

func placeOf(repo *hub.Repo) gh.Place {
	return gh.Place{ID: repo.ID(), Owner: repo.Owner(), Name: repo.Name()}
}

// admit stores a job, and returns its ID.
func (s *site) admit(place gh.Place, head templates.JobHead, events ...record.Event) string {
	s.jobs++
	id := fmt.Sprintf("job-%03d", s.jobs)
	must(0, s.db.Admit(s.Context(), store.IssueJob{ID: id, Delivery: id, Repository: place.ID, Issue: s.jobs, Terms: must(json.Marshal(terms{place, head}))}))
	s.record(id, events...)
	return id
}

func (s *site) record(id string, events ...record.Event) {
	for _, event := range events {
		must(0, s.db.Append(s.Context(), id, event))
	}
}

// visitor is a browser with its cookies, which follows no redirect.
type visitor struct {
	*site
	client *http.Client
}

func (s *site) visitor() visitor {
	return visitor{s, &http.Client{Jar: must(cookiejar.New(nil)), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

func (s *site) signedIn(login string) visitor {
	v := s.visitor()
	v.want(http.StatusSeeOther, v.authorize(login, "/jobs"))
	return v
}

// authorize begins a sign-in at path, and returns the path to which GitHub sends the visitor back.
func (v visitor) authorize(login, path string) string {
	return must(v.repo.As(login).Authorize(v.want(http.StatusFound, path).Header.Get("Location")))[len(v.url):]
}

type reply struct {
	*http.Response
	body string
}

func (v visitor) send(method, path string, headers ...string) reply {
	request := must(http.NewRequestWithContext(v.Context(), method, v.url+path, nil))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := v.client.Do(request)
	if err != nil {
		v.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	return reply{response, string(must(io.ReadAll(response.Body)))}
}

func (v visitor) want(status int, path string, headers ...string) reply {
	v.Helper()
	got := v.send(http.MethodGet, path, headers...)
	if got.StatusCode != status {
		v.Fatalf("%s gave %d, want %d:\n%s", path, got.StatusCode, status, got.body)
	}
	return got
}
