package endurance

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/internal/store/postgrestest"
	"github.com/fencepost/fencepost/internal/testbed"
)

const (
	checkName = "fencepost/verified"
	modelKey  = "planted-model-key"
	bystander = "planted-variable" // in the server's environment, and no concern of Fencepost's

	mostRounds      = 3
	mostCost        = 0.3
	dollarsAToken   = 2e-6
	jobsARepository = 50
)

// project has the cheapest suite that there can be.
var project = hub.Files{
	"double.sh":            "echo 0\n",
	"tests/double_test.sh": `env; test "$(sh double.sh 2)" = 4` + "\n",
	"tests/run.sh": `exec >report.xml
echo '<testsuite name="shell">'
for file in tests/*_test.sh; do
	output=$(. "./$file") && result= || result="<failure><![CDATA[$output]]></failure>"
	echo "<testcase name=\"$file\">$result</testcase>"
done
echo '</testsuite>'
`,
	".github/fencepost.yml": `commands:
  test: sh tests/run.sh
  report: report.xml
  tests: [tests]
  canary: { file: "tests/{name}_test.sh", text: "false {name}" }
`,
}

// world is GitHub, a model, a database, and the proxy through which GitHub reaches whichever server is up.
type world struct {
	*testing.T
	dir      string
	database string
	hub      *hub.Hub
	model    *model.Server
	front    atomic.Pointer[url.URL]
	url      string
	// fuse counts down the requests to GitHub and to the model. At zero, victim is killed before it has its answer.
	fuse   atomic.Int64
	victim atomic.Pointer[os.Process]
	open   func() *store.Store

	secrets []string // none may be seen anywhere

	mu         sync.Mutex
	random     *rand.Rand
	modelFails float64 // the share of calls that do
	stalls     bool    // a worker is paused, and so may send one last call
	repos      map[string]*hub.Repo
	jobs       []*job
	servers    []*server
	modelHeard []string // each tool's result
}

func newWorld(t *testing.T, database string) *world {
	t.Parallel()
	w := &world{T: t, dir: t.TempDir(), database: database, random: rand.New(rand.NewPCG(*seed, 0)), repos: map[string]*hub.Repo{}}
	if database == "" {
		w.database = filepath.Join(w.dir, "fencepost.db")
	}
	w.moveTo(w.database)
	w.hub = must(hub.Start(hub.Options{Dir: t.TempDir(), Inspect: func(hub.Exchange) { w.countRequest() }}))
	w.model = must(model.Start(model.Script{Key: modelKey, Plays: []model.Play{{Respond: w.write}, {Role: model.Reviewer, Respond: w.review}}}))
	proxy := httptest.NewServer(http.HandlerFunc(w.forward))
	w.url = proxy.URL
	w.hub.SetWebhookURL(w.url + "/webhook")
	w.hub.SetCallbackURL(w.url + "/auth/callback")
	t.Cleanup(func() {
		w.ok(w.hub.Close())
		w.model.Close()
		proxy.Close()
		w.ok(w.records().Close())
	})
	app := w.hub.App()
	w.secrets = []string{
		modelKey, bystander, postgrestest.Password, app.WebhookSecret, app.ClientSecret, lineOf(app.PrivateKey),
		"ghs_",             // an installation's token
		"eC1hY2Nlc3MtdG9r", // the same, as git sends it
		"eyJhbGciOiJSUzI1", // the App's own token
	}
	testbed.Write(t, w.dir, testbed.Files{
		"key.pem": string(app.PrivateKey), "secret": app.WebhookSecret, "client-secret": app.ClientSecret,
		"config.yaml": fmt.Sprintf(`
holders:
  default: { harness: builtin, provider: anthropic, model: scripted, base_url: %q, api_key_env: MODEL_KEY, price: { input: 0, output: %g } }
limits: { rounds: %d, cost: %g }
app: { id: %d, private_key_file: key.pem, webhook_secret_file: secret, client_id: %q, client_secret_file: client-secret, api_url: %q }
accounts: [acme, globex, initech]
listen: 127.0.0.1:0
public_url: %q
server: { metrics_listen: "127.0.0.1:0", writes_an_hour: 1000000, daily_cost: 10000, reserve: 16MiB }
`, w.model.URL, dollarsAToken*1e6, mostRounds, mostCost, app.ID, app.ClientID, w.hub.APIURL(), w.url),
	})
	return w
}

func lineOf(pem []byte) string { return strings.Split(string(pem), "\n")[5] }

// moveTo makes the servers that start from now on use another database, and returns the last one.
func (w *world) moveTo(database string) (last string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	last, w.database = w.database, database
	if store.IsURL(database) {
		database += "&application_name=test"
	}
	w.open = sync.OnceValue(func() *store.Store { return must(store.Open(context.Background(), database)) })
	return last
}

func (w *world) records() *store.Store {
	w.mu.Lock()
	open := w.open
	w.mu.Unlock()
	return open()
}

func (w *world) forward(reply http.ResponseWriter, request *http.Request) {
	down := func(reply http.ResponseWriter, _ *http.Request, _ error) { reply.WriteHeader(http.StatusBadGateway) }
	target := w.front.Load()
	if target == nil {
		down(reply, request, nil)
		return
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler, request.Close = down, true
	proxy.ServeHTTP(reply, request)
}

func (w *world) countRequest() {
	if w.fuse.Add(-1) == 0 {
		_ = w.victim.Load().Kill() // it may be dead already
	}
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) intN(n int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.random.IntN(n)
}

func (w *world) until(what string, holds func() bool) {
	w.Helper()
	for began := time.Now(); !holds(); time.Sleep(min(time.Millisecond+time.Since(began)/10, 200*time.Millisecond)) {
		if time.Since(began) > 10*time.Minute {
			w.Fatalf("gave up waiting until %s", what)
		}
	}
}

// misbehave makes GitHub and the model fail at random until the function that it returns is called.
func (w *world) misbehave(chaos hub.Chaos) (stop func()) {
	chaos.Seed, chaos.Hang = *seed, 200*time.Millisecond
	stopHub := w.hub.FailAtRandom(chaos)
	setModel := func(share float64) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.modelFails = share
	}
	setModel(2 * chaos.Rate)
	return func() {
		stopHub()
		setModel(0)
	}
}

// settle waits until every job has ended on GitHub and no task is left.
func (w *world) settle() {
	w.Helper()
	for _, j := range w.jobs {
		w.until(j.String()+" has ended", j.over)
	}
	w.until("no task is left", func() bool {
		w.ok(w.hub.Flush(w.Context()))
		return len(must(w.records().Backlogs(w.Context()))) == 0
	})
}

// idle reports whether no task is in hand.
func (w *world) idle() bool {
	return !slices.ContainsFunc(must(w.records().Backlogs(w.Context())), func(b store.Backlog) bool { return b.State == "running" })
}
