package python

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestTheIndexKeepsCredentialsOnTheHost(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "elsewhere "+r.URL.Path+r.Header.Get("Authorization"))
	}))
	defer elsewhere.Close()
	private := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != "secret":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/second/words/":
			_, _ = io.WriteString(w, `<a href="../../own/a.whl?x=1&amp;y=2#sha256=00">a</a><a href='`+elsewhere.URL+`/b.whl'>b</a>`)
		case r.URL.String() == "/own/a.whl?x=1&y=2":
			_, _ = io.WriteString(w, "own")
		default:
			http.NotFound(w, r)
		}
	}))
	defer private.Close()
	base, _ := url.Parse(private.URL)
	base.User = url.UserPassword("operator", "secret")
	x := &index{upstreams: []*url.URL{base.JoinPath("first"), base.JoinPath("second")}}
	ask := func(method, target string) (int, string) {
		reply := httptest.NewRecorder()
		x.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), method, target, nil))
		return reply.Code, reply.Body.String()
	}

	_, page := ask(http.MethodGet, "/simple/words/")
	links := link.FindAllStringSubmatch(page, -1)
	if len(links) != 2 || strings.Contains(page, "secret") || strings.Contains(page, "127.0.0.1") || !strings.Contains(page, "/a.whl#sha256=00") {
		t.Fatalf("the page is %s", page)
	}
	own, _, _ := strings.Cut(strings.Trim(links[0][1], `"`), "#")
	for target, want := range map[string]string{own: "own", strings.Trim(links[1][1], `"`) + ".metadata": "elsewhere /b.whl.metadata"} {
		if _, got := ask(http.MethodGet, target); got != want {
			t.Errorf("%s gave %q, want %q", target, got, want)
		}
	}
	for _, target := range []string{"/files/unlisted/a.whl", "/simple/../own/", "/own/a.whl", "/simple/absent/"} {
		if code, _ := ask(http.MethodGet, target); code != http.StatusNotFound {
			t.Errorf("%s gave %d", target, code)
		}
	}
	if code, _ := ask(http.MethodPost, own); code != http.StatusMethodNotAllowed {
		t.Errorf("a write gave %d", code)
	}
}
