// Package config reads the operator's configuration and a repository's settings.
//
// The written forms stay in this package. Other code sees values that are
// already checked, with defaults applied and paths made absolute.
package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

// Operator is the configuration of whoever runs Fencepost.
type Operator struct {
	Home     string // the folder for state
	CacheDir string
	Database string // a SQLite file, or PostgreSQL's URL, which may hold a password
	RootFS   string // the system that sandboxes see; empty means the host's
	Listen   string
	Workers  int
	Accounts []string // who may use the App, in any letter case; empty means only its owner
	Limits   Limits
	Holders  map[string]Holder
	Judge    string // the builtin holder that answers judgment clauses; empty leaves the choice to the job
	App      App

	Reviewer  string // a holder's name, or OwnHolder; empty turns review off
	PublicURL string // where people reach the server, with no slash at the end; may be empty
	Server    Server
}

// HasPages reports whether people can sign in to the job pages.
func (o *Operator) HasPages() bool {
	return o.PublicURL != "" && o.App.ClientID != "" && o.App.ClientSecret != ""
}

// OwnHolder as the Reviewer has each job reviewed by the holder that writes it, unless that is a command.
const OwnHolder = "*"

// ReviewerFor names the holder that reviews the work of writer. It is empty when review is off.
func (o *Operator) ReviewerFor(writer string) string {
	switch {
	case o.Reviewer != OwnHolder:
		return o.Reviewer
	case o.Holders[writer].reviewsUnasked():
		return writer
	}
	return ""
}

// App is the GitHub App that Fencepost runs as. Only serving needs it, so any
// field but APIURL and WebURL may be empty.
type App struct {
	ID             int64
	PrivateKeyFile string
	WebhookSecret  string `json:"-"`
	// PreviousSecret is a webhook secret that is still taken, while it is being replaced.
	PreviousSecret string `json:"-"`
	APIURL         string // with no slash at the end
	WebURL         string // GitHub's own pages, likewise
	ClientID       string // with ClientSecret, lets people sign in to a job's page
	ClientSecret   string `json:"-"`
}

// Format keeps the secrets out of anything that is printed or logged.
func (a App) Format(f fmt.State, _ rune) {
	_, _ = fmt.Fprintf(f, "App %d at %s", a.ID, a.APIURL)
}

// Holder returns the holder with this name. Its fault may reach a public
// comment, and so names no path of the host.
func (o *Operator) Holder(name string) (Holder, error) {
	if holder, ok := o.Holders[name]; ok {
		return holder, nil
	}
	cause := "The operator's configuration has no holder named " + yamlfile.Quote(name)
	if len(o.Holders) > 0 {
		cause += "; it has `" + strings.Join(slices.Sorted(maps.Keys(o.Holders)), "`, `") + "`"
	}
	if !holderName.MatchString(name) {
		name = "NAME"
	}
	return Holder{}, fault.New("%s.", cause).Then(
		"Define it in `~/.config/fencepost/config.yaml`, or the file given to `--config`, as in "+
			"`holders: { %s: { harness: builtin, provider: anthropic, model: MODEL, api_key_env: ANTHROPIC_API_KEY } }`.", name)
}
