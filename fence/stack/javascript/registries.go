package javascript

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/fencepost/fencepost/fence/stack/registry"
	"github.com/fencepost/fencepost/internal/fault"
)

// npmSettings is the operator's configuration of npm, by key.
type npmSettings map[string]string

// npmRegistries serves the operator's registries to an install step.
type npmRegistries struct {
	npmSettings
	client *http.Client
}

// operatorRegistries reads npm's own files and variables, as npm will not print a value that holds credentials.
func operatorRegistries(ctx context.Context, node toolchain) (http.Handler, error) {
	files, err := askNpm(ctx, node, "globalconfig", "userconfig")
	if err != nil {
		return nil, err
	}
	settings := npmSettings{}
	for _, file := range []string{files["globalconfig"], files["userconfig"]} {
		text, _ := os.ReadFile(file) // npm names them whether or not they exist
		settings.add(string(text))
	}
	settings.addVariables(os.Environ())
	if settings["registry"] == "" {
		builtIn, err := askNpm(ctx, node, "registry", "userconfig") // of one key alone it prints no name
		if err != nil {
			return nil, err
		}
		settings["registry"] = builtIn["registry"]
	}
	certificates, _ := os.ReadFile(settings["cafile"]) // with none, the system's are trusted
	transport := registry.Transport(certificates)
	transport.Proxy = settings.networkProxy()
	return npmRegistries{settings, &http.Client{Transport: transport}}, nil
}

func askNpm(ctx context.Context, node toolchain, keys ...string) (npmSettings, error) {
	ask := exec.CommandContext(ctx, "npm", append([]string{"config", "get"}, keys...)...)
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
	told := npmSettings{}
	told.add(string(answer))
	return told, nil
}

var (
	settingVariable = regexp.MustCompile(`\$\{(\w+)\??\}`)
	// settingLine leaves out a value's quotes, or the comment after one that has none.
	settingLine = regexp.MustCompile(`(?m)^[ \t]*([^\s=;#]+)[ \t]*=[ \t]*(?:"(.*)"|'(.*)'|([^;#\r\n]*))`)
)

func (s npmSettings) add(ini string) {
	expand := func(text string) string {
		return settingVariable.ReplaceAllStringFunc(text, func(reference string) string { return os.Getenv(strings.Trim(reference, "${?}")) })
	}
	for _, setting := range settingLine.FindAllStringSubmatch(strings.TrimPrefix(ini, "\uFEFF"), -1) {
		s[expand(setting[1])] = expand(setting[2] + setting[3] + strings.TrimSpace(setting[4]))
	}
}

// addVariables takes NPM_CONFIG_HTTPS_PROXY for `https-proxy`. A registry's own key stays as it is.
func (s npmSettings) addVariables(environment []string) {
	const prefix = "npm_config_"
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		if value == "" || !strings.HasPrefix(strings.ToLower(name), prefix) {
			continue
		}
		if name = name[len(prefix):]; !strings.HasPrefix(name, "//") {
			name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
		}
		s[name] = value
	}
}

// networkProxy goes by npm's settings, and else by the usual variables.
func (s npmSettings) networkProxy() func(*http.Request) (*url.URL, error) {
	config := httpproxy.FromEnvironment()
	if own := cmp.Or(s["https-proxy"], s["proxy"]); strings.Contains(own, "://") {
		config.HTTPProxy, config.HTTPSProxy = own, own
	}
	config.NoProxy = cmp.Or(s["noproxy"], config.NoProxy)
	proxyFor := config.ProxyFunc()
	return func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) }
}

// authorization returns the header for the longest part of a registry's address that has credentials.
func (s npmSettings) authorization(upstream *url.URL) string {
	for place := "//" + upstream.Host + strings.TrimSuffix(upstream.Path, "/"); len(place) > 1; place = place[:strings.LastIndex(place, "/")] {
		setting := func(name string) string { return cmp.Or(s[place+"/:"+name], s[place+":"+name]) }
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
func (s npmRegistries) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	address := cmp.Or(s.npmSettings[scopeInPath.FindString(r.URL.Path)+":registry"], s.npmSettings["registry"])
	upstream, err := url.Parse(strings.TrimSuffix(address, "/"))
	// Below /-/ a registry tells of accounts and their tokens, and of no package.
	if err != nil || strings.HasPrefix(r.URL.Path, "/-/") {
		http.NotFound(w, r)
		return
	}
	proxy := registry.Proxy{Upstreams: []*url.URL{upstream}, Authorization: s.authorization(upstream), Client: s.client}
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
