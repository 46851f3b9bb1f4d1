package app_test

import (
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/app"
	"github.com/fencepost/fencepost/app/admin"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/hubtest"
	"github.com/fencepost/fencepost/internal/testbed"
	"github.com/fencepost/fencepost/webhook"
)

func TestBadIssuesGetOneComment(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{Files: redBase()})
	must(w.maintainer.Commit(hub.Commit{Branch: "prose", Remove: []string{"go.mod", "calc.go", "calc_test.go"}, Files: hub.Files{"README.md": "Words."}}))
	want := map[int]string{}
	for body, words := range map[string]string{
		statement + "\nSuite: missing":       "`missing`, and this repository has no such branch",
		statement + "\nSuite: #999":          "not a pull request",
		statement + "\nSuite: see below":     "not a branch's name",
		statement + "\nSuite: ../../../app":  "not a branch's name",
		statement + "\nSuite: a\nSuite: b":   "twice",
		statement + "\nBase: Trunk":          "no such branch",
		statement + "\nBase: #1":             "not a branch's name",
		statement + "\nBase: prose":          "stack",
		statement + "\nHidden: missing":      "no such branch",
		statement + "\nPrototype: missing/":  "neither a branch nor a folder",
		statement + "\nPrototype: trunk":     "changes no file",
		strings.Repeat(">", 600) + statement: "nesting",
	} {
		want[w.labelled(body)] = words
	}
	want[must(w.maintainer.OpenIssue("Double numbers", statement, "fencepost:bugfix"))] = "no writ `bugfix`"
	want[must(w.maintainer.OpenIssue("\u200b", "<!-- Describe what you want. -->", "fencepost"))] = "empty"
	closed := must(w.maintainer.OpenIssue("Double numbers", statement))
	w.ok(errors.Join(w.maintainer.Close(closed), w.maintainer.Label(closed, "fencepost")))
	want[closed] = "is closed"

	w.quiet()
	for issue, words := range want {
		w.wantComments(issue, words)
	}
	w.wantNothingOpened()
}

func TestEventsThatComeLateSpendNothing(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	send := w.hub.HoldWebhooks()
	edited, unlabelled := must(w.stranger.OpenIssue("Double numbers", statement)), w.labelled(statement)
	w.ok(w.maintainer.Label(edited, "fencepost"))
	w.ok(w.stranger.Edit(edited, "Double numbers", "Something that nobody approved."))
	w.ok(w.maintainer.Unlabel(unlabelled, "fencepost"))
	send()
	w.quiet()
	w.wantComments(edited, "edited after")
	w.wantComments(unlabelled, "label was removed")
	w.wantNothingOpened()
}

func TestBrokenSettingsGetOneComment(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{Files: hub.Files{".github/fencepost.yml": "label: write\nfensed: []\n"}})
	other, ours := must(w.maintainer.OpenIssue("One", statement, "bug")), must(w.maintainer.OpenIssue("Two", statement, "write"))
	w.quiet()
	w.wantComments(other)
	w.wantComments(ours, "fencepost.yml:2")
	w.wantNothingOpened()
}

func TestMissingModelKeyGetsOneComment(t *testing.T) {
	w := newIdleWorld(t, hub.RepoOptions{})
	w.cfg.Holders["default"] = config.Holder{
		Harness: "builtin", Provider: "openai", Model: "any", BaseURL: w.hub.URL(), APIKeyEnv: "FENCEPOST_TEST_UNSET_KEY", Price: &config.Price{},
	}
	w.serve()
	issue := w.labelled(statement)
	w.quiet()
	w.wantComments(issue, "FENCEPOST_TEST_UNSET_KEY")
	w.wantNothingOpened()
}

