package app_test

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fencepost/fencepost/app"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/hubtest"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/internal/testbed"
)

const (
	checkName = "fencepost/verified"
	statement = "`Double` should return twice its argument."

	stub       = "package calc\n\nfunc Double(n int) int { return 0 }\n"
	doubleTest = "package calc\n\nimport \"testing\"\n\nfunc TestDouble(t *testing.T) {\n\tif Double(2) != 4 {\n\t\tt.Fatal(\"not doubled\")\n\t}\n}\n"
)

// What the writer does to redBase in a round.
const (
	solve = `sed -i 's/return .* }/return 2 * n }/' calc.go
` + accountOfSolving
	accountOfSolving = `echo '{"event":"commit_ready","summary":"Multiplied by two.","unsettled":["Overflow"]}' > "$FENCEPOST_REPLY"
`
	solveInRoundTwo = `if [ "$FENCEPOST_ROUND" = 1 ]; then sed -i 's/return 0/return 3/' calc.go; exit; fi
` + solve
)

// redBase is a Go project, for the few tests that are worth a compiler.
func redBase() hub.Files {
	return hub.Files{"go.mod": "module example.invalid/calc\n\ngo 1.22\n", "calc.go": stub, "calc_test.go": doubleTest}
}

// world is a stand-in for GitHub with one repository, and a real server whose writer is a shell script.
type world struct {
	*testing.T
	hub                  *hub.Hub
	repo                 *hub.Repo
	maintainer, stranger *hub.Person
	cfg                  *config.Operator
	writerDir            string
	url                  string
	stop                 func()
	queues               *sql.DB // the server's database, for quiet
}

// newWorld starts the server. Unless options say otherwise, the base is redShellBase.
func newWorld(t *testing.T, options hub.RepoOptions) *world {
	t.Helper()
	w := newIdleWorld(t, options)
	w.serve()
	return w
}

func newIdleWorld(t *testing.T, options hub.RepoOptions) *world {
	t.Helper()
	t.Parallel()
	w := &world{T: t, hub: hubtest.New(t), writerDir: t.TempDir()}
	options.DefaultBranch, options.Public = "trunk", true
	options.People = map[string]hub.Permission{"maintainer": hub.Maintain, "triager": hub.Triage}
	if options.Files == nil {
		options.Files = redShellBase()
	}
	w.repo = must(w.hub.CreateRepo(options))
	w.maintainer, w.stranger = w.repo.As("maintainer"), w.repo.As("stranger")
	w.cfg = operator(t, w.hub)
	w.cfg.Holders = map[string]config.Holder{"default": {
		Harness: "command", Mounts: []string{w.writerDir},
		Command: []string{"sh", "-c", fmt.Sprintf("while [ -e %[1]s/hold ]; do sleep 0.05; done; . %[1]s/${FENCEPOST_ROLE:-writer}", w.writerDir)},
	}}
	w.ok(os.Chmod(w.writerDir, 0o755))
	w.plan(shellSolve + accountOfSolving)
	return w
}

// emptyDatabase spares each test the migrations, which are slow under the race detector.
var emptyDatabase = sync.OnceValue(func() string {
	dir := must(os.MkdirTemp("", "fencepost-"))
	defer func() { _ = os.RemoveAll(dir) }()
	file := filepath.Join(dir, "fencepost.db")
	if err := must(store.Open(context.Background(), file)).Close(); err != nil {
		panic(err)
	}
	return string(must(os.ReadFile(file)))
})

func operator(t testing.TB, h *hub.Hub) *config.Operator {
	t.Helper()
	home := t.TempDir()
	testbed.Write(t, home, testbed.Files{"key.pem": string(h.App().PrivateKey), "fencepost.db": emptyDatabase()})
	return &config.Operator{
		Home: home, CacheDir: testbed.CacheDir(t), Database: filepath.Join(home, "fencepost.db"), Workers: 2, Accounts: []string{"ACME"},
		App: config.App{ID: h.App().ID, PrivateKeyFile: filepath.Join(home, "key.pem"), WebhookSecret: h.App().WebhookSecret, APIURL: h.APIURL()},
	}
}

// must is for setting a scene, where an error is a bug in the test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func listen() net.Listener {
	return must(new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0"))
}

func (w *world) serve() {
	w.Helper()
	server, err := app.New(w.Context(), w.cfg, slog.New(slog.NewTextHandler(w.Output(), nil)))
	w.ok(err)
	listener := listen()
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- server.Serve(ctx, listener) }()
	w.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-stopped; err != nil {
			w.Errorf("serve: %v", err)
		}
	})
	w.Cleanup(w.stop)
	w.announce(listener)
}

func (w *world) announce(listener net.Listener) {
	w.url = "http://" + listener.Addr().String()
	w.hub.SetWebhookURL(w.url + "/webhook")
}

// plan says what the writer does from now on.
func (w *world) plan(script string) { w.planFor("writer", script) }

func (w *world) planFor(role, script string) {
	testbed.Write(w, w.writerDir, testbed.Files{role: script})
}

// hold keeps the writer from starting its round until release is called.
func (w *world) hold() (release func()) {
	testbed.Write(w, w.writerDir, testbed.Files{"hold": ""})
	return func() { testbed.Write(w, w.writerDir, testbed.Files{"hold": testbed.Removed}) }
}

func (w *world) labelled(body string) int {
	issue := must(w.maintainer.OpenIssue("Double numbers", body))
	w.ok(w.maintainer.Label(issue, "fencepost"))
	return issue
}

func (w *world) relabel(issue int) {
	w.ok(w.maintainer.Unlabel(issue, "fencepost"))
	w.ok(w.maintainer.Label(issue, "fencepost"))
}

