package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/yamlfile"
)

// Holder is a harness plus a model, under a name that writs can use.
type Holder struct {
	Harness string `yaml:"harness"`

	Provider      string `yaml:"provider"` // "anthropic" or "openai"
	Model         string `yaml:"model"`
	APIKeyEnv     string `yaml:"api_key_env"`
	WorkspaceID   string `yaml:"workspace_id"` // for a key at Anthropic that is not tied to one workspace
	BaseURL       string `yaml:"base_url"`
	Price         *Price `yaml:"price"`          // nil: the built-in table must know the model
	ContextTokens int64  `yaml:"context_tokens"` // zero: the built-in table's, or a cautious default
	MaxImages     *int   `yaml:"max_images"`     // nil: none for an unknown model at a base_url

	Program string `yaml:"program"` // an outside agent's path; empty: it is found on PATH

	Command []string `yaml:"command"`
	Mounts  []string `yaml:"mounts"` // shown read-only, each at its own path
	// Private is the host's own files and folders, which a mount that holds them must not show.
	Private []string
}

// reviewsUnasked is false for a command, which may know only how to write.
func (h Holder) reviewsUnasked() bool { return h.Harness != "command" }

// Price is in US dollars for a million tokens.
type Price struct {
	Input      float64  `yaml:"input"`
	Output     float64  `yaml:"output"`
	CacheRead  *float64 `yaml:"cache_read"`
	CacheWrite *float64 `yaml:"cache_write"`
}

var (
	holderName  = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)
	workspaceID = regexp.MustCompile(`^wrkspc_\w+$`)
	// Some providers' keys would be legal as names. Those have small letters, or a long unbroken run.
	keyVariable, unbrokenRun = regexp.MustCompile(`^[A-Z][A-Z0-9]*(_+[A-Z0-9]+)*$`), regexp.MustCompile(`[^_]{25}`)

	modelKeys   = []string{"harness", "provider", "model", "api_key_env", "workspace_id", "base_url", "price"}
	harnessKeys = map[string][]string{
		"builtin": slices.Concat(modelKeys, []string{"context_tokens", "max_images"}),
		"command": slices.Concat(modelKeys, []string{"command", "mounts"}),
	}
	providerKeyVariables = map[string]string{"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}
)

// RegisterHarness lets holders name a harness. One that this package does not know drives an
// outside agent, and takes the built-in one's settings and a `program`. It is for init functions.
func RegisterHarness(name string) {
	if harnessKeys[name] == nil {
		harnessKeys[name] = slices.Concat(harnessKeys["builtin"], []string{"program"})
	}
}

// settle checks a holder as written, and applies its defaults.
func (h *Holder) settle(dir string, at *yamlfile.Node) error {
	if !holderName.MatchString(at.Key()) {
		return at.KeyFault("cannot be a holder's name.").Then("Use up to 64 letters, digits, `-`, `_` and `.`.")
	}
	h.Harness = strings.ToLower(h.Harness)
	keys, known := harnessKeys[h.Harness]
	if !known {
		return notAmong(at.Get("harness"), h.Harness, slices.Sorted(maps.Keys(harnessKeys))...)
	}
	for _, field := range at.Children() {
		if !slices.Contains(keys, field.Key()) {
			return field.KeyFault("does not apply to the `%s` harness.", h.Harness).Then("Remove it, or change the harness.")
		}
	}
	if h.Harness == "command" {
		wantsModel := slices.ContainsFunc(modelKeys[1:], func(key string) bool { return at.Get(key).Present() })
		if err := h.settleCommand(dir, at); err != nil || !wantsModel {
			return err
		}
	}
	if strings.Contains(h.Program, "/") { // a bare name is found on PATH
		if err := resolve(&h.Program, dir, at.Get("program")); err != nil {
			return err
		}
	}
	return h.settleModel(at)
}

func (h *Holder) settleModel(at *yamlfile.Node) error {
	h.Provider = strings.ToLower(h.Provider)
	usualVariable, known := providerKeyVariables[h.Provider]
	if !known {
		return notAmong(at.Get("provider"), h.Provider, "anthropic", "openai")
	}
	if h.Model = strings.TrimSpace(h.Model); h.Model == "" {
		return at.Get("model").Fault("is missing.").Then("Name the model as its provider's API does.")
	}
	if h.APIKeyEnv != "" && !keyVariable.MatchString(h.APIKeyEnv) || unbrokenRun.MatchString(h.APIKeyEnv) {
		return at.Get("api_key_env").Fault("must be the name of an environment variable, not the key itself.").
			Then("Export the key, and write its variable's name in capitals with no `$`, as in `%s`.", usualVariable)
	}
	if h.WorkspaceID != "" && (h.Provider != "anthropic" || !workspaceID.MatchString(h.WorkspaceID)) {
		return at.Get("workspace_id").Fault("must be the ID of a workspace at Anthropic, in a holder with that provider.").
			Then("Copy the ID, which starts with `wrkspc_`, or remove the line.")
	}
	if h.BaseURL != "" {
		if err := checkURL(h.BaseURL, at.Get("base_url")); err != nil {
			return err
		}
	} else if h.APIKeyEnv == "" {
		// Only for the provider itself: another server must not be sent this key unasked.
		h.APIKeyEnv = usualVariable
	}
	for _, side := range []string{"input", "output"} {
		if price := at.Get("price").Get(side); h.Price != nil && !price.Present() {
			return price.Fault("is missing.").Then("Give it in US dollars for a million tokens; `0` means free.")
		}
	}
	return nil
}

func (h *Holder) settleCommand(dir string, at *yamlfile.Node) error {
	if len(h.Command) == 0 || h.Command[0] == "" {
		return at.Get("command").Fault("is missing.").Then("List the program and its arguments, as in `[\"/opt/agent/run\", \"--quiet\"]`.")
	}
	if strings.Contains(h.Command[0], "/") { // a bare name is found on the sandbox's PATH
		if err := resolve(&h.Command[0], dir, at.Get("command").Children()[0]); err != nil {
			return err
		}
	}
	for i, mount := range at.Get("mounts").Children() {
		if err := resolve(&h.Mounts[i], dir, mount); err != nil {
			return err
		}
		if h.Mounts[i] == "" || holdsHome(h.Mounts[i]) {
			return mount.Fault("must name a folder other than your home folder and those above it, or the writer could read your keys.").
				Then("Mount only the folder that the command needs.")
		}
	}
	return nil
}

func notAmong(at *yamlfile.Node, written string, known ...string) error {
	if written == "" {
		return at.Fault("is missing.").Then("Set it to `%s`.", strings.Join(known, "` or `"))
	}
	return at.Fault("is not one that this version of Fencepost has.").Then("%s", yamlfile.Suggest(written, known))
}
