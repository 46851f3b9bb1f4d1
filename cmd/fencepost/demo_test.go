package main

import (
	"encoding/json"
	"io/fs"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/testbed"
)

func (n *newcomer) git(args ...string) string {
	n.Helper()
	cmd := exec.CommandContext(n.Context(), "git", args...)
	cmd.Dir = n.dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		n.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return string(output)
}

func TestPlayingTheMaintainerInTheDemo(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	demo, output, stopped := n.start("demo", "--serve", "--json")
	var line string
	n.until("the demo has printed its line", func() bool {
		line = regexp.MustCompile(`(?m)^\{.*\}\n`).FindString(output())
		return line != ""
	})
	story := `(?s)The model is scripted.*Round 1 of 10 · Failed.*112nd.*Round 2 of 10 · Done.*Review of round 2 · Approved.*fencepost/verified: success` +
		`.*Manifest: valid.*a test was changed.*fencepost/verified: failure`
	if !regexp.MustCompile(story).MatchString(output()) {
		t.Errorf("the demo showed:\n%s", output())
	}
	for quoted := range strings.Lines(string(must(fs.ReadFile(repository, "README.md")))) {
		if comment, ok := strings.CutPrefix(quoted, "> "); ok {
			untimed, _, _ := strings.Cut(comment, "0s of")
			n.finds(output(), untimed)
		}
	}
	n.finds(line, `"outcome":"done","rounds":[{"number":1,"outcome":"failed"},{"number":2,"outcome":"done"}]`)
	var printed map[string]any
	n.ok(json.Unmarshal([]byte(line), &printed))
	given := func(name string) string {
		value, _ := printed[name].(string)
		if value == "" {
			t.Fatalf("%s is not in %s", name, line)
		}
		return value
	}
	given("webhook_url")
	given("webhook_secret")
	api := func(method, path, body string) string {
		request, err := http.NewRequestWithContext(t.Context(), method, given("api_url")+"/repos/"+given("repository")+path, strings.NewReader(body))
		n.ok(err)
		request.Header.Set("Authorization", "Bearer "+given("token"))
		_, reply := n.page(http.DefaultClient.Do(request))
		return reply
	}

	_, page := n.page(http.Get(given("pages_url")))
	n.finds(page, "Choose an account")
	jar, err := cookiejar.New(nil)
	n.ok(err)
	browser := &http.Client{Jar: jar}
	_, page = n.page(browser.Get(given("sign_in_url")))
	jobs := regexp.MustCompile(`id="job-(.+?)"`).FindAllStringSubmatch(page, -1)
	if len(jobs) != 2 {
		t.Fatalf("the list is:\n%s", page)
	}
	honest := jobs[1][1]
	_, page = n.page(browser.Get(given("pages_url") + "/" + honest))
	n.finds(page, "The reviewer approved", "A negative number always gets", "<ins>", "Noticed by", "<polyline")

	n.finds(api(http.MethodPut, "/pulls/4/merge", "{}"), "draft")
	n.finds(api(http.MethodPut, "/pulls/2/merge", `{"merge_method":"squash"}`), `"merged":true`)
	n.git("clone", "-q", given("clone_url"), "clone")
	n.git("-C", "clone", "fetch", "-q", "origin", "refs/fencepost/*:refs/fencepost/*")
	testbed.Write(t, n.dir, testbed.Files{"manifest.json": n.git("-C", "clone", "show", "refs/fencepost/"+honest+"/record:manifest.json")})
	_, key := n.page(http.Get(given("agent_url")))
	n.ok(demo.Process.Signal(os.Interrupt))
	stopped(0)

	verify := "manifest verify " + filepath.Join(n.dir, "manifest.json") + " --repo " + filepath.Join(n.dir, "clone")
	n.run(verify+" --agent "+key, 0, "Traced 1 script in HEAD", "the one that the host verified")
	_, ownKey, ends := n.start("manifest", "key")
	ends(0)
	n.run(verify+" --json --agent "+ownKey(), 1, `"reason":"agent_mismatch"`)
	testbed.Write(t, n.dir, testbed.Files{"clone/ordinal.go": "package ordinal\n"})
	n.run(verify, 1, "changed_piece", "ordinal.go has changes that are not committed")
}
