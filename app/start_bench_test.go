package app_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/fencepost/fencepost/app"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/testbed"
	"github.com/fencepost/fencepost/runner"
)

// BenchmarkStart times the way to a job's first model call against a plain
// clone, in a repository of 10,000 files whose base has been seen: from the label
// through the App, and from the command line. For check it is all but the verdict's own steps.
func BenchmarkStart(b *testing.B) {
	for _, stack := range []string{"commands", "go", "python"} {
		b.Run(stack, func(b *testing.B) {
			s := newStart(b, largeBase(stack))
			b.Run("label", func(b *testing.B) { s.measure(b, s.maintainer.CloneURL(), s.label) })
			b.Run("run", func(b *testing.B) { s.measure(b, s.user.Dir, s.run) })
			b.Run("check", func(b *testing.B) { s.measure(b, s.user.Dir, s.check) })
		})
	}
}

// largeBase has 10,000 files of about a kilobyte, ten in a folder, and a test that fails.
// In Go and Python a fifth of them hold a test each.
func largeBase(stack string) testbed.Files {
	files := testbed.Files{}
	for i := range 10_000 {
		dir, isTest := fmt.Sprintf("part%d/unit%d", i/300, i/10), i%5 == 0
		switch {
		case stack == "commands":
			files[fmt.Sprintf("%s/f%d.sh", dir, i)] = testbed.Source("f%d() { echo $(($1 * %d)); }\n", i)
		case stack == "go" && isTest: // in few packages, or linking the base's tests would take minutes
			files[fmt.Sprintf("suite%d/f%d_test.go", i/1000, i)] = fmt.Sprintf("package suite\n\nimport \"testing\"\n\nfunc TestF%d(t *testing.T) {\n%s}\n",
				i, testbed.Source("\tif %d+%d < 0 {\n\t\tt.Fatal(\"the sum is negative\")\n\t}\n", i))
		case stack == "go":
			files[fmt.Sprintf("%s/f%d.go", dir, i)] = "package unit\n\n" + testbed.Source("func F%d(n int) int { return n * %d }\n", i)
		case isTest:
			files[fmt.Sprintf("tests/part%d/test_f%d.py", i/50, i)] = "def test_f():\n" + testbed.Source("    assert %d + %d >= 0, 'the sum is negative'\n", i)
		default:
			files[fmt.Sprintf("%s/f%d.py", dir, i)] = testbed.Source("def f%d(n):\n    return n * %d\n\n", i)
		}
	}
	for name, text := range map[string]hub.Files{
		"commands": redShellBase(), "go": redBase(), "python": {"pytest.ini": "[pytest]\n", "tests/test_double.py": "def test_double():\n    assert 0 == 4\n"},
	}[stack] {
		files[name] = text
	}
	return files
}

// start is a user's repository, its copy on the stand-in, and a model that notes when it is called and refuses.
type start struct {
	user       *testbed.Repo
	repo       *hub.Repo
	maintainer *hub.Person
	cfg        *config.Operator
	calls      chan time.Time
}

func newStart(b *testing.B, files testbed.Files) *start {
	s := &start{user: testbed.NewRepo(b), calls: make(chan time.Time, 1)}
	s.user.CommitPacked(files)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		s.calls <- time.Now()
		http.Error(w, `{"error":{"message":"enough"}}`, http.StatusBadRequest)
	}))
	b.Cleanup(model.Close)

	// This stand-in checks nothing against GitHub's description, which would be timed too.
	github := must(hub.Start(hub.Options{Dir: b.TempDir()}))
	b.Cleanup(func() { _ = github.Close() })
	s.repo = must(github.CreateRepo(hub.RepoOptions{DefaultBranch: "main", Files: hub.Files{"README.md": "empty"}}))
	s.maintainer = s.repo.As("maintainer")
	s.user.Git("push", "--quiet", "--force", s.maintainer.CloneURL(), "main")

	s.cfg = operator(b, github)
	s.cfg.Holders = map[string]config.Holder{"default": {Harness: "builtin", Provider: "openai", Model: "none", BaseURL: model.URL, Price: &config.Price{}}}
	server, listener := must(app.New(b.Context(), s.cfg, slog.New(slog.DiscardHandler))), listen()
	stopped := make(chan error)
	go func() { stopped <- server.Serve(b.Context(), listener) }()
	b.Cleanup(func() {
		if err := <-stopped; err != nil {
			b.Error(err)
		}
		_, _ = disk.Sweep(disk.Find(filepath.Join(s.cfg.CacheDir, "checkouts"), git.KeptName))
	})
	github.SetWebhookURL("http://" + listener.Addr().String() + "/webhook")
	return s
}

// measure reports the medians of runs that take turns with clones. The first job, which sees the base, is left out.
func (s *start) measure(b *testing.B, url string, job func(*testing.B) time.Duration) {
	job(b)
	// Clones are removed only at the end: on ext4, files are slow to create where others have just been deleted.
	into := b.TempDir()
	var jobs, clones []time.Duration
	for b.Loop() {
		dir, started := must(os.MkdirTemp(into, "")), time.Now()
		s.user.Git("clone", "--quiet", url, dir)
		clones = append(clones, time.Since(started))
		jobs = append(jobs, job(b))
	}
	median := func(times []time.Duration) float64 {
		return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
	}
	b.ReportMetric(median(jobs)/median(clones), "x-clone")
	b.ReportMetric(median(jobs), "start-s")
	b.ReportMetric(median(clones), "clone-s")
	b.ReportMetric(0, "ns/op")
}

func (s *start) label(b *testing.B) (took time.Duration) {
	issue, started := must(s.maintainer.OpenIssue("Double numbers", statement)), time.Now()
	if err := s.maintainer.Label(issue, "fencepost"); err != nil {
		b.Fatal(err)
	}
	select {
	case called := <-s.calls:
		took = called.Sub(started)
	case <-time.After(5 * time.Minute):
		b.Fatalf("no model was called: %+v", s.repo.Issue(issue).Comments)
	}
	for s.repo.Check(s.repo.PullFrom(branchOf(issue)).HeadSHA, checkName).Conclusion == "" {
		time.Sleep(50 * time.Millisecond)
	}
	time.Sleep(500 * time.Millisecond) // for the job to give its checkouts back, and its last webhooks to be handled
	return took
}

func (s *start) run(b *testing.B) time.Duration {
	started := time.Now()
	repository := must(local.Open(b.Context(), local.Request{Repo: s.user.Dir, Base: "main"}))
	defer repository.Close()
	if err := repository.UseDefaultWrit(b.Context(), nil); err != nil {
		b.Fatal(err)
	}
	job := runner.Job{ID: "start", Statement: record.Statement{Title: "Double numbers", Body: statement}, Terms: repository.Terms}
	_, err := must(runner.New(b.Context(), s.cfg)).Run(b.Context(), job, runner.Observer{Event: func(context.Context, record.Event) error { return nil }})
	if len(s.calls) == 0 {
		b.Fatalf("no model was called: %v", err)
	}
	return (<-s.calls).Sub(started)
}

func (s *start) check(b *testing.B) time.Duration {
	started := time.Now()
	repository := must(local.Open(b.Context(), local.Request{Repo: s.user.Dir, Base: "main"}))
	f := must(fence.Open(b.Context(), must(fence.NewHost(b.Context(), s.cfg)), repository.Terms))
	must(f.Survey(b.Context()))
	must(f.NewWorkspace(b.Context())) // for the checkout that a verdict lays
	f.Close()
	repository.Close()
	return time.Since(started)
}
