package hub_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"

	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/hubtest"
)

const owner, name = "acme", "calc"

// world is a validated stand-in with one repository, and the clients that act on it.
type world struct {
	*testing.T
	hub        *hub.Hub
	repo       *hub.Repo
	maintainer *hub.Person
	app        *github.Client // the installation's
}

func newWorld(t *testing.T, options hub.RepoOptions) *world {
	t.Parallel()
	return worldOn(t, hubtest.New(t), options)
}

// newUnvalidatedWorld is for requests that break GitHub's description on purpose.
func newUnvalidatedWorld(t *testing.T) *world {
	t.Parallel()
	h := must(hub.Start(hub.Options{Dir: t.TempDir()}))
	t.Cleanup(func() { check(h.Close()) })
	return worldOn(t, h, hub.RepoOptions{})
}

func worldOn(t *testing.T, h *hub.Hub, options hub.RepoOptions) *world {
	w := &world{T: t, hub: h, repo: must(h.CreateRepo(options))}
	w.maintainer = w.repo.As("maintainer")
	w.app = w.client(w.installation(nil))
	return w
}

// must and check are for set-up, and for calls whose failure has nothing to teach.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// got is must for go-github.
func got[T any](value T, _ *github.Response, err error) T { return must(value, err) }

// failure is the error of a go-github call.
func failure[T any](_ T, _ *github.Response, err error) error { return err }

func (w *world) equal(got, want any) {
	w.Helper()
	if !reflect.DeepEqual(got, want) {
		w.Errorf("got %#v, want %#v", got, want)
	}
}

func (w *world) contains(text, part string) {
	w.Helper()
	if !strings.Contains(text, part) {
		w.Errorf("%q lacks %q", text, part)
	}
}

func (w *world) refused(err error, status int, message string) {
	w.Helper()
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok || refusal.Response.StatusCode != status || !strings.Contains(refusal.Error(), message) {
		w.Errorf("got %v, want %d %s", err, status, message)
	}
}

// network is a transport of the test's own, which no proxy setting reaches.
func (w *world) network() http.RoundTripper {
	transport := &http.Transport{}
	w.Cleanup(transport.CloseIdleConnections)
	return transport
}

func (w *world) client(transport http.RoundTripper) *github.Client {
	return must(github.NewClient(&http.Client{Transport: transport}).WithEnterpriseURLs(w.hub.APIURL(), w.hub.APIURL()))
}

func (w *world) as(login string) *github.Client {
	return w.client(w.network()).WithAuthToken(w.repo.As(login).Token())
}

func (w *world) jwt() *ghinstallation.AppsTransport {
	transport := must(ghinstallation.NewAppsTransport(w.network(), w.hub.App().ID, w.hub.App().PrivateKey))
	transport.BaseURL = w.hub.APIURL()
	return transport
}

func (w *world) installation(options *github.InstallationTokenOptions) *ghinstallation.Transport {
	transport := ghinstallation.NewFromAppsTransport(w.jwt(), w.repo.InstallationID())
	transport.InstallationTokenOptions = options
	return transport
}

func (w *world) token(options *github.InstallationTokenOptions) string {
	return must(w.installation(options).Token(w.Context()))
}

// send makes a request by hand, and decodes a JSON object in reply.
func (w *world) send(method, url, token, body string) (int, map[string]any) {
	request := must(http.NewRequestWithContext(w.Context(), method, url, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	reply := must(w.network().RoundTrip(request))
	defer func() { check(reply.Body.Close()) }()
	var decoded map[string]any
	check(json.Unmarshal(must(io.ReadAll(reply.Body)), &decoded))
	return reply.StatusCode, decoded
}

// openPull opens a pull request of one commit.
func (w *world) openPull(branch string) int {
	must(w.maintainer.Commit(hub.Commit{Branch: branch, Files: hub.Files{branch + ".txt": "one\n"}}))
	return must(w.maintainer.OpenPull(hub.NewPull{Head: branch}))
}

// events lists the webhooks from a position on, as "EVENT ACTION by SENDER".
func (w *world) events(from int) []string {
	var events []string
	for _, d := range w.hub.Deliveries()[from:] {
		var payload struct{ Sender struct{ Login string } }
		check(json.Unmarshal(d.Payload, &payload))
		events = append(events, d.Event+" "+d.Action+" by "+payload.Sender.Login)
	}
	return events
}

func lastEvent[T any](w *world) T {
	deliveries := w.hub.Deliveries()
	d := deliveries[len(deliveries)-1]
	return must(github.ParseWebHook(d.Event, d.Payload)).(T)
}

// clone is a folder that real git works in.
type clone struct {
	*world
	dir string
}

func (w *world) clone(url string) clone {
	c := clone{w, w.TempDir()}
	c.git("clone", url, ".")
	return c
}

func (w *world) cloneURL(token string) string {
	return strings.Replace(w.repo.CloneURL(), "://", "://x-access-token:"+token+"@", 1)
}

func (c clone) try(args ...string) (string, error) {
	cmd := exec.CommandContext(c.Context(), "git", append([]string{"-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"}, args...)...)
	cmd.Dir = c.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (c clone) git(args ...string) string {
	c.Helper()
	out, err := c.try(args...)
	if err != nil {
		c.Fatalf("git %s: %v\n%s", args[0], err, out)
	}
	return out
}

func (c clone) fails(message string, args ...string) {
	c.Helper()
	if out, err := c.try(args...); err == nil || !strings.Contains(out, message) {
		c.Errorf("git %s: got %v, want a failure with %q:\n%s", args[0], err, message, out)
	}
}

func (c clone) commit(path, content string) string {
	root := must(os.OpenRoot(c.dir))
	defer func() { check(root.Close()) }()
	check(root.MkdirAll(".github/workflows", 0o700))
	check(root.WriteFile(path, []byte(content), 0o600))
	c.git("add", ".")
	c.git("commit", "-m", "Change "+path)
	return c.git("rev-parse", "HEAD")
}

// download fetches an address with no credentials.
func (w *world) download(url string) string {
	reply := must(w.network().RoundTrip(must(http.NewRequestWithContext(w.Context(), http.MethodGet, url, nil))))
	defer func() { check(reply.Body.Close()) }()
	return string(must(io.ReadAll(reply.Body)))
}