// nextSecond lets GitHub's clock, which counts whole seconds, tell what follows from what went before.
func (w *world) nextSecond() {
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
}

// until asks less often the longer it has waited, so that a busy machine is not made busier.
func (w *world) until(what string, holds func() bool) {
	w.Helper()
	for start := time.Now(); !holds(); time.Sleep(min(20*time.Millisecond+time.Since(start)/8, 250*time.Millisecond)) {
		if time.Since(start) > 5*time.Minute {
			w.Fatalf("gave up waiting until %s", what)
		}
	}
}

// quiet waits until every webhook has been sent and no task is left, but for those of the queues named.
func (w *world) quiet(except ...string) {
	w.Helper()
	if w.queues == nil {
		w.queues = must(sql.Open("sqlite", w.cfg.Database+"?_busy_timeout=30000"))
		w.Cleanup(func() { _ = w.queues.Close() })
	}
	w.until("the server is idle", func() bool {
		w.ok(w.hub.Flush(w.Context()))
		var busy bool
		w.ok(w.queues.QueryRowContext(w.Context(), `SELECT EXISTS (SELECT 1 FROM river_job WHERE state <> 'completed' AND instr($1, queue) = 0)`,
			strings.Join(except, " ")).Scan(&busy))
		return !busy
	})
}

func branchOf(issue int) string { return fmt.Sprint("fencepost/issue-", issue) }

// running waits until the issue's job has its pull request and its check.
func (w *world) running(issue int) (pull hub.Pull) {
	w.Helper()
	w.until("the job is running", func() bool {
		pull = w.repo.PullFrom(branchOf(issue))
		return pull.Open && w.check(pull.HeadSHA).Status == "in_progress"
	})
	return pull
}

// ended waits for the server to finish, makes sure that no check hangs, and returns the issue's pull request.
func (w *world) ended(issue int) hub.Pull {
	w.Helper()
	w.quiet()
	w.noCheckHangs()
	return w.repo.PullFrom(branchOf(issue))
}

func (w *world) noCheckHangs() {
	w.Helper()
	for _, run := range w.repo.AllCheckRuns() {
		if run.Name != checkName || !slices.Contains([]string{"success", "failure", "action_required"}, run.Conclusion) {
			w.Errorf("check run %q on %s is %s %q", run.Title, run.HeadSHA, run.Status, run.Conclusion)
		}
	}
}

func (w *world) check(commit string) hub.CheckRun { return w.repo.Check(commit, checkName) }

func (w *world) wantCheck(commit, conclusion string, words ...string) {
	w.Helper()
	run := w.check(commit)
	if run.Conclusion != conclusion {
		w.Errorf("the check on %.7s is %q (%s), want %s", commit, run.Conclusion, run.Title, conclusion)
	}
	w.says("the check", run.Title+"\n"+run.Summary, words...)
}

// wantPassing makes sure that no other commit has ever had a passing check.
func (w *world) wantPassing(commits ...string) {
	w.Helper()
	var passing []string
	for _, run := range w.repo.AllCheckRuns() {
		if run.Conclusion == "success" {
			passing = append(passing, run.HeadSHA)
		}
	}
	if !slices.Equal(passing, commits) {
		w.Errorf("passing checks on %v, want on %v", passing, commits)
	}
}

func (w *world) says(what, text string, words ...string) {
	w.Helper()
	for _, word := range words {
		if !strings.Contains(strings.ToLower(text), strings.ToLower(word)) {
			w.Errorf("%s does not say %q:\n%s", what, word, text)
		}
	}
}

// wantComments makes sure that the App's comments there are as many as words, and that each says its own.
func (w *world) wantComments(number int, words ...string) {
	w.Helper()
	bodies := w.ownComments(number)
	if len(bodies) != len(words) {
		w.Fatalf("#%d has %d comments by the App, want %d:\n%s", number, len(bodies), len(words), strings.Join(bodies, "\n=====\n"))
	}
	for i, body := range bodies {
		w.says(fmt.Sprintf("comment %d on #%d", i+1, number), body, words[i])
	}
}

// wantNothingOpened makes sure that the App has made no ref, pull request or job's check.
func (w *world) wantNothingOpened() {
	w.Helper()
	if refs := w.refs("fencepost/"); len(refs) > 0 {
		w.Errorf("refs were made: %v", refs)
	}
	for _, run := range w.repo.AllCheckRuns() {
		if strings.HasPrefix(run.ExternalID, "job:") {
			w.Errorf("a check was made: %+v", run)
		}
	}
}

// refs lists the refs whose names hold part.
func (w *world) refs(part string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.repo.Refs())), func(name string) bool { return !strings.Contains(name, part) })
}

// kept returns the commit of the only ref under refs/fencepost/ that ends in name.
func (w *world) kept(name string) string {
	w.Helper()
	refs := slices.DeleteFunc(w.refs("refs/fencepost/"), func(ref string) bool { return !strings.HasSuffix(ref, "/"+name) })
	if len(refs) != 1 {
		w.Fatalf("the refs for %s are %v", name, refs)
	}
	return w.repo.Ref(refs[0])
}

func (w *world) git(args ...string) string {
	w.Helper()
	output, err := exec.CommandContext(w.Context(), "git", append([]string{"--git-dir", w.repo.GitDir()}, args...)...).CombinedOutput()
	if err != nil {
		w.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// branch pushes one commit to a branch, on top of from.
func (w *world) branch(name, from string) string {
	return must(w.maintainer.Commit(hub.Commit{Branch: name, From: from, Files: hub.Files{name + ".txt": name}}))
}

// propose opens a pull request and waits for its check.
func (w *world) propose(branch, base string) int {
	w.Helper()
	number := must(w.stranger.OpenPull(hub.NewPull{Head: branch, Base: base}))
	w.quiet("writers")
	return number
}
