package config

// Holder is a harness plus a model, under a name that writs can use.
type Holder struct {
	Harness string `yaml:"harness"` // "builtin" or "command"

	Provider      string `yaml:"provider"` // "anthropic" or "openai"
	Model         string `yaml:"model"`
	APIKeyEnv     string `yaml:"api_key_env"`
	BaseURL       string `yaml:"base_url"`
	Price         *Price `yaml:"price"`          // nil: the built-in table must know the model
	ContextTokens int64  `yaml:"context_tokens"` // zero: the built-in table's, or a cautious default

	Command []string `yaml:"command"`
	Mounts  []string `yaml:"mounts"` // shown read-only, each at its own path
}

// Price is in US dollars for a million tokens.
type Price struct {
	Input      float64  `yaml:"input"`
	Output     float64  `yaml:"output"`
	CacheRead  *float64 `yaml:"cache_read"`
	CacheWrite *float64 `yaml:"cache_write"`
}