func TestOnlyPeopleWithWriteAccessStartAJob(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	w.repo.SetPermission("helper[bot]", hub.Write)
	for _, login := range []string{"stranger", "triager", "helper[bot]"} {
		w.ok(w.repo.As(login).Label(must(w.maintainer.OpenIssue("Double numbers", statement)), "fencepost", "fencepost:bugfix"))
	}
	unlisted := must(w.hub.CreateRepo(hub.RepoOptions{Owner: "unlisted"}))
	must(unlisted.As("maintainer").OpenIssue("Double numbers", statement, "fencepost"))
	w.quiet()

	// GitHub lets a client keep a permission for a minute.
	for range 2 {
		w.ok(w.maintainer.Comment(1, "```\n/fencepost assent\n```"))
		w.ok(w.stranger.Comment(1, "/fencepost assent"))
		w.quiet()
	}
	w.repo.SetPermission("maintainer", hub.Read)
	w.ok(w.maintainer.Label(must(w.maintainer.OpenIssue("Double numbers", statement)), "fencepost"))
	w.quiet()

	var revalidated bool
	for _, r := range w.hub.Requests() {
		revalidated = revalidated || r.Status == http.StatusNotModified
		if (r.Method != http.MethodGet && !strings.HasSuffix(r.Path, "/access_tokens")) || strings.Contains(r.Path, "unlisted") || strings.Contains(r.Path, ".git/") {
			t.Errorf("the App sent %s %s", r.Method, r.Path)
		}
	}
	if !revalidated {
		t.Error("nothing came from the cache")
	}
}

func wantFault(t *testing.T, err error, words string) {
	t.Helper()
	if why, worded := errors.AsType[*fault.Fault](err); !worded || !strings.Contains(why.Error(), words) {
		t.Errorf("got %v, want a fault that says %q", err, words)
	}
}

func TestBadConfigurationStopsTheStart(t *testing.T) {
	h := hubtest.New(t)
	for words, spoil := range map[string]func(*config.Operator){
		"webhook secret":  func(cfg *config.Operator) { cfg.App.WebhookSecret = "" },
		"app.id":          func(cfg *config.Operator) { cfg.App.ID = 0 },
		"cannot be read":  func(cfg *config.Operator) { cfg.App.PrivateKeyFile += ".missing" },
		"RSA private key": func(cfg *config.Operator) { testbed.Write(t, cfg.Home, testbed.Files{"key.pem": "text"}) },
	} {
		cfg := operator(t, h)
		spoil(cfg)
		_, err := app.New(t.Context(), cfg, slog.Default())
		wantFault(t, err, words)
		_, err = admin.Doctor(t.Context(), cfg)
		wantFault(t, err, words)
	}
	t.Setenv("PATH", t.TempDir())
	_, err := app.New(t.Context(), operator(t, h), slog.Default())
	wantFault(t, err, "bubblewrap")
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	h := hubtest.New(t)
	cfg := operator(t, h)
	cfg.Accounts = nil
	if summary, err := admin.Doctor(t.Context(), cfg); err != nil || !strings.Contains(summary, "works for operator") {
		t.Errorf("got %q, %v", summary, err)
	}
	cfg.App.ID++
	_, err := admin.Doctor(t.Context(), cfg)
	wantFault(t, err, "does not take the private key")

	permissions := hub.DefaultPermissions()
	permissions["checks"] = "read"
	_, err = admin.Doctor(t.Context(), operator(t, hubtest.NewWith(t, hub.Options{Permissions: permissions, Events: slices.DeleteFunc(webhook.Subscriptions(), func(kind string) bool { return kind == webhook.IssueComment })})))
	wantFault(t, err, "lacks the permission `checks: write`, the event `issue_comment`.")
}

func TestSecondServerIsTurnedAway(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	w.hold()
	pull := w.running(w.labelled(statement))
	wantFault(t, must(app.New(t.Context(), w.cfg, slog.Default())).Serve(t.Context(), listen()), "Another `fencepost serve`")

	reply := must(http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, w.url+"/healthz", nil))))
	if w.ok(reply.Body.Close()); reply.StatusCode != http.StatusOK {
		t.Errorf("health: %s", reply.Status)
	}
	w.wantComments(pull.Number)
}
