package main

import (
	"context"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/hubtest"
	"github.com/fencepost/fencepost/internal/testbed"
)

// register fills in the form at the address that setup printed, and goes through GitHub's page as an admin.
func (n *newcomer) register(link string) (address, body string) {
	_, form := n.page(http.Get(link))
	field := regexp.MustCompile(`action="(.*)">\s*<input type="hidden" name="manifest" value="(.*)">`).FindStringSubmatch(form)
	if field == nil {
		n.Fatalf("there is no form in:\n%s", form)
	}
	return n.page(http.PostForm(html.UnescapeString(field[1]), url.Values{"manifest": {html.UnescapeString(field[2])}, "login": {"admin"}}))
}

// spareAddress gives a port that has to be known beforehand. On a host of its own, no other test can take it meanwhile.
func (n *newcomer) spareAddress(host string) string {
	spare, err := new(net.ListenConfig).Listen(context.Background(), "tcp", host+":0")
	n.ok(err)
	n.ok(spare.Close())
	return spare.Addr().String()
}

func (n *newcomer) printedLink(output func() string, pattern string) (link string) {
	n.until("setup prints its address", func() bool {
		link = regexp.MustCompile(pattern).FindString(output())
		return link != ""
	})
	return link
}

func TestSettingUpForOnesOwnAccount(t *testing.T) {
	t.Parallel()
	n, github := newNewcomer(t), hubtest.New(t)
	_, err := github.CreateRepo(hub.RepoOptions{NotInstalled: true, People: map[string]hub.Permission{"admin": hub.Admin}})
	n.ok(err)
	listen := n.spareAddress("127.0.0.43")
	n.env = append(n.env, "FENCEPOST_LISTEN="+listen)
	n.run("setup --url http://"+listen, 2, "GitHub cannot reach 127.0.0.43")

	_, output, ends := n.start("setup", "--github", github.URL(), "--url", "http://"+listen)
	n.register(n.printedLink(output, `http://\S+\?local`))
	ends(0, "Webhooks arrive", "Name the model that writes", "fencepost require admin/REPO")
	first := github.App().ID
	n.run("doctor", 1, "works for admin", "none yet; install the App at "+github.URL(), "configured at http://"+listen+"/jobs", "no holder named")

	n.run("setup --org acme", 2, "which admin owns", "--replace")
	_, output, ends = n.start("setup", "--org", "acme", "--replace")
	n.register(n.printedLink(output, `http://\S+/setup/\w+`))
	ends(0, "fencepost require acme/REPO")
	if github.App().ID == first {
		t.Error("no new App was registered")
	}
	n.finds(n.read(filepath.Join(n.dir, "fencepost", "config.yaml")), fmt.Sprint("id: ", github.App().ID))
}

