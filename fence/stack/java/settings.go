package java

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack/registry"
	"github.com/fencepost/fencepost/internal/fault"
)

// settings is the operator's own settings.xml, then the installation's. The first to speak wins.
type settings []*element

// operatorProxy returns a way to the repositories that the operator's own `mvn` would use.
// Those that only a project's POM names are not among them.
func operatorProxy(mavenHome string) (registry.Proxy, error) {
	home, _ := os.UserHomeDir()
	files := []string{filepath.Join(home, ".m2", "settings.xml"), filepath.Join(mavenHome, "conf", "settings.xml")}
	args := strings.Fields(strings.ReplaceAll(os.Getenv("MAVEN_ARGS"), "settings=", "settings "))
	for i := 1; i < len(args); i++ {
		if at := slices.Index([]string{"-s", "-gs", "--settings", "--global-settings"}, args[i-1]); at >= 0 {
			files[at%2] = args[i]
		}
	}
	s, err := readSettings(files...)
	if err != nil {
		return registry.Proxy{}, err
	}
	// This is the POM that every project inherits. Newer Mavens name their repository in their settings instead.
	builtIn, _ := parseXML(fromLibrary(mavenHome, "maven-model-builder", "org/apache/maven/model/pom-4.0.0.xml"))
	return s.proxy(builtIn.all("repositories/repository"))
}

func readSettings(files ...string) (settings, error) {
	var s settings
	home, _ := os.UserHomeDir()
	for _, file := range files {
		data, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		root, malformed := parseXML(data)
		if cmp.Or(err, malformed) != nil {
			return nil, fault.New("The host's Maven settings cannot be read.").Then("Check that `mvn validate` works there for the user that runs Fencepost.")
		}
		root.walk(func(e *element) {
			e.Text = interpolate(e.Text, func(name string) string {
				if variable, ok := strings.CutPrefix(name, "env."); ok {
					return os.Getenv(variable)
				}
				return map[string]string{"user.home": home}[name]
			})
		})
		s = append(s, root)
	}
	return s, nil
}

func (s settings) all(at string) []*element {
	var found []*element
	for _, file := range s {
		found = append(found, file.all(at)...)
	}
	return found
}

// repositories lists those of the active profiles, then the built-in ones, each
// as its mirror if it has one, and last the mirrors for those that projects name.
func (s settings) repositories(builtIn []*element) []*element {
	var active []string
	for _, name := range s.all("activeProfiles/activeProfile") {
		active = append(active, strings.TrimSpace(name.Text))
	}
	var named []*element
	for _, profile := range s.all("profiles/profile") {
		if slices.Contains(active, profile.text("id")) || profile.text("activation/activeByDefault") == "true" {
			named = slices.Concat(named, profile.all("repositories/repository"), profile.all("pluginRepositories/pluginRepository"))
		}
	}
	named = slices.Concat(named, s.all("repositories/repository"))
	for _, repository := range builtIn {
		if !slices.ContainsFunc(named, func(own *element) bool { return own.text("id") == repository.text("id") }) {
			named = append(named, repository)
		}
	}
	mirrors := s.all("mirrors/mirror")
	for i, repository := range named {
		at := slices.IndexFunc(mirrors, func(mirror *element) bool { return mirror.text("mirrorOf") == repository.text("id") })
		if at < 0 {
			at = slices.IndexFunc(mirrors, func(mirror *element) bool { return mirrorsRepository(mirror.text("mirrorOf"), repository) })
		}
		if at >= 0 {
			named[i] = mirrors[at]
		}
	}
	seen := map[string]bool{}
	mirrorsFor := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(named, mirrors), func(repository *element) bool {
		// A mirror that an earlier one always beats is never used.
		address, of := repository.text("url"), repository.text("mirrorOf")
		unused := seen[address] || !slices.Contains(named, repository) && (mirrorsFor[of] || mirrorsFor["*"])
		seen[address], mirrorsFor[of] = true, true
		return unused || repository.text("blocked") == "true"
	})
}

func mirrorsRepository(patterns string, repository *element) bool {
	address, err := url.Parse(repository.text("url"))
	external := err == nil && address.Scheme != "file" && address.Hostname() != "localhost" && address.Hostname() != "127.0.0.1"
	matched := false
	for pattern := range strings.SplitSeq(patterns, ",") {
		switch pattern = strings.TrimSpace(pattern); pattern {
		case repository.text("id"):
			return true
		case "!" + repository.text("id"):
			return false
		case "*", "external:*", "external:http:*":
			matched = matched || pattern == "*" || external && (pattern == "external:*" || address.Scheme == "http")
		}
	}
	return matched
}

func (s settings) proxy(builtIn []*element) (registry.Proxy, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = s.networkProxy
	signer := signer{next: transport, headers: map[string]http.Header{}}
	proxy := registry.Proxy{Client: &http.Client{Transport: signer}}
	for _, repository := range s.repositories(builtIn) {
		upstream, err := url.Parse(strings.TrimSuffix(repository.text("url"), "/"))
		if err != nil || !strings.HasPrefix(upstream.Scheme, "http") {
			continue
		}
		proxy.Upstreams = append(proxy.Upstreams, upstream)
		servers := s.all("servers/server")
		if at := slices.IndexFunc(servers, func(server *element) bool { return server.text("id") == repository.text("id") }); at >= 0 {
			if signer.headers[placeOf(upstream)], err = headersOf(servers[at]); err != nil {
				return proxy, err
			}
		}
	}
	return proxy, nil
}

func headersOf(server *element) (http.Header, error) {
	request := http.Request{Header: http.Header{}}
	password := server.text("password")
	if strings.HasPrefix(password, "{") && strings.HasSuffix(password, "}") {
		return nil, fault.New("A password in the host's Maven settings is encrypted, and Fencepost cannot decrypt it.").
			Then("Write it there as `${env.NAME}`, and set that variable for Fencepost.")
	}
	if user := server.text("username"); user != "" {
		request.SetBasicAuth(user, password)
	}
	for _, header := range server.all("configuration/httpHeaders/property") {
		request.Header.Set(header.text("name"), header.text("value"))
	}
	return request.Header, nil
}

func (s settings) networkProxy(r *http.Request) (*url.URL, error) {
	for _, proxy := range s.all("proxies/proxy") {
		exempt := slices.ContainsFunc(strings.Split(proxy.text("nonProxyHosts"), "|"), func(pattern string) bool {
			matched, _ := path.Match(strings.TrimSpace(pattern), r.URL.Hostname())
			return matched
		})
		if proxy.text("active") == "false" || proxy.text("protocol") == "https" && r.URL.Scheme == "http" {
			continue
		}
		if exempt {
			return nil, nil
		}
		address := &url.URL{Scheme: "http", Host: net.JoinHostPort(proxy.text("host"), cmp.Or(proxy.text("port"), "8080"))}
		if user := proxy.text("username"); user != "" {
			address.User = url.UserPassword(user, proxy.text("password"))
		}
		return address, nil
	}
	return http.ProxyFromEnvironment(r)
}

// signer gives each repository its own credentials, and so none to a server that it redirects to.
type signer struct {
	next    http.RoundTripper
	headers map[string]http.Header // by place
}

func placeOf(address *url.URL) string { return address.Scheme + "://" + address.Host + address.Path }

func (s signer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	// In this order, the longest match has the last word.
	for _, place := range sortedKeys(s.headers) {
		for name, values := range s.headers[place] {
			if strings.HasPrefix(placeOf(r.URL), place+"/") {
				r.Header[name] = values
			}
		}
	}
	return s.next.RoundTrip(r)
}
