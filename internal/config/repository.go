package config

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

// RepositoryFile is where a repository keeps its optional settings.
const RepositoryFile = ".github/fencepost.yml"

// Repository is a repository's own settings, with defaults applied.
type Repository struct {
	Label         string            `yaml:"label"`
	Writ          string            `yaml:"writ"`           // the default writ's name in writ.Folder; "" is the built-in one
	Fenced        []string          `yaml:"fenced"`         // doublestar patterns, fenced beside the stack's own
	Hidden        []string          `yaml:"hidden"`         // patterns of tests that the writer never sees
	EntryPoints   []string          `yaml:"entry_points"`   // patterns of scripts that are not blanked
	KnownFailures []string          `yaml:"known_failures"` // "TestName", or "folder:TestName"
	Env           map[string]string `yaml:"env"`            // set for the tests and the writer
	Stacks        []string          `yaml:"stacks"`         // the only ones to run; empty means all
	Ignore        []string          `yaml:"ignore"`         // patterns that hold no project and no test to run
	Setup         []string          `yaml:"setup"`          // shell commands, run before the tests and the package step
	Services      []Service         `yaml:"services"`       // in the order that they start
	Commands      Commands          `yaml:"commands"`

	// Written is the file's text when it names stacks, from which CheckStacks takes a place.
	Written string
}

const (
	defaultLabel   = "fencepost"
	maxLabelLength = 50 // GitHub's limit
)

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// ParseRepository reads the content of RepositoryFile. No content gives the defaults.
func ParseRepository(data []byte) (Repository, error) {
	root, err := yamlfile.Parse(RepositoryFile, data)
	if err != nil {
		return Repository{}, err
	}
	// Services come as a list or as a mapping, so they are read apart.
	services := *root.Get("services")
	root.SetList(RepositoryFile, []string{"services"}, nil)
	r := Repository{Label: defaultLabel}
	if err := root.Decode(&r); err != nil {
		return Repository{}, err
	}
	if len(r.Stacks) > 0 {
		r.Written = string(data)
	}
	if r.Services, err = parseServices(&services); err != nil {
		return Repository{}, err
	}
	if err := r.settle(root); err != nil {
		return Repository{}, err
	}
	return r, nil
}

func (r *Repository) settle(root *yamlfile.Node) error {
	r.Label = strings.TrimSpace(r.Label)
	if r.Label == "" || utf8.RuneCountInString(r.Label) > maxLabelLength || strings.ContainsFunc(r.Label, unicode.IsControl) {
		return root.Get("label").Fault("cannot be a label on GitHub.").Then("Use one line of 1 to %d characters.", maxLabelLength)
	}
	if r.Writ = strings.TrimSpace(r.Writ); r.Writ != "" && !writ.IsName(r.Writ) {
		return root.Get("writ").Fault("is not a writ's name.").
			Then("Write the name alone, with no folder or ending: `bug-fix` for `%s/bug-fix.yaml`.", writ.Folder)
	}
	if err := cmp.Or(
		settlePatterns(r.Fenced, root.Get("fenced")),
		settlePatterns(r.Hidden, root.Get("hidden")),
		settlePatterns(r.EntryPoints, root.Get("entry_points")),
		settlePatterns(r.Ignore, root.Get("ignore")),
		r.settleSteps(root),
	); err != nil {
		return err
	}
	for i, at := range root.Get("known_failures").Children() {
		name := strings.TrimSpace(r.KnownFailures[i])
		if name == "" || strings.HasPrefix(name, ":") || strings.HasSuffix(name, ":") {
			return at.Fault("does not name a test.").Then("Write it as `TestName` or `folder:TestName`.")
		}
		r.KnownFailures[i] = name
	}
	for _, at := range root.Get("env").Children() {
		if !variableName.MatchString(at.Key()) {
			return at.KeyFault("cannot be the name of an environment variable.").
				Then("Use letters, digits and `_`, and do not start with a digit.")
		}
		if strings.ContainsRune(r.Env[at.Key()], 0) {
			return at.Fault("holds a NUL character, which no environment variable can.").Then("Remove it.")
		}
	}
	return nil
}

func settlePatterns(patterns []string, list *yamlfile.Node) error {
	for i, at := range list.Children() {
		if err := settlePattern(&patterns[i], at); err != nil {
			return err
		}
	}
	return nil
}

func settlePattern(pattern *string, at *yamlfile.Node) (err error) {
	*pattern, err = at.Pattern()
	return err
}
