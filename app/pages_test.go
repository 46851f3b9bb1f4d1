package app_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

// visit signs in afresh at one of the pages' addresses, and returns what is there.
func (w *world) visit(address, login string, status int) string {
	w.Helper()
	link := must(url.Parse(address))
	link.RawQuery += "&login=" + login
	browser := &http.Client{Jar: must(cookiejar.New(nil))}
	reply := must(browser.Do(must(http.NewRequestWithContext(w.Context(), http.MethodGet, link.String(), nil))))
	body := string(must(io.ReadAll(reply.Body)))
	if w.ok(reply.Body.Close()); reply.StatusCode != status {
		w.Fatalf("%s gave %s %d, want %d:\n%s", address, login, reply.StatusCode, status, body)
	}
	return body
}

func TestAJobsPagesAreLinkedAndKeepHiddenTestsHidden(t *testing.T) {
	w := newIdleShellWorld(t, redShellBase())
	front := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(must(url.Parse(w.url))) }})
	t.Cleanup(front.Close)
	w.cfg.PublicURL, w.cfg.App.WebURL = front.URL, w.hub.URL()
	w.cfg.App.ClientID, w.cfg.App.ClientSecret = w.hub.App().ClientID, w.hub.App().ClientSecret
	w.hub.SetCallbackURL(front.URL + "/auth/callback")
	w.plan("if [ $FENCEPOST_ROUND = 1 ]; then echo 'double() { echo 4; }' > calc.sh; exit; fi\n" + shellSolve)
	w.serve()
	hidden := must(w.maintainer.Commit(hub.Commit{Branch: "apart", From: "trunk", Files: hub.Files{"tests/zebra.t": "[ $(double 21) = 42 ] # quagga\n"}}))
	pull := w.ended(w.labelled(statement + "\n\nHidden: apart"))
	w.wantCheck(pull.HeadSHA, "success")

	page := w.check(pull.HeadSHA).DetailsURL
	w.says("the pull request", pull.Body, "]("+page+")")
	roundLink := regexp.MustCompile(`\]\((` + regexp.QuoteMeta(page) + `\?round=1#round-1)\)`).FindStringSubmatch(w.ownComments(pull.Number)[0])
	if roundLink == nil {
		t.Fatalf("the first round's comment has no link to it:\n%s", w.ownComments(pull.Number)[0])
	}
	w.says("the job's page", w.visit(roundLink[1], "triager", http.StatusOK),
		"Double numbers", "1 hidden test did not pass", "double() { echo 4; }", "/commit/"+pull.HeadSHA, "manifest.json")
	for _, address := range []string{page, page + "/record.json", page + "/manifest.json"} {
		w.visit(address, "stranger", http.StatusNotFound)
	}

	// A person's push is judged by a job of its own.
	head := must(w.maintainer.Commit(hub.Commit{Branch: pull.Head, Files: hub.Files{"calc.sh": "double() { echo $(($1 + 2)); }\n"}}))
	w.quiet()
	judged := w.check(head).DetailsURL
	w.says("the head's page", w.visit(judged, "maintainer", http.StatusOK), "Head "+head[:7], "1 hidden test did not pass")

	for _, address := range []string{front.URL + "/jobs", page, page + "/record.json", page + "/manifest.json", judged, judged + "/record.json"} {
		body := w.visit(address, "maintainer", http.StatusOK)
		for _, secret := range []string{"zebra", "quagga", hidden[:7]} {
			if strings.Contains(body, secret) {
				t.Errorf("%s shows %q", address, secret)
			}
		}
	}
}
