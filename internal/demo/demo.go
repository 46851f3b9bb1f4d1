// Package demo runs the real server against stand-ins for GitHub and, unless
// it is given a holder, for the model. Git, the sandbox and the fence are real.
package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/app"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/model"
)

const checkName = "fencepost/verified"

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
}

// Start sets the stage. Of the operator's configuration it takes only the cache
// and the limits. With no holder, the model is scripted.
func Start(ctx context.Context, operator *config.Operator, holder *config.Holder, progress func(string)) (_ *Stage, err error) {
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
	if holder == nil {
		scripted, err := model.Start(script())
		if err != nil {
			return nil, err
		}
		s.closers, holder = append(s.closers, scripted.Close), new(scripted.Holder(model.Messages))
	}
	if err := s.startHub(home); err != nil {
		return nil, err
	}
	registered, key := s.hub.App(), filepath.Join(home, "app.pem")
	if err := os.WriteFile(key, registered.PrivateKey, 0o600); err != nil {
		return nil, err
	}
	return s, s.startServer(ctx, progress, &config.Operator{
		Home: home, Database: filepath.Join(home, "fencepost.db"), CacheDir: operator.CacheDir, Limits: operator.Limits,
		Workers: operator.Workers, Accounts: []string{s.repo.Owner()}, Holders: map[string]config.Holder{"default": *holder},
		App: config.App{ID: registered.ID, PrivateKeyFile: key, WebhookSecret: registered.WebhookSecret, APIURL: s.hub.APIURL()},
	})
}

func (s *Stage) startHub(home string) (err error) {
	if s.hub, err = hub.Start(hub.Options{Dir: filepath.Join(home, "github")}); err != nil {
		return err
	}
	s.closers = append(s.closers, func() { _ = s.hub.Close() })
	if s.repo, err = s.hub.CreateRepo(hub.RepoOptions{Name: "ordinal", Files: projectFiles(), RequiredChecks: []string{checkName}}); err != nil {
		return err
	}
	s.maintainer = s.repo.As("maintainer")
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
	server, err := app.New(ctx, operator, slog.New(progressLog(progress)))
	if err != nil {
		_ = listener.Close()
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	serving, served := context.WithCancelCause(context.Background())
	go func() { served(server.Serve(ctx, listener)) }()
	s.serving, s.closers = serving, append(s.closers, func() { stop(); <-serving.Done() })
	s.Access.WebhookURL = "http://" + listener.Addr().String() + "/webhook"
	s.hub.SetWebhookURL(s.Access.WebhookURL)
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

// Result is a job as the maintainer finds it on GitHub.
type Result struct {
	Pull   hub.Pull
	Check  hub.CheckRun
	Record record.Record
}

// Label opens an issue, labels it, and waits for the check to end.
func (s *Stage) Label(issue Issue) (result Result, err error) {
	number, err := s.maintainer.OpenIssue(issue.Title, issue.Body)
	if err != nil {
		return result, err
	}
	earlier := s.repo.Refs()
	if err := s.maintainer.Label(number, "fencepost"); err != nil {
		return result, err
	}
	var refusals []hub.Comment
	if err := s.hub.Wait(s.serving, func() bool {
		result.Pull = s.repo.PullFrom(fmt.Sprint("fencepost/issue-", number))
		result.Check, refusals = s.repo.Check(result.Pull.HeadSHA, checkName), s.repo.Issue(number).Comments
		return result.Check.Conclusion != "" || len(refusals) > 0
	}); err != nil {
		return result, errors.Join(err, context.Cause(s.serving))
	}
	if len(refusals) > 0 {
		return result, fault.New("The demo's job was refused.").With(refusals[0].Body).Then("`fencepost doctor` shows what this machine lacks.")
	}
	result.Pull = s.repo.Pull(result.Pull.Number)
	for ref := range s.repo.Refs() {
		if earlier[ref] == "" && strings.HasSuffix(ref, "/record") {
			data, err := s.repo.File(ref, "record.json")
			if err == nil {
				err = json.Unmarshal([]byte(data), &result.Record)
			}
			return result, err
		}
	}
	return result, errors.New("the job left no record on GitHub")
}
