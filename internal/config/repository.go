package config

// RepositoryFile is where a repository keeps its optional settings.
const RepositoryFile = ".github/fencepost.yml"

// Repository is a repository's own settings, with defaults applied.
type Repository struct {
	Label         string            `yaml:"label"`
	Fenced        []string          `yaml:"fenced"`         // doublestar patterns, fenced beside the stack's own
	KnownFailures []string          `yaml:"known_failures"` // "TestName", or "folder:TestName"
	Env           map[string]string `yaml:"env"`            // set for the tests and the writer
}
