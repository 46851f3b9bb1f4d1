package scaffold

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

type pyproject struct {
	Project struct {
		Dependencies []any
		Extras       map[string][]any `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   map[string]map[string]any
}

var requirementName = regexp.MustCompile(`^[\w.-]*`)

func forPython(t tree) (found []Proposal) {
	var p pyproject
	if toml.Unmarshal([]byte(t.text("pyproject.toml")), &p) != nil {
		return nil
	}
	// The Python stack installs the lists for tests, and the one for development only if there is none.
	installed, listed := slices.Clone(p.Project.Dependencies), slices.Clone(p.Project.Dependencies)
	testsApart := t.has("tox.*", "*test*.txt", "requirements/*test*", "test*/requirements*") ||
		p.Tool["tox"] != nil || p.Tool["hatch"]["envs"] != nil || p.Tool["poetry"] != nil || p.Tool["pdm"] != nil
	for _, lists := range []map[string][]any{p.Project.Extras, p.Groups} {
		installed = slices.Concat(installed, lists["test"], lists["tests"], lists["testing"])
		listed = append(listed, slices.Concat(slices.Collect(maps.Values(lists))...)...)
		for name := range lists {
			testsApart = testsApart || strings.Contains(name, "test")
		}
	}
	if !testsApart {
		installed = slices.Concat(installed, p.Project.Extras["dev"], p.Groups["dev"])
	}
	uses := func(tool string, files ...string) bool {
		return p.Tool[tool] != nil || requires(listed, tool) || t.has(files...)
	}
	ruff, black := uses("ruff", "ruff.toml", ".ruff.toml"), uses("black")
	for _, check := range []struct {
		used    bool
		command string
	}{
		{ruff, "ruff check ."},
		{ruff && !black, "ruff format --check ."},
		{black, "black --check ."},
		{uses("isort", ".isort.cfg"), "isort --check-only ."},
		{uses("flake8", ".flake8"), "flake8"},
		{uses("mypy", "mypy.ini", ".mypy.ini"), "mypy ."},
	} {
		proposal := Proposal{Command: check.command}
		if tool := strings.Fields(check.command)[0]; !requires(installed, tool) {
			proposal.Off = "the sandbox has only what the tests depend on; add " + tool + " to the `test` group or extra"
		}
		if check.used {
			found = append(found, proposal)
		}
	}
	return found
}

func requires(requirements []any, name string) bool {
	return slices.ContainsFunc(requirements, func(requirement any) bool {
		line, _ := requirement.(string)
		return strings.EqualFold(requirementName.FindString(line), name)
	})
}
