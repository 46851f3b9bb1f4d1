// Package setup registers Fencepost's App through GitHub's manifest flow, writes the
// configuration, and shows that GitHub's webhooks reach this machine.
//
// It listens where the server will, so the way that it tests is the one that will be
// used. It opens no browser: the operator may be at another machine.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/store"
)

const (
	webhookPath  = "/webhook"
	callbackPath = "/auth/callback"
)

// Options is what the operator asked for.
type Options struct {
	File         string // the operator's configuration, which exists and can be written
	PublicURL    string // as typed; default: the configuration's
	GitHub       string // as typed; default: the configuration's
	Organization string // that will own the App; default: the person who registers it
	Replace      bool   // register a new App even if the configuration has one
	Wait         time.Duration
	Say          func(string)
}

// Result is the App as setup leaves it.
type Result struct {
	ID         int64    `json:"app_id"`
	Slug       string   `json:"slug"`
	Owner      string   `json:"owner"`
	File       string   `json:"config"`
	WebhookURL string   `json:"webhook_url"`
	InstallURL string   `json:"install_url"`
	Webhooks   bool     `json:"webhooks_arrive"`
	Remaining  []string `json:"remaining"` // what the operator has yet to do, in order
}

// Run registers an App, unless the configuration has one, then points its webhook at the
// public address and tests it. When only that test fails, there is a Result beside the error.
func Run(ctx context.Context, cfg *config.Operator, options Options) (*Result, error) {
	s := &session{Options: options, cfg: cfg}
	if err := s.settle(); err != nil {
		return nil, err
	}
	desk, err := openDesk(cfg.Listen)
	switch {
	case err == nil:
		defer desk.close()
		s.desk = desk
	case s.registers() || !errors.Is(err, syscall.EADDRINUSE): // otherwise it is taken to be the server's
		return nil, fault.New("Setup cannot listen on `%s`.", cfg.Listen).
			Then("Stop `fencepost serve`, or whatever else uses that address, or set another as `listen`.").With(err.Error())
	}
	if s.registers() {
		if err := s.register(ctx); err != nil {
			return nil, err
		}
	}
	return s.connect(ctx)
}

// session is one run of setup.
type session struct {
	Options
	cfg       *config.Operator // as the file stands
	publicURL string
	apiURL    string
	desk      *desk // nil if the server is running
}

func (s *session) registers() bool { return s.Replace || s.cfg.App.ID == 0 }

// settle checks what was typed, and all that could otherwise fail after GitHub has handed over secrets that it shows only once.
func (s *session) settle() (err error) {
	if s.apiURL, err = APIURL(cmp.Or(s.GitHub, s.cfg.App.APIURL)); err != nil {
		return err
	}
	if s.publicURL, err = publicURL(cmp.Or(s.PublicURL, s.cfg.PublicURL), s.apiURL, s.cfg.Listen); err != nil {
		return err
	}
	if s.Organization = strings.TrimPrefix(strings.TrimSpace(s.Organization), "@"); !organizationName.MatchString(s.Organization) {
		return fault.New("`--org` is not the name of a GitHub organization.").Then("Give the name alone, as it is in the organization's address.")
	}
	if !s.registers() && s.apiURL != s.cfg.App.APIURL {
		return fault.New("The configuration already has App %d, on %s.", s.cfg.App.ID, s.cfg.App.WebURL).Then("Add `--replace` to register a new one in its place.")
	}
	if err := errors.Join(os.MkdirAll(s.cfg.Home, 0o700), unix.Access(s.cfg.Home, unix.W_OK)); err != nil {
		return fault.New("The App's secrets cannot be kept in `%s`.", s.cfg.Home).Then("Set `FENCEPOST_HOME` to a folder that you can write to.").With(err.Error())
	}
	if strings.HasPrefix(s.publicURL, "http://") {
		s.Say("The address has no TLS, so others on the way can read the webhooks, and the cookies of those who sign in.")
	}
	return nil
}

