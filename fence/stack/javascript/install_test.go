package javascript

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/fencepost/fencepost/fence/stack/registry"
)

func TestChooseNode(t *testing.T) {
	var nodes []toolchain
	for _, version := range []string{"20.20.2", "24.1.0", "22.3.0", "22.14.0"} {
		nodes = append(nodes, toolchain{version: semver.MustParse(version)})
	}
	for _, c := range []struct{ pin, engines, want string }{
		{"", "", "20.20.2"},
		{"v22.14.0", ">=18", "22.14.0"},
		{"22.1.0", "", "22.3.0"},
		{"16", "", "20.20.2"},
		{"", "^22.12.0 || >=26", "22.14.0"},
		{"", "14.x", "20.20.2"},
		{"26", "", "`.nvmrc` asks for Node.js 26"},
		{"", ">= 25", "`package.json` asks for Node.js >= 25"},
	} {
		node, err := chooseNode(nodes, wish{".nvmrc", c.pin}, wish{"package.json", c.engines})
		if got := fmt.Sprint(node.version, err); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestManagerOf(t *testing.T) {
	for _, c := range []struct{ named, lock, text, want string }{
		{"", "package-lock.json", "{}", ""},
		{"", "pnpm-lock.yaml", "lockfileVersion: '6.0'", "pnpm@8"},
		{"", "pnpm-lock.yaml", "lockfileVersion: '9.0'", "pnpm@10"},
		{"pnpm@9.1.0+sha512.abc", "yarn.lock", "#", "pnpm@9.1.0"},
		{"pnpm@https://elsewhere.invalid/pnpm.tgz", "pnpm-lock.yaml", "#", "pnpm@10"},
		{"yarn@2.4.2", "yarn.lock", "#\n__metadata:\n", "@yarnpkg/cli-dist@4"},
		{"", "yarn.lock", "# yarn lockfile v1", "yarn@1"},
		{"", "yarn.lock", "#\n__metadata:\n", "@yarnpkg/cli-dist@4"},
	} {
		root := &pkg{dir: ".", manifest: object{"packageManager": c.named}}
		if got := managerOf(root, map[string][]byte{c.lock: []byte(c.text)}).release; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestProxyFollowsTheOperatorsSettings(t *testing.T) {
	upstream := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `[%q, %q, "https://%s/private/download/a", "https://other.invalid/x/@s/a/-/a-1.tgz"]`, r.URL.Path, r.Header.Get("Authorization"), r.Host)
	}))
	defer upstream.Close()
	settings := filepath.Join(t.TempDir(), "npmrc")
	authority := filepath.Join(t.TempDir(), "authority.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: upstream.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	text := fmt.Sprintf("@s:registry=%s/private/\r\n%s/private:_authToken=${TEST_TOKEN} ; why\r\n", upstream.URL, strings.TrimPrefix(upstream.URL, "https:"))
	if err := os.WriteFile(settings, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TEST_TOKEN", "made-up")
	t.Setenv("npm_config_userconfig", settings)
	t.Setenv("npm_config_cafile", authority)
	t.Setenv("npm_config_registry", strings.Replace(upstream.URL, "//", "//a:b@", 1)+"/public/")
	proxy, err := operatorRegistries(t.Context(), toolchain{})
	if err != nil {
		t.Fatal(err)
	}
	for asked, want := range map[string]string{
		"/a":        `["/public/a", "Basic YTpi",`,
		"/@s%2fa":   `["/private/@s/a", "Bearer made-up", "` + registry.Address + `/download/a", "` + registry.Address + `/@s/a/-/a-1.tgz"]`,
		"/-/whoami": "not found",
	} {
		answer := httptest.NewRecorder()
		proxy.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, asked, nil))
		if !strings.Contains(answer.Body.String(), want) {
			t.Errorf("%s: got %s", asked, answer.Body)
		}
	}
}
