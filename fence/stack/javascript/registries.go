package javascript

import (
	"bytes"
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fencepost/fencepost/fence/stack/registry"
	"github.com/fencepost/fencepost/internal/fault"
)

// npmSettings is the operator's configuration of npm, by key.
type npmSettings map[string]string

// operatorRegistries reads npm's own files, as npm will not print credentials.
func operatorRegistries(ctx context.Context, node toolchain) (http.Handler, error) {
	ask := exec.CommandContext(ctx, "npm", "config", "get", "globalconfig", "userconfig", "registry")
	if own := filepath.Join(node.prefix, "bin", "npm"); ask.Err != nil {
		ask = exec.CommandContext(ctx, own, ask.Args[1:]...)
		ask.Env = append(os.Environ(), "PATH="+filepath.Dir(own))
	}
	ask.Dir = "/"
	answer, err := ask.Output()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fault.New("This repository has npm dependencies, and the host has no working `npm`.").Then("Install npm on the host.")
	}
	told, settings := npmSettings{}, npmSettings{}
	told.add(string(answer))
	for _, file := range []string{told["globalconfig"], told["userconfig"]} {
		text, _ := os.ReadFile(file) // npm names them whether or not they exist
		settings.add(string(text))
	}
	settings["registry"] = told["registry"]
	return settings, nil
}

var settingVariable = regexp.MustCompile(`\$\{(\w+)\??\}`)

func (s npmSettings) add(ini string) {
	ini = settingVariable.ReplaceAllStringFunc(ini, func(reference string) string { return os.Getenv(strings.Trim(reference, "${?}")) })
	for line := range strings.Lines(ini) {
		if key, value, ok := strings.Cut(line, "="); ok {
			s[strings.TrimSpace(key)] = strings.Trim(strings.TrimSpace(value), `"'`)
		}
	}
}

// authorization returns the header for the longest part of a registry's address that has credentials.
func (s npmSettings) authorization(upstream *url.URL) string {
	for place := "//" + upstream.Host + strings.TrimSuffix(upstream.Path, "/"); len(place) > 1; place = place[:strings.LastIndex(place, "/")] {
		setting := func(name string) string { return s[place+"/:"+name] }
		switch password, _ := base64.StdEncoding.DecodeString(setting("_password")); {
		case setting("_authToken") != "":
			return "Bearer " + setting("_authToken")
		case setting("_auth") != "":
			return "Basic " + setting("_auth")
		case setting("username") != "":
			return "Basic " + base64.StdEncoding.EncodeToString([]byte(setting("username")+":"+string(password)))
		}
	}
	return ""
}

var scopeInPath = regexp.MustCompile(`@[^/]+`)

// ServeHTTP reads from the registry of a package's scope, and points the addresses in its answer back here.
func (s npmSettings) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	address := s["registry"]
	if scoped := s[scopeInPath.FindString(r.URL.Path)+":registry"]; scoped != "" {
		address = scoped
	}
	upstream, err := url.Parse(strings.TrimSuffix(address, "/"))
	// Below /-/ a registry tells of accounts and their tokens, and of no package.
	if err != nil || strings.HasPrefix(r.URL.Path, "/-/") {
		http.NotFound(w, r)
		return
	}
	proxy := registry.Proxy{Upstreams: []*url.URL{upstream}, Authorization: s.authorization(upstream)}
	if strings.HasSuffix(r.URL.Path, ".tgz") {
		proxy.ServeHTTP(w, r)
		return
	}
	held := &heldResponse{ResponseWriter: w}
	proxy.ServeHTTP(held, r)
	body := held.body.Bytes()
	if strings.Contains(w.Header().Get("Content-Type"), "json") {
		public := url.URL{Scheme: upstream.Scheme, Host: upstream.Host, Path: upstream.Path}
		body = throughProxy(bytes.ReplaceAll(body, []byte(`"`+public.String()+"/"), []byte(`"`+registry.Address+"/")))
	}
	_, _ = w.Write(body)
}

type heldResponse struct {
	http.ResponseWriter
	body bytes.Buffer
}

// WriteHeader drops the length, which rewriting changes.
func (h *heldResponse) WriteHeader(status int) {
	h.Header().Del("Content-Length")
	h.ResponseWriter.WriteHeader(status)
}

func (h *heldResponse) Write(data []byte) (int, error) { return h.body.Write(data) }

var tarballAddress = regexp.MustCompile(`https?://[^\s"',]*?/((?:@[^/\s"]+(?:/|%2[fF]))?[^/\s"]+/-/(?:@[^/\s"]+/)?[^/\s"]+\.tgz)`)

// throughProxy points every package's address, in a lock file or a registry's answer, at the proxy.
func throughProxy(text []byte) []byte {
	return tarballAddress.ReplaceAll(text, []byte(registry.Address+"/$1"))
}