// keep stores a new App's secrets, and names them in the configuration.
func (s *session) keep(app gh.Registration) error {
	dir := filepath.Join(s.cfg.Home, fmt.Sprint("app-", app.ID))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	settings := []config.Setting{
		{Key: "public_url", Value: s.publicURL},
		{Key: "app.id", Value: app.ID}, {Key: "app.api_url", Value: s.apiURL}, {Key: "app.client_id", Value: app.ClientID},
	}
	for _, secret := range []struct{ key, file, content string }{
		{"app.private_key_file", "private-key.pem", app.PrivateKey},
		{"app.webhook_secret_file", "webhook-secret", app.WebhookSecret},
		{"app.client_secret_file", "client-secret", app.ClientSecret},
	} {
		path := filepath.Join(dir, secret.file)
		if err := os.WriteFile(path, []byte(secret.content), 0o600); err != nil {
			return err
		}
		settings = append(settings, config.Setting{Key: secret.key, Value: path})
	}
	if err := s.save(settings...); err != nil {
		return err
	}
	if now := s.cfg.App; now.ID != app.ID || now.APIURL != s.apiURL || filepath.Dir(now.PrivateKeyFile) != dir ||
		now.WebhookSecret != app.WebhookSecret || now.ClientID != app.ClientID || now.ClientSecret != app.ClientSecret {
		return fault.New("The App is registered and written to %s, but a variable overrides it.", s.File).
			Then("Unset `FENCEPOST_APP_*`, `FENCEPOST_WEBHOOK_SECRET` and `FENCEPOST_CLIENT_SECRET`, then run `fencepost setup` again.")
	}
	s.Say(fmt.Sprintf("Registered the App %s. Its secrets are in %s, and its settings in %s.", app.Slug, dir, s.File))
	return nil
}

// beginSearch has the server ask for the webhooks that it misses from now on, and not only from its
// first start. The App is often installed before that.
func (s *session) beginSearch(ctx context.Context) {
	db, err := store.Open(ctx, s.cfg.Database)
	if err == nil {
		_, err = db.SearchedUpTo(ctx, s.cfg.App.ID)
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		s.Say(fmt.Sprintf("The database cannot be used yet, so install the App only once `fencepost serve` runs: %v", err))
	}
}

func (s *session) save(settings ...config.Setting) (err error) {
	if err := config.Save(s.File, filepath.Join(s.cfg.Home, "config-before-setup.yaml"), settings...); err != nil {
		return err
	}
	s.cfg, err = config.Load(s.File)
	return err
}

// connect points the App's webhook at the public address, and tests it.
func (s *session) connect(ctx context.Context) (*Result, error) {
	github, err := gh.New(s.cfg.App)
	if err != nil {
		return nil, err
	}
	defer github.Close()
	self, err := github.Check(ctx)
	if err != nil {
		return nil, err
	}
	result := &Result{ID: s.cfg.App.ID, Slug: self.Slug, Owner: self.Owner.Login, File: s.File, WebhookURL: s.publicURL + webhookPath}
	if s.Organization != "" && !strings.EqualFold(s.Organization, result.Owner) {
		return nil, fault.New("The configuration already has the App `%s`, which %s owns.", self.Slug, result.Owner).Then("Add `--replace` to register a new one in its place.")
	}
	if result.InstallURL, err = github.InstallURL(ctx); err == nil {
		err = s.moveWebhook(ctx, github, result)
	}
	if err != nil {
		return nil, gh.Unreachable(s.apiURL, err)
	}
	if s.publicURL != s.cfg.PublicURL {
		if err := s.save(config.Setting{Key: "public_url", Value: s.publicURL}); err != nil {
			return nil, err
		}
	}
	result.Remaining = append(result.Remaining, s.remaining(self, result)...)
	result.Webhooks, err = s.testWebhooks(ctx, github)
	return result, err
}

func (s *session) moveWebhook(ctx context.Context, github *gh.App, result *Result) error {
	old, err := github.WebhookURL(ctx)
	if err != nil || old == result.WebhookURL {
		return err
	}
	// No API changes this one.
	result.Remaining = append(result.Remaining, fmt.Sprintf("In the App's settings on GitHub, set the callback URL to %s%s, so that people can sign in to the job pages.", s.publicURL, callbackPath))
	s.Say("Pointing the App's webhook at " + result.WebhookURL + ".")
	return github.SetWebhookURL(ctx, result.WebhookURL)
}

func (s *session) remaining(self *gh.Identity, result *Result) (steps []string) {
	if !self.WorksFor(s.cfg.Accounts, result.Owner) {
		steps = append(steps, fmt.Sprintf("Add %s to `accounts` in %s, or Fencepost will ignore its repositories.", result.Owner, s.File))
	}
	if _, err := s.cfg.Holder("default"); err != nil {
		steps = append(steps, fmt.Sprintf("Name the model that writes, in %s:\n"+
			"holders:\n  default: { harness: builtin, provider: anthropic, model: MODEL, api_key_env: ANTHROPIC_API_KEY }", s.File))
	}
	serve := "Run `fencepost doctor`, then `fencepost serve`."
	if s.desk == nil {
		serve = "Restart `fencepost serve` if its address has changed."
	}
	return append(steps, serve, "Install the App on your repositories: "+result.InstallURL, "Make the check required: `fencepost require "+result.Owner+"/REPO`.")
}
