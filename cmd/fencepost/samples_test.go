package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/ini.v1"
	"gopkg.in/yaml.v3"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/writ"
)

func TestTheManualsSamplesAreValid(t *testing.T) {
	for _, secret := range []string{"WEBHOOK", "PREVIOUS_WEBHOOK", "CLIENT"} {
		t.Setenv("FENCEPOST_"+secret+"_SECRET", "in place of the file that a sample names")
	}
	for _, p := range readManual(t) {
		for _, block := range p.blocks {
			if err := checkBlock(block, t.TempDir); err != nil {
				t.Errorf("%s: %v", block.place, err)
			}
		}
		for _, span := range p.spans {
			if err := checkSpan(span.text); err != nil {
				t.Errorf("%s: `%s`: %v", span.place, span.text, err)
			}
		}
	}
}

func TestASampleThatIsWrongIsFound(t *testing.T) {
	for _, wrong := range []sample{
		{kind: "", text: "make test"},
		{kind: "sh", text: "echo 'open"},
		{kind: "sh", text: "fencepost check --base main"},
		{kind: "sh", text: "sudo -u fencepost fencepost serve --role all-of-them"},
		{kind: "sh", text: "X=$(fencepost manifest keys)"},
		{kind: "sh", text: "make nothing"},
		{kind: "sh", text: "go test ./fence -run NoSuchTest"},
		{kind: "sh", text: "scripts/nothing"},
		{kind: "yaml", text: "limits: { cost: much }"},
		{kind: "yaml", text: "stacks: [cobol]"},
		{kind: "yaml", text: "remedies: { on_bound_breach: { do: halt, strikes: 2 } }"},
		{kind: "yaml", text: "jobs: { a: { steps: [{ uses: fencepost/fencepost@v1, with: { nothing: 1 } }] } }"},
		{kind: "json", text: "{"},
		{kind: "markdown", text: "```go\nfunc {\n```"},
	} {
		if checkBlock(wrong, t.TempDir) == nil {
			t.Errorf("%q passed as %q", wrong.text, wrong.kind)
		}
	}
	if checkSpan("fencepost writ check FILE [--nothing]") == nil {
		t.Error("an unknown flag passed")
	}
}

func checkBlock(block sample, tempDir func() string) (err error) {
	switch block.kind {
	case "text": // output, or a language that no parser here reads
	case "sh":
		all, err := calls(block.text)
		for _, words := range all {
			err = errors.Join(err, checkCall(words, true))
		}
		return err
	case "yaml":
		return checkYAML([]byte(block.text), tempDir())
	case "json":
		return json.Unmarshal([]byte(block.text), new(any))
	case "ini":
		_, err = ini.Load([]byte(block.text))
	case "go":
		_, err = parser.ParseFile(token.NewFileSet(), "sample", block.text, 0)
	case "markdown":
		for _, inner := range readPage(block.place, []byte(block.text)).blocks {
			err = errors.Join(err, checkBlock(inner, tempDir))
		}
	default:
		return fmt.Errorf("no check knows a block of the kind %q", block.kind)
	}
	return err
}

var (
	aCommand = regexp.MustCompile(`^(\w+=\S+ )*((bin/)?fencepost|make|go test|go run) `)
	optional = strings.NewReplacer("[", "", "]", "", " ...", "", "...", "", "…", "")
)

// checkSpan takes a command in running text, which may leave out what it requires.
func checkSpan(span string) error {
	if !aCommand.MatchString(span) {
		return nil
	}
	if strings.Contains(span, "fencepost ") {
		span = optional.Replace(span)
	}
	all, err := calls(span)
	for _, words := range all {
		err = errors.Join(err, checkCall(words, false))
	}
	return err
}

// argumentsOf finds fencepost as a command's program, or as the one that sudo and its like are to run.
func argumentsOf(words []string) (args []string, found bool) {
	if words[0] == "sudo" && slices.Contains(words[:min(2, len(words))], "fencepost-admin") { // the package's wrapper
		return words[2:], true
	}
	launched := slices.Contains([]string{"sudo", "runuser", "env"}, words[0])
	for i, word := range words {
		if path.Base(word) == "fencepost" && (i == 0 || launched && words[i-1] != "-u" && !strings.Contains(word, "=")) {
			return words[i+1:], true
		}
		launched = launched && (i == 0 || words[i-1] == "-u" || strings.HasPrefix(word, "-") || strings.Contains(word, "="))
	}
	return nil, false
}

