package java

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/testbed"
)

// proxyFor makes settings the operator's own, beside a Maven that has none.
func proxyFor(t *testing.T, settings string) (http.Handler, error) {
	home := t.TempDir()
	testbed.Write(t, home, testbed.Files{".m2/settings.xml": "<settings>" + settings + "</settings>"})
	t.Setenv("HOME", home)
	t.Setenv("MAVEN_ARGS", "")
	return operatorProxy(t.TempDir())
}

func get(t *testing.T, settings, name string) string {
	proxy, err := proxyFor(t, settings)
	if err != nil {
		t.Fatal(err)
	}
	response := httptest.NewRecorder()
	proxy.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, name, nil))
	return response.Body.String()
}

func TestEachRepositoryGetsItsOwnCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		switch r.URL.Path {
		case "/own/moved.jar":
			http.Redirect(w, r, "/storage/moved.jar", http.StatusFound)
		case "/own/own.jar", "/mirror/public.jar", "/storage/moved.jar", "/replaced/public.jar", "/idle/public.jar", "/blocked/blocked.jar":
			_, _ = fmt.Fprintf(w, "%s %s:%s %s", r.URL.Path, user, password, r.Header.Get("Private-Token"))
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer server.Close()
	t.Setenv("MADE_UP", "made-up")
	settings := strings.ReplaceAll(`
		<servers>
			<server><id>own</id><username>maintainer</username><password>${env.MADE_UP}</password></server>
			<server><id>mirror</id><configuration><httpHeaders><property><name>Private-Token</name><value>token</value></property></httpHeaders></configuration></server>
		</servers>
		<mirrors>
			<mirror><id>mirror</id><mirrorOf>*,!own</mirrorOf><url>@/mirror/</url></mirror>
			<mirror><id>blocked</id><mirrorOf>other</mirrorOf><url>@/blocked</url><blocked>true</blocked></mirror>
		</mirrors>
		<profiles>
			<profile><id>off</id><repositories><repository><id>own</id><url>@/idle</url></repository></repositories></profile>
			<profile><id>on</id><repositories>
				<repository><id>own</id><url>@/own</url></repository>
				<repository><id>public</id><url>@/replaced</url></repository>
			</repositories></profile>
		</profiles>
		<activeProfiles><activeProfile>on</activeProfile></activeProfiles>`, "@", server.URL)
	for name, want := range map[string]string{
		"/own.jar":     "/own/own.jar maintainer:made-up ",
		"/public.jar":  "/mirror/public.jar : token",
		"/moved.jar":   "/storage/moved.jar : ",
		"/blocked.jar": "",
	} {
		if got := get(t, settings, name); got != want {
			t.Errorf("%s gave %q, want %q", name, got, want)
		}
	}
}

func TestTheOperatorsProxyIsUsed(t *testing.T) {
	answering := func(text string) *url.URL {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, text) }))
		t.Cleanup(server.Close)
		address, _ := url.Parse(server.URL)
		return address
	}
	repository, proxy := answering("direct"), answering("proxied")
	for exempt, want := range map[string]string{"": "proxied", "other|127.*": "direct"} {
		settings := fmt.Sprintf(`<mirrors><mirror><mirrorOf>*</mirrorOf><url>%s</url></mirror></mirrors>
			<proxies><proxy><host>%s</host><port>%s</port><nonProxyHosts>%s</nonProxyHosts></proxy></proxies>`, repository, proxy.Hostname(), proxy.Port(), exempt)
		if got := get(t, settings, "/a.jar"); got != want {
			t.Errorf("with %q exempt, the answer is %q", exempt, got)
		}
	}
}

func TestSettingsThatCannotBeUsed(t *testing.T) {
	for settings, want := range map[string]string{
		"<mirrors>": "cannot be read",
		`<servers><server><id>m</id><password>{made-up}</password></server></servers>
		<mirrors><mirror><id>m</id><url>http://repository.invalid</url></mirror></mirrors>`: "is encrypted",
	} {
		if _, err := proxyFor(t, settings); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "made-up") {
			t.Errorf("the error is %v, want one that says %q", err, want)
		}
	}
}
