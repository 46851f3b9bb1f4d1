package rust

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/fencepost/fencepost/fence/stack/registry"
	"github.com/fencepost/fencepost/internal/fault"
)

// cargoSettings is what the operator's configuration and credentials say of registries.
type cargoSettings struct {
	Source map[string]struct {
		ReplaceWith string `toml:"replace-with"`
		Registry    string
		Directory   string
	}
	Registries map[string]struct{ Index, Token string }
}

func readCargoSettings(name string) (settings cargoSettings, err error) {
	home, _ := os.UserHomeDir()
	for _, file := range []string{name, name + ".toml"} {
		text, err := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo")), file))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		// The parser's own error could quote a token.
		if err != nil || toml.Unmarshal(text, &settings) != nil {
			return settings, fault.New("The host's `%s` for cargo cannot be read.", file).Then("Check that `cargo fetch` works on the host.")
		}
		break
	}
	return settings, nil
}

// operatorRegistry returns a proxy to the default registry, or to what the operator has replaced it with.
func operatorRegistry() (*registryProxy, error) {
	settings, err := readCargoSettings("config")
	if err != nil {
		return nil, err
	}
	name, index := "crates-io", ""
	variable := func(setting string) string {
		return os.Getenv("CARGO_REGISTRIES_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "_" + setting)
	}
	for range settings.Source {
		if next := settings.Source[name].ReplaceWith; next != "" {
			name = next
			index = cmp.Or(settings.Source[name].Registry, variable("INDEX"), settings.Registries[name].Index)
		}
	}
	if name == "crates-io" {
		if index, err = defaultIndex(); err != nil {
			return nil, err
		}
	}
	address, isSparse := strings.CutPrefix(index, "sparse+")
	upstream, err := url.Parse(strings.TrimSuffix(address, "/"))
	if err != nil || !isSparse {
		return nil, fault.New("The host's configuration of cargo replaces the default registry with one that is not sparse.").
			Then("Name a `sparse+` index there, or vendor the repository's dependencies.")
	}
	token := func() string {
		credentials, _ := readCargoSettings("credentials") // without them the registry will refuse, and cargo say so
		return cmp.Or(variable("TOKEN"), credentials.Registries[name].Token, settings.Registries[name].Token)
	}
	return &registryProxy{index: upstream, token: sync.OnceValue(token)}, nil
}

// registryProxy serves a sparse index, and the crates from wherever that says they are.
type registryProxy struct {
	index *url.URL
	token func() string

	mu     sync.Mutex
	config registryConfig
}

type registryConfig struct {
	Download     string `json:"dl"`
	AuthRequired bool   `json:"auth-required"`
}

var downloadPath = regexp.MustCompile(`^/download/([\w-]+)/(\d[\w.+-]*)/([0-9a-f]{64})$`)

func (p *registryProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	config, err := p.readConfig(r)
	if err != nil {
		http.Error(w, "the host could not read the operator's registry", http.StatusBadGateway)
		return
	}
	proxy := registry.Proxy{Upstreams: []*url.URL{p.index}}
	if config.AuthRequired {
		proxy.Authorization = p.token()
	}
	if r.URL.Path == "/config.json" {
		_, _ = fmt.Fprintf(w, `{"dl": "%s/download/{crate}/{version}/{sha256-checksum}"}`, registry.Address)
		return
	}
	if found := downloadPath.FindStringSubmatch(r.URL.Path); found != nil {
		if proxy.Upstreams[0], err = url.Parse(config.addressOf(found[1], found[2], found[3])); err != nil {
			http.Error(w, "the operator's registry names no place to download from", http.StatusBadGateway)
			return
		}
		r = r.Clone(r.Context())
		r.URL.Path, proxy.Upstreams[0].Path = proxy.Upstreams[0].Path, ""
	}
	proxy.ServeHTTP(w, r)
}

// readConfig asks without a token first, as cargo does.
func (p *registryProxy) readConfig(r *http.Request) (registryConfig, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for token := ""; p.config.Download == ""; token = p.token() {
		request, err := http.NewRequestWithContext(r.Context(), http.MethodGet, p.index.String()+"/config.json", nil)
		if err != nil {
			return p.config, err
		}
		if token != "" {
			request.Header.Set("Authorization", token)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return p.config, err
		}
		err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&p.config)
		_ = response.Body.Close()
		if response.StatusCode != http.StatusUnauthorized || token != "" || p.token() == "" {
			if p.config.AuthRequired = p.config.AuthRequired || token != ""; p.config.Download == "" {
				err = errors.New("no configuration")
			}
			return p.config, err
		}
	}
	return p.config, nil
}

func (c registryConfig) addressOf(name, version, checksum string) string {
	if !strings.Contains(c.Download, "{") {
		return fmt.Sprintf("%s/%s/%s/download", strings.TrimSuffix(c.Download, "/"), name, version)
	}
	prefix := fmt.Sprint(len(name))
	if len(name) == 3 {
		prefix += "/" + name[:1]
	} else if len(name) > 3 {
		prefix = name[:2] + "/" + name[2:4]
	}
	return strings.NewReplacer("{crate}", name, "{version}", version, "{sha256-checksum}", checksum,
		"{prefix}", prefix, "{lowerprefix}", strings.ToLower(prefix)).Replace(c.Download)
}
