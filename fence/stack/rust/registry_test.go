package rust

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/testbed"
)

func TestTheOperatorsMirrorIsReachedWithItsToken(t *testing.T) {
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "made-up-token":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/index/config.json":
			_, _ = fmt.Fprintf(w, `{"dl": "http://%s/files/{lowerprefix}/{crate}-{version}", "auth-required": true}`, r.Host)
		default:
			_, _ = fmt.Fprint(w, "served ", r.URL.Path)
		}
	}))
	defer mirror.Close()
	home := t.TempDir()
	t.Setenv("CARGO_HOME", home)
	testbed.Write(t, home, testbed.Files{
		"config.toml":      "[source.crates-io]\nreplace-with = \"ours\"\n[registries.ours]\nindex = \"sparse+" + mirror.URL + "/index/\"\n",
		"credentials.toml": "[registries.ours]\ntoken = \"made-up-token\"\n",
	})
	proxy, err := operatorRegistry()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"/config.json": `{"dl": "http://127.0.0.1:3141/download/{crate}/{version}/{sha256-checksum}"}`,
		"/na/me/name":  "served /index/na/me/name",
		"/download/Name/1.0.0+a/" + strings.Repeat("0", 64): "served /files/na/me/Name-1.0.0+a",
		"/download/../../other":                             "the path is not a plain one\n",
	} {
		reply := httptest.NewRecorder()
		proxy.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		if got := reply.Body.String(); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}

	testbed.Write(t, home, testbed.Files{"config.toml": "[source.crates-io]\nreplace-with = \"ours\"\n[source.ours]\ndirectory = \"/vendor\"\n"})
	if _, err := operatorRegistry(); err == nil || !strings.Contains(err.Error(), "not sparse") {
		t.Errorf("a replacement that cannot be served gave %v", err)
	}
}