func TestFromSetupToAMerge(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	github := hubtest.New(t)
	files := hub.Files{}
	for path, content := range project {
		files[strings.TrimPrefix(path, "repo/")] = content
	}
	repo, err := github.CreateRepo(hub.RepoOptions{Files: files, NotInstalled: true, People: map[string]hub.Permission{"admin": hub.Admin}})
	n.ok(err)
	admin := repo.As("admin")
	_, err = admin.Commit(hub.Commit{Branch: "early", Files: hub.Files{"README": "Adds.\n"}})
	n.ok(err)
	early, err := admin.OpenPull(hub.NewPull{Head: "early"})
	n.ok(err)

	listen := n.spareAddress("127.0.0.42")
	var misrouted atomic.Bool
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: listen})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	forward := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !misrouted.Load() { // otherwise it answers 200 itself
			proxy.ServeHTTP(w, r)
		}
	})
	tunnel, nextTunnel := httptest.NewServer(forward), httptest.NewServer(forward)
	t.Cleanup(tunnel.Close)
	t.Cleanup(nextTunnel.Close)

	file, home := filepath.Join(n.dir, "new", "config.yaml"), filepath.Join(n.dir, "state")
	n.env = append(n.env, "FENCEPOST_CONFIG="+file, "FENCEPOST_LISTEN="+listen, "GH_ENTERPRISE_TOKEN="+admin.Token())
	n.run("setup --github "+github.URL(), 2, "no public address", "cloudflared tunnel --url http://"+listen)

	const mine = "# The writer.\nholders:\n  default: {harness: command, command: [sed, -i, s/-1/a + b/, add.go]}\nreviewer: none\n"
	testbed.Write(t, n.dir, testbed.Files{"new/config.yaml": mine})
	_, output, ends := n.start("setup", "--github", github.URL(), "--org", "acme", "--url", tunnel.URL)
	link := n.printedLink(output, regexp.QuoteMeta(tunnel.URL)+`/setup/\w+`)
	for address, words := range map[string]string{tunnel.URL + "/setup/guess": "being set up", link + "/done?code=1&state=guess": "did not start"} {
		_, body := n.page(http.Get(address))
		n.finds(body, words)
	}
	github.Fail(hub.Failure{Path: "/conversions", Times: 1})
	back, body := n.register(link)
	n.finds(body, "Reload")
	_, body = n.page(http.Get(back))
	n.finds(body, github.URL()+"/apps/fencepost-acme/installations/new")
	ends(0, "Webhooks arrive at "+tunnel.URL+"/webhook", "fencepost require acme/REPO")

	app := github.App()
	n.finds(n.read(file), mine, "public_url: "+tunnel.URL, "client_id: "+app.ClientID)
	for name, want := range map[string]os.FileMode{"": 0o700, "private-key.pem": 0o600, "webhook-secret": 0o600, "client-secret": 0o600} {
		if info, err := os.Stat(filepath.Join(home, fmt.Sprint("app-", app.ID), name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%q: %v, %v; want the mode %v", name, info, err, want)
		}
	}
	signedIn, err := admin.Authorize("?client_id=" + app.ClientID)
	n.finds(fmt.Sprint(signedIn, err), tunnel.URL+"/auth/callback?")

	// The App is installed while the server is down, and the tunnel comes back under another name.
	n.run("require acme/calc", 2, "not installed on acme/calc")
	n.ok(admin.Install())
	n.ok(github.Flush(n.ctx))
	misrouted.Store(true)
	n.run("setup --url "+nextTunnel.URL, 1, "answered by something other than Fencepost")
	misrouted.Store(false)
	n.run("setup --json", 0, `"webhooks_arrive":true`, `"webhook_url":"`+nextTunnel.URL)

	n.run("require acme/calc", 0, "is required on main")
	n.ok(admin.SetStatus("early", hub.Status{Context: "fencepost/verified", State: "success"}))
	_, err = admin.Merge(early, "merge")
	n.finds(fmt.Sprint(err), "not set by the expected GitHub app")

	server, _, stopped := n.start("serve")
	passes := func(pull hub.Pull) bool {
		return !pull.Draft && repo.Check(pull.HeadSHA, "fencepost/verified").Conclusion == "success"
	}
	n.until("the repository has its label, and the open pull request its check", func() bool {
		return passes(repo.Pull(early)) && slices.Contains(repo.Labels(), "fencepost")
	})
	_, err = admin.Merge(early, "merge")
	n.ok(err)
	n.run("setup", 0, "Webhooks arrive")
	n.run("doctor", 0, "the newest reached "+nextTunnel.URL, "the check is required on main, from this App alone")

	// The permissions that setup asked for are enough for a whole job.
	issue, err := admin.OpenIssue("Add two numbers", "Add returns the sum.", "fencepost")
	n.ok(err)
	branch := fmt.Sprint("fencepost/issue-", issue)
	n.until("the job is done", func() bool { return passes(repo.PullFrom(branch)) })
	_, err = admin.Merge(repo.PullFrom(branch).Number, "squash")
	n.ok(err)
	n.ok(server.Process.Signal(os.Interrupt))
	stopped(0)

	_, err = admin.Commit(hub.Commit{Branch: "urgent"})
	n.ok(err)
	urgent, err := admin.OpenPull(hub.NewPull{Head: "urgent"})
	n.ok(err)
	_, err = admin.Merge(urgent, "merge")
	n.finds(fmt.Sprint(err), `"fencepost/verified" is expected`)
	n.run("require acme/calc --off --config "+os.DevNull+" --github "+github.URL(), 0, "is not required on main")
	_, err = admin.Merge(urgent, "merge")
	n.ok(err)

	for _, path := range append(n.printed, file) {
		for _, secret := range []string{app.WebhookSecret, app.ClientSecret, "PRIVATE KEY", admin.Token()} {
			if text := n.read(path); strings.Contains(text, secret) {
				t.Errorf("a secret is in:\n%s", text)
			}
		}
	}
}
