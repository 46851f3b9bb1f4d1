package scaffold_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/scaffold"
	"github.com/fencepost/fencepost/internal/testbed"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func passes(string) (string, error) { return "", nil }

func start(t *testing.T, name string, files testbed.Files) (dir string, result scaffold.Result) {
	dir = t.TempDir()
	testbed.Write(t, dir, files)
	return dir, must(scaffold.Write(dir, name, passes))
}

func read(dir, name string) []byte { return must(os.ReadFile(filepath.Join(dir, name))) }

// commandsOf returns the `run` obligations of a writ, which must check clean.
func commandsOf(t *testing.T, data []byte) (commands []*writ.Command) {
	file := must(writ.Parse("w.yaml", data))
	if len(file.Warnings()) > 0 {
		t.Errorf("warnings: %v", file.Warnings())
	}
	for _, clause := range must(file.Issue(nil)).Obligations {
		if clause.Run != nil {
			commands = append(commands, clause.Run)
		}
	}
	return commands
}

func TestEachReadyWritComesWithItsSettingsAndForm(t *testing.T) {
	for _, name := range []string{"bug-fix", "feature", "refactor"} {
		dir, result := start(t, name, nil)
		data := read(dir, result.Written[0])
		issued := must(must(writ.Parse("w.yaml", data)).Issue(nil))
		if len(commandsOf(t, data)) > 0 || issued.Name != name || (issued.Satisfaction != nil) != (name == "refactor") {
			t.Errorf("%s: %+v", name, issued)
		}
		if settings := must(config.ParseRepository(read(dir, config.RepositoryFile))); settings.Writ != name {
			t.Errorf("%s: the default writ is %q", name, settings.Writ)
		}
		form := must(yamlfile.Parse("form.yml", read(dir, result.Written[2])))
		if form.At("body", "1", "attributes", "label").Text() != "Suite" || !strings.Contains(form.Get("description").Text(), "fencepost:"+name) {
			t.Errorf("%s: the form is %v", name, form.JSON())
		}
	}
}

func TestProposals(t *testing.T) {
	for name, c := range map[string]struct {
		files   testbed.Files
		on, off []string
	}{
		"go":    {testbed.Files{"go.mod": "module m", ".golangci.yml": ""}, []string{"unformatted=", "go vet"}, []string{"golangci-lint run"}},
		"make":  {testbed.Files{"Makefile": "vet := x\r\nfmt:\r\n\tfix\r\nall lint: tools\r\n\tcheck\r\n"}, nil, []string{"make lint"}},
		"rust":  {testbed.Files{"Cargo.toml": ""}, nil, []string{"cargo fmt", "cargo clippy"}},
		"maven": {testbed.Files{"pom.xml": "<artifactId>spotless-maven-plugin</artifactId>"}, nil, []string{"mvn --offline spotless:check"}},
		"npm": {testbed.Files{"package.json": `{"devDependencies": {"eslint": "9", "typescript": "5", "prettier": "3"}, "scripts": {
			"lint": "npm run lint:js && npm run lint", "lint:js": "CI=1 eslint .", "typecheck": "npx tsc", "vet": "eslint . && npm run spell",
			"spell": "cspell", "format:check": "prettier --write ."}}`, "src/a.test.ts": ""},
			[]string{"npm run lint", "npm run typecheck"}, []string{"npm run vet", "npm run format:check"}},
		"scripts that call others": {testbed.Files{"package.json": `{"workspaces": ["*"], "devDependencies": {"eslint": "9", "npm-run-all2": "8"}, "scripts": {
			"lint": "run-p 'lint:*'", "lint:js": "eslint .", "lint:fix": "eslint --fix .", "vet": "yarn lint:js && run-s 'lint:j*'"}}`,
			"web/package.json": "{}", "web/test/a.js": ""}, []string{"npm run vet"}, []string{"npm run lint"}},
		"npm, with no tests of its own": {testbed.Files{"package.json": `{"devDependencies": {"eslint": "9"}, "scripts": {"lint": "eslint ."}}`,
			"web/package.json": "{}", "web/test/a.js": ""}, nil, []string{"npm run lint"}},
		"python, for development": {testbed.Files{"pyproject.toml": "[dependency-groups]\ndev = ['Ruff>=0.5', {include-group = 'x'}]\n[tool.mypy]\nstrict = true"},
			[]string{"ruff check", "ruff format"}, []string{"mypy"}},
		"python, with tests apart": {testbed.Files{"pyproject.toml": "[project.optional-dependencies]\ndev = ['ruff']\ntest = ['black', 'flake8-x']"},
			[]string{"black --check"}, []string{"ruff check"}},
		"broken files": {testbed.Files{"pyproject.toml": "[", "package.json": "{"}, nil, nil},
	} {
		dir, result := start(t, "feature", c.files)
		text := string(read(dir, result.Written[0]))
		starts := func(command *writ.Command, want string) bool { return strings.HasPrefix(command.Text, want) }
		if !slices.EqualFunc(commandsOf(t, []byte(text)), c.on, starts) || strings.Count(text, "# Off, because") != len(c.off) {
			t.Errorf("%s: want %q on, in:\n%s", name, c.on, text)
		}
		uncommented := commandsOf(t, []byte(strings.ReplaceAll(text, "# - ", "- ")))
		for _, want := range c.off {
			if !slices.ContainsFunc(uncommented, func(command *writ.Command) bool { return starts(command, want) }) {
				t.Errorf("%s: want %q off, in:\n%s", name, want, text)
			}
		}
	}
}

func TestTheFormatObligationForGoCanFail(t *testing.T) {
	dir, result := start(t, "bug-fix", testbed.Files{"go.mod": "module m\n", "a.go": "package m\n", "testdata/broken.go": "{"})
	args := commandsOf(t, read(dir, result.Written[0]))[0].Args
	run := func() ([]byte, error) {
		command := exec.Command(args[0], args[1:]...)
		command.Dir = dir
		return command.CombinedOutput()
	}
	if output, err := run(); err != nil {
		t.Errorf("on formatted code: %v\n%s", err, output)
	}
	testbed.Write(t, dir, testbed.Files{"b/b.go": "package   b\n"})
	if output, err := run(); err == nil || !strings.Contains(string(output), "b/b.go") {
		t.Errorf("on unformatted code: %v\n%s", err, output)
	}
}

func TestNothingIsReplacedOrWrittenOutside(t *testing.T) {
	mine := testbed.Files{".github/writs/feature.yml": "mine", config.RepositoryFile: "mine too"}
	dir, result := start(t, "feature", mine)
	if len(result.Written) != 1 || len(result.Kept) != 2 {
		t.Errorf("%+v", result)
	}
	for name, text := range mine {
		if got := string(read(dir, name)); got != text {
			t.Errorf("%s holds %q", name, got)
		}
	}
	dir, outside := t.TempDir(), t.TempDir()
	testbed.Write(t, dir, testbed.Files{".github": testbed.Link(outside)})
	if _, err := scaffold.Write(dir, "feature", passes); err == nil || len(must(os.ReadDir(outside))) > 0 {
		t.Errorf("through a link that leaves the tree: %v", err)
	}
}

func TestThisRepositorysOwnSettingsAreValid(t *testing.T) {
	if _, err := config.ParseRepository(read("../..", config.RepositoryFile)); err != nil {
		t.Error(err)
	}
}