func checkCall(words []string, whole bool) (err error) {
	args, ours := argumentsOf(words)
	switch {
	case ours && whole && !slices.Contains(args, "--version") && !slices.Contains(args, "--help"):
		_, err = parseWhole(args)
	case ours:
		_, err = parse(asFlags(args))
	case words[0] == "make":
		for _, target := range words[1:] {
			if !strings.ContainsAny(target, "=") && !strings.Contains(string(must(fs.ReadFile(repository, "Makefile"))), "\n"+target+":") {
				return fmt.Errorf("the Makefile has no target %q", target)
			}
		}
	case words[0] == "go":
		return checkGoCall(words)
	case strings.HasPrefix(words[0], "scripts/") || strings.HasPrefix(words[0], ".ci/"):
		_, err = fs.Stat(repository, words[0])
	}
	return err
}

var testName = regexp.MustCompile(`(?m)^func ((?:Test|Fuzz|Benchmark)\w*)`)

// checkGoCall makes sure that a package of this repository is there, and has the tests that are picked from it.
func checkGoCall(words []string) error {
	i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "./") && !strings.HasSuffix(word, "...") })
	if i < 0 || words[1] != "test" {
		return nil
	}
	var names []string
	for _, file := range must(fs.Glob(repository, path.Join(words[i], "*_test.go"))) {
		for _, found := range testName.FindAllSubmatch(must(fs.ReadFile(repository, file)), -1) {
			names = append(names, string(found[1]))
		}
	}
	picks := []string{""}
	for j, word := range words[:len(words)-1] {
		if (word == "-run" || word == "-bench") && words[j+1] != "^$" {
			picks = append(picks, strings.Split(words[j+1], "/")[0])
		}
	}
	for _, pick := range picks {
		if !slices.ContainsFunc(names, regexp.MustCompile(pick).MatchString) {
			return fmt.Errorf("%s has no test that matches %q", words[i], pick)
		}
	}
	return nil
}

// checkYAML wants one of the loaders to take a sample. No two of them know the same key.
func checkYAML(data []byte, dir string) error {
	var top map[string]any
	if err := yaml.Unmarshal(data, &top); err != nil {
		return err
	}
	if top["jobs"] != nil {
		return checkWorkflow(data)
	}
	file := filepath.Join(dir, "config.yaml")
	if err := os.WriteFile(file, data, 0o600); err != nil {
		return err
	}
	_, asOperators := config.Load(file)
	if all := []error{asOperators, checkSettings(data), checkWrit(data, top)}; !slices.Contains(all, nil) {
		return errors.Join(all...)
	}
	return nil
}

func checkSettings(data []byte) error {
	settings, err := config.ParseRepository(data)
	if err != nil {
		return err
	}
	var names []string
	for _, known := range fence.Stacks() {
		names = append(names, known.Name)
	}
	return settings.CheckStacks(names)
}

// checkWrit supplies the required fields that a part of a writ leaves out.
func checkWrit(data []byte, top map[string]any) error {
	for field, value := range map[string]string{"writ": "sample", "mandate": "It works.", "grants": "[]"} {
		if top[field] == nil {
			data = fmt.Appendf(data, "\n%s: %s", field, value)
		}
	}
	file, err := writ.Parse("writ.yaml", data)
	if err == nil && len(file.Warnings()) > 0 {
		return fmt.Errorf("%v", file.Warnings())
	}
	return err
}

// checkWorkflow holds each use of this repository's action to the inputs that it has.
func checkWorkflow(data []byte) error {
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Uses string
				With map[string]any
			}
		}
	}
	var action struct{ Inputs map[string]any }
	definition, err := fs.ReadFile(repository, "action.yml")
	if err := errors.Join(err, yaml.Unmarshal(definition, &action), yaml.Unmarshal(data, &workflow)); err != nil {
		return err
	}
	for _, job := range workflow.Jobs {
		for _, step := range job.Steps {
			for input := range step.With {
				if strings.Contains(step.Uses, "/fencepost@") && action.Inputs[input] == nil {
					return fmt.Errorf("the action has no input %q", input)
				}
			}
		}
	}
	return nil
}
