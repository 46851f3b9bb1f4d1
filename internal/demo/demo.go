// Package demo runs the real server against stand-ins for GitHub and, unless
// it is given a holder, for the model. Git, the sandbox and the fence are real.
package demo

import (
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/fencepost/fencepost/app"
	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/model"
)

const maintainer = "maintainer"

// Stage is a running server, with one repository on a stand-in for GitHub.
type Stage struct {
	Access Access

	hub        *hub.Hub
	repo       *hub.Repo
	maintainer *hub.Person
	serving    context.Context // ends with the server
	closers    []func()
}

// Access is all that it takes to play the maintainer.
type Access struct {
	APIURL        string `json:"api_url"`
	Token         string `json:"token"`
	Repository    string `json:"repository"`
	CloneURL      string `json:"clone_url"`
	WebhookURL    string `json:"webhook_url"`
	WebhookSecret string `json:"webhook_secret"`
	PagesURL      string `json:"pages_url"`
	SignInURL     string `json:"sign_in_url"` // the pages, with the maintainer's account already chosen
	AgentURL      string `json:"agent_url"`   // the key that signs manifests
}

// Cast is who writes and who reviews. With no writer, both are scripted. With only a writer, review is off.
type Cast struct{ Writer, Reviewer *config.Holder }

// Start sets the stage. Of the operator's configuration it takes only the cache, the sandbox and the limits.
func Start(ctx context.Context, operator *config.Operator, cast Cast, progress func(string)) (_ *Stage, err error) {
	s := &Stage{}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	home, err := os.MkdirTemp("", "fencepost-demo-")
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, func() { _ = os.RemoveAll(home) })
	project := pickProject(ctx)
	if cast.Writer == nil {
		scripted, err := model.Start(project.plays())
		if err != nil {
			return nil, err
		}
		holder := scripted.Holder(model.Messages)
		s.closers, cast = append(s.closers, scripted.Close), Cast{&holder, &holder}
	}
	if err := s.startHub(home, project.repository()); err != nil {
		return nil, err
	}
	registered, key := s.hub.App(), filepath.Join(home, "app.pem")
	if err := os.WriteFile(key, registered.PrivateKey, 0o600); err != nil {
		return nil, err
	}
	cfg := &config.Operator{
		Home: home, Database: filepath.Join(home, "fencepost.db"), Accounts: []string{s.repo.Owner()},
		CacheDir: operator.CacheDir, RootFS: operator.RootFS, Limits: operator.Limits, Workers: operator.Workers,
		Holders: map[string]config.Holder{"default": *cast.Writer},
		App: config.App{
			ID: registered.ID, PrivateKeyFile: key, WebhookSecret: registered.WebhookSecret,
			APIURL: s.hub.APIURL(), WebURL: s.hub.URL(), ClientID: registered.ClientID, ClientSecret: registered.ClientSecret,
		},
	}
	if cast.Reviewer != nil {
		cfg.Reviewer, cfg.Holders["reviewer"] = "reviewer", *cast.Reviewer
	}
	return s, s.startServer(ctx, progress, cfg)
}

func (s *Stage) startHub(home string, files hub.Files) (err error) {
	if s.hub, err = hub.Start(hub.Options{Dir: filepath.Join(home, "github")}); err != nil {
		return err
	}
	s.closers = append(s.closers, func() { _ = s.hub.Close() })
	if s.repo, err = s.hub.CreateRepo(hub.RepoOptions{Name: "ordinal", Files: files}); err != nil {
		return err
	}
	s.repo.AddRuleset(hub.Ruleset{Name: gh.RulesetName, Rules: []hub.Rule{hub.RequireCheck(gh.CheckName, s.hub.App().ID)}})
	s.repo.As("stranger") // to sign in as, and be refused
	s.maintainer = s.repo.As(maintainer)
	s.Access = Access{
		APIURL: s.hub.APIURL(), Token: s.maintainer.Token(), Repository: s.repo.FullName(),
		CloneURL: s.maintainer.CloneURL(), WebhookSecret: s.hub.App().WebhookSecret,
	}
	return nil
}

func (s *Stage) startServer(ctx context.Context, progress func(string), operator *config.Operator) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := "http://" + listener.Addr().String()
	operator.PublicURL = address
	server, err := app.New(ctx, operator, slog.New(progressLog(progress)))
	if err != nil {
		_ = listener.Close()
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	serving, served := context.WithCancelCause(context.Background())
	go func() { served(server.Serve(ctx, listener)) }()
	s.serving, s.closers = serving, append(s.closers, func() { stop(); <-serving.Done() })
	s.Access.WebhookURL, s.Access.AgentURL = address+"/webhook", address+"/agent"
	s.Access.PagesURL, s.Access.SignInURL = address+"/jobs", address+"/jobs?login="+maintainer
	s.hub.SetWebhookURL(s.Access.WebhookURL)
	s.hub.SetCallbackURL(address + "/auth/callback")
	return nil
}

// Close stops everything and removes its state.
func (s *Stage) Close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

// Wait returns when the server has stopped.
func (s *Stage) Wait() { <-s.serving.Done() }
