// Package pages serves the list of jobs and each job's page, to those who sign
// in with GitHub and have access to the job's repository.
//
// It reads the database and keeps nothing that matters in memory, so any
// machine can answer any request. Package templates does the rendering.
package pages

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/papers"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

// Options are what the pages are made from.
type Options struct {
	Store     *store.Store
	GitHub    *gh.App
	Log       *slog.Logger
	PublicURL string
	App       config.App
	// Recheck is how long GitHub's word on a visitor's access is trusted.
	Recheck time.Duration
	// Describe reads what the App has stored of a job: where it is, and how it stands.
	Describe func(store.Glance) (gh.Place, templates.JobHead, error)
}

type server struct {
	Options
	signIn *gh.SignIn // nil when the configuration lacks what it takes
	base   string     // the public address's path
	secure bool       // the public address is https

	admitted     memo[admission, bool]
	repositories memo[string, []int64]
}

// policy lets a page load its own style sheet, script and icon, and nothing else.
const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// New returns the handler of the pages and of the host's public key.
func New(opts Options) http.Handler {
	public, _ := url.Parse(opts.PublicURL) // the configuration has checked it
	s := &server{
		Options: opts, base: public.EscapedPath(), secure: public.Scheme == "https",
		admitted: newMemo[admission, bool](opts.Recheck), repositories: newMemo[string, []int64](opts.Recheck),
	}
	if (&config.Operator{PublicURL: opts.PublicURL, App: opts.App}).HasPages() {
		s.signIn = opts.GitHub.SignIn(opts.App, opts.PublicURL+callbackPath)
	}
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", http.RedirectHandler(s.base+"/jobs", http.StatusFound))
	routes.Handle("GET /agent", s.open(s.agent))
	routes.HandleFunc("GET /assets/{name}", asset)
	routes.Handle("GET /jobs", s.guarded(s.list))
	routes.Handle("GET /jobs/{id}", s.guarded(s.ofJob(s.job)))
	routes.Handle("GET /jobs/{id}/"+papers.RecordFile, s.guarded(s.ofJob(s.record)))
	routes.Handle("GET /jobs/{id}/"+papers.ManifestFile, s.guarded(s.ofJob(s.manifest)))
	routes.Handle("GET "+callbackPath, s.open(s.finishSignIn))
	routes.Handle("POST /auth/sign-out", http.NewCrossOriginProtection().Handler(s.open(s.signOut)))
	routes.Handle("GET /", s.open(func(*visit) error { return errNotFound }))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		header.Set("X-Robots-Tag", "noindex")
		routes.ServeHTTP(w, r)
	})
}

// visit is one request.
type visit struct {
	http.ResponseWriter
	request *http.Request
	site    templates.Site
	session session // set behind guarded
}

func (v *visit) context() context.Context { return v.request.Context() }

func (v *visit) send(status int, mediaType string, body []byte) {
	v.Header().Set("Content-Type", mediaType)
	v.WriteHeader(status)
	_, _ = v.Write(body)
}

// page sends what a template rendered.
func (v *visit) page(body []byte, err error) error {
	if err == nil {
		v.send(http.StatusOK, html, body)
	}
	return err
}

const html = "text/html; charset=utf-8"

// notice is an error that the visitor is shown.
type notice struct {
	status int
	page   templates.PageNotice
}

func (n notice) Error() string { return string(n.page) }

var (
	// errNotFound is the one answer for a job that is missing and for one that is not the visitor's to see.
	errNotFound     = notice{http.StatusNotFound, templates.PageNotFound}
	errOff          = notice{http.StatusNotFound, templates.PagesOff}
	errSignInFailed = notice{http.StatusBadRequest, templates.SignInFailed}
)

// open serves a page to anyone.
func (s *server) open(serve func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{ResponseWriter: w, request: r, site: templates.Site{Base: s.base}}
		err := serve(v)
		if err == nil || r.Context().Err() != nil {
			return
		}
		shown, worded := errors.AsType[notice](err)
		if !worded {
			s.Log.Error("could not show a page", "route", r.Pattern, "error", err)
			shown = notice{http.StatusServiceUnavailable, templates.PageTrouble}
		}
		body, _ := v.site.Notice(shown.page)
		v.send(shown.status, html, body)
	})
}

func (s *server) agent(v *visit) error {
	agent, err := papers.Agent(v.context(), s.Store)
	if err == nil {
		v.send(http.StatusOK, "text/plain; charset=utf-8", []byte(agent+"\n"))
	}
	return err
}

func asset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	http.ServeFileFS(w, r, templates.PageAssets, r.PathValue("name"))
}
