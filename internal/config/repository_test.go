package config_test

import (
	"flag"
	"strconv"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/internal/config"
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

func TestParseRepository(t *testing.T) {
	for text, want := range map[string]config.Repository{
		"":                {Label: "fencepost"},
		"# nothing yet\n": {Label: "fencepost"},
		"label: ' robot '\nfenced: [./schema/**, docs/, '**/*.{sql,proto}']\nhidden: ['**/*_hidden_test.go']\nentry_points: [cmd/*/main.go]\n" +
			"known_failures: [TestA, 'remote:TestB']\nenv: {CGO_ENABLED: 0, VERSION: 1.10, FAST: yes, NONE: ''}": {
			Label: "robot", Fenced: []string{"schema/**", "docs", "**/*.{sql,proto}"}, Hidden: []string{"**/*_hidden_test.go"},
			EntryPoints: []string{"cmd/*/main.go"}, KnownFailures: []string{"TestA", "remote:TestB"},
			Env: map[string]string{"CGO_ENABLED": "0", "VERSION": "1.10", "FAST": "yes", "NONE": ""},
		},
	} {
		got, err := config.ParseRepository([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		requireEqual(t, got, want)
	}
}

func TestRepositoryMistakes(t *testing.T) {
	for _, c := range []struct{ text, place, cause string }{
		{"known-failures: []", "1:1", "Did you mean `known_failures`?"},
		{"holders: {}", "1:1", "not a known key"},
		{"label: ''", "1:8", "cannot be a label"},
		{"label: " + strings.Repeat("x", 51), "1:8", "cannot be a label"},
		{"fenced: [a, /b]", "1:13", "Remove the leading slash"},
		{`fenced: [docs\**]`, "1:10", "backslash"},
		{"fenced: [../a]", "1:10", "can never match"},
		{"fenced: ['!a']", "1:10", "never take them out"},
		{"fenced: ['']", "1:10", "names no file"},
		{"hidden: ['a[']", "1:10", "not a valid pattern"},
		{"entry_points: [/main.go]", "1:16", "Remove the leading slash"},
		{"known_failures: ['remote:']", "1:18", "does not name a test"},
		{"env: {A-B: 1}", "1:7", "cannot be the name of an environment variable"},
		{"env: [A=1]", "1:6", "must hold `key: value` pairs"},
		{`env: {A: "\0"}`, "1:10", "NUL"},
	} {
		_, err := config.ParseRepository([]byte(c.text))
		requireFault(t, err, config.RepositoryFile+":"+c.place+": ", c.cause)
	}
}

// However a path is written, it is refused or it fences that path.
func TestAnAcceptedPathFencesItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		folders := rapid.SliceOfN(rapid.StringMatching(`[a-z_][a-z.]{0,3}`), 1, 4).Draw(t, "folders")
		pick := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
		written := pick("start", "", "", "./", "/", " ", "././") + strings.Join(folders, pick("separator", "/", "/", "//", `\`, "/./")) + pick("end", "", "", "/", " ")

		r, err := config.ParseRepository([]byte("fenced: [" + strconv.Quote(written) + "]"))
		if path := strings.Join(folders, "/"); err == nil && !doublestar.MatchUnvalidated(r.Fenced[0], path) || err != nil && written == path {
			t.Fatalf("%q: got %q, %v", written, r.Fenced, err)
		}
	})
}
