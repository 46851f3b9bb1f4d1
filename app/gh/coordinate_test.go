package gh_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/hubtest"
	"github.com/fencepost/fencepost/internal/store"
)

// member is one process's view of the database.
type member struct {
	*store.Store
	replaced atomic.Bool
}

func (m *member) Standing(context.Context) error {
	if m.replaced.Load() {
		return store.ErrLeaseLost
	}
	return nil
}

func limited(err error) bool {
	limit, is := errors.AsType[*gh.LimitError](err)
	return is && limit.Until.After(time.Now())
}

func TestProcessesKeepToOnePaceAndAReplacedOneIsSilent(t *testing.T) {
	h, ctx := hubtest.New(t), t.Context()
	db := must(store.Open(ctx, filepath.Join(t.TempDir(), "fencepost.db")))
	defer func() { _ = db.Close() }()
	remote := must(h.CreateRepo(hub.RepoOptions{}))
	issue := must(remote.As("maintainer").OpenIssue("Talk", ""))
	process := func() (*gh.Repo, *member) {
		app, m := newApp(t, h, h.APIURL()), &member{Store: db}
		app.Coordinate(m, 1)
		return app.Repo(placeOf(remote)), m
	}
	first, _ := process()
	second, _ := process()
	stalled, standing := process()

	must(first.Post(ctx, issue, gh.Comment{Key: "a", Body: "One."}, false))
	if _, err := second.Post(ctx, issue, gh.Comment{Key: "b", Body: "Two."}, false); !limited(err) {
		t.Errorf("a comment beyond the pace: %v", err)
	}
	check := gh.Check{Conclusion: gh.Failure, Title: "No", Summary: "No."}
	head := must(stalled.Branch(ctx, "main"))
	if err := second.PutCheck(ctx, head, check); err != nil {
		t.Errorf("a check is paced: %v", err)
	}

	pushes := 0
	push := func() error { return stalled.Push(ctx, func(git.Remote) error { pushes++; return nil }) }
	if err := push(); err != nil {
		t.Fatal(err)
	}

	sent := len(h.Requests())
	standing.replaced.Store(true)
	if err := push(); !errors.Is(err, store.ErrLeaseLost) || pushes != 1 {
		t.Errorf("a process that was replaced has pushed with the token that it kept: %v", err)
	}
	if err := stalled.PutCheck(ctx, head, check); err == nil {
		t.Error("a process that was replaced has published")
	}
	h.Fail(hub.SecondaryLimit(http.StatusForbidden, time.Hour))
	for _, repo := range []*gh.Repo{first, second} {
		if _, err := repo.Branch(ctx, "main"); !limited(err) {
			t.Errorf("under a limit: %v", err)
		}
	}
	if more := h.Requests()[sent:]; len(more) != 1 {
		t.Errorf("want only the request that met the limit, got %+v", more)
	}
}

func TestTheLastRequestOfTheHourIsFollowedByALimit(t *testing.T) {
	var spent atomic.Bool
	repo, _ := connect(t, hubtest.New(t), api(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset", fmt.Sprint(time.Now().Add(time.Hour).Unix()))
		if spent.Swap(true) {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = io.WriteString(w, "{}")
	}))
	must(repo.Details(t.Context()))
	if _, err := repo.Details(t.Context()); !limited(err) {
		t.Errorf("got %v", err)
	}
}
