package setup

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/webhook"
)

const (
	maxAppName = 34
	flowLife   = time.Hour // GitHub's limit on the manifest flow
)

//go:embed page.html
var pageText string

var page = template.Must(template.New("").Parse(pageText))

// view is what the page shows: the form, a problem, or the App that was registered.
type view struct {
	Action, Manifest, GitHub, Organization string
	Permissions                            map[string]string
	Problem                                *fault.Fault
	Slug, InstallURL                       string
}

func show(w http.ResponseWriter, status int, v view) {
	// The page's address is a secret, and so is the code that comes back in it.
	w.Header().Set("Referrer-Policy", "strict-origin")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = page.Execute(w, v) // the browser may have left
}

// flow is the browser's part. Anyone can reach the public address, so it is behind a path that only the operator is told.
type flow struct {
	*session
	path, state string
	webURL      string
	turn        chan struct{} // holds a value while a code may be claimed
	ended       chan error
}

// register waits for the operator to create the App on GitHub, and keeps what GitHub hands over.
func (s *session) register(ctx context.Context) error {
	f := &flow{
		session: s, path: "/setup/" + rand.Text(), state: rand.Text(), webURL: config.WebURL(s.apiURL),
		turn: make(chan struct{}, 1), ended: make(chan error, 1),
	}
	f.turn <- struct{}{}
	s.desk.HandleFunc("GET "+f.path, f.offer)
	s.desk.HandleFunc("GET "+f.path+"/done", f.finish)
	local := localURL(s.desk.address)
	s.Say(fmt.Sprintf("To register the App, open this address in a browser on any machine:\n\n  %s%s\n\n"+
		"If that does not load, open %s%[2]s?local on this machine, or through `ssh -L`.\nWaiting for GitHub.", s.publicURL, f.path, local))
	select {
	case err := <-f.ended:
		return err
	case <-time.After(flowLife):
		return fault.New("No App was registered within an hour.").Then("Run `fencepost setup` again.")
	case <-ctx.Done():
		// Secrets that are on their way are shown only once, so they are waited for.
		select {
		case <-f.turn:
		case err := <-f.ended:
			return errors.Join(context.Cause(ctx), err)
		}
		return context.Cause(ctx)
	}
}

// offer shows the form that takes the manifest to GitHub.
func (f *flow) offer(w http.ResponseWriter, r *http.Request) {
	// GitHub sends the browser back the way it came. A proxy may rewrite Host, so that is believed only when asked.
	origin := f.publicURL
	if r.URL.Query().Has("local") {
		origin = "http://" + r.Host
	}
	name := "fencepost-" + cmp.Or(f.Organization, strings.ToLower(rand.Text()[:6])) // no two Apps on a GitHub may share one
	manifest, _ := json.Marshal(map[string]any{                                     // strings always encode
		"name": name[:min(len(name), maxAppName)], "url": f.publicURL, "public": false,
		"description":         "Turns a labelled issue into a pull request that is checked rather than claimed.",
		"hook_attributes":     map[string]any{"url": f.publicURL + webhookPath, "active": true},
		"redirect_url":        origin + f.path + "/done",
		"callback_urls":       []string{f.publicURL + callbackPath},
		"default_permissions": gh.Permissions(), "default_events": webhook.Subscriptions(),
	})
	owner := ""
	if f.Organization != "" {
		owner = "/organizations/" + f.Organization
	}
	show(w, http.StatusOK, view{
		Action: f.webURL + owner + "/settings/apps/new?state=" + f.state, Manifest: string(manifest),
		GitHub: f.webURL, Organization: f.Organization, Permissions: gh.Permissions(),
	})
}

// finish trades GitHub's code for the App's secrets. A failure leaves the flow open for another try.
func (f *flow) finish(w http.ResponseWriter, r *http.Request) {
	code := r.URL.Query().Get("code")
	if code == "" || subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("state")), []byte(f.state)) != 1 {
		show(w, http.StatusBadRequest, view{Problem: fault.New("This visit did not start at this setup's form.").Then("Open the address that the terminal shows.")})
		return
	}
	select {
	case <-f.turn:
	default:
		show(w, http.StatusConflict, view{Problem: fault.New("GitHub has already answered.").Then("Go on in the terminal.")})
		return
	}
	app, err := gh.Claim(context.WithoutCancel(r.Context()), f.apiURL, code)
	if err != nil {
		problem := fault.New("GitHub did not hand over the App's secrets: %v.", err).Then("Reload the page in the browser to ask again.")
		f.Say(problem.Error())
		f.turn <- struct{}{}
		show(w, http.StatusBadGateway, view{Problem: problem})
		return
	}
	err = f.keep(app)
	if _, worded := errors.AsType[*fault.Fault](err); err != nil && !worded {
		err = fault.New("The App `%s` is registered, but its secrets could not be saved.", app.Slug).
			Then("Delete it in your settings on GitHub, mend the cause, and run `fencepost setup` again.").With(err.Error())
	}
	if err != nil {
		show(w, http.StatusInternalServerError, view{Problem: fault.New("Setup could not finish.").Then("The terminal says why.")})
	} else {
		f.beginSearch(context.WithoutCancel(r.Context()))
		show(w, http.StatusOK, view{Slug: app.Slug, InstallURL: app.InstallURL()})
	}
	f.ended <- err
}
