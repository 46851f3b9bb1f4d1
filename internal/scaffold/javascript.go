package scaffold

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

type packageJSON struct {
	Scripts         map[string]string `json:"scripts"`
	Dependencies    map[string]string `json:"dependencies"`
	DevDependencies map[string]string `json:"devDependencies"`
	Workspaces      any               `json:"workspaces"`
}

// packageOf holds the programs whose package has another name.
var packageOf = map[string]string{"tsc": "typescript", "biome": "@biomejs/biome"}

func forJavaScript(t tree) (found []Proposal) {
	var manifest packageJSON
	if json.Unmarshal([]byte(t.text("package.json")), &manifest) != nil {
		return nil
	}
	untested := ""
	if !t.hasJavaScriptTests(manifest.Workspaces != nil || t.has("pnpm-workspace.yaml")) {
		untested = "package.json has no tests, so its dependencies are not installed"
	}
	for _, name := range checkNames {
		if manifest.Scripts[name] != "" {
			found = append(found, Proposal{"npm run " + name, cmp.Or(untested, manifest.obstacle(name, map[string]bool{}))})
		}
	}
	return found
}

var javaScriptTest = regexp.MustCompile(`((^|[/._-])(test|spec)|(^|/)(tests?|__tests__)/.*)\.[cm]?[jt]sx?$`)

// hasJavaScriptTests looks in the root's package, and if that is a workspace, in those below it.
func (t tree) hasJavaScriptTests(workspace bool) (found bool) {
	_ = fs.WalkDir(t, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case !entry.IsDir():
			if found = javaScriptTest.MatchString(name); found {
				return fs.SkipAll
			}
		case entry.Name() == "node_modules" || entry.Name()[0] == '.' || !workspace && t.text(name+"/package.json") != "":
			return fs.SkipDir
		}
		return nil
	})
	return found
}

// obstacle says why a script, with those that it calls, is no check for the sandbox.
func (m packageJSON) obstacle(script string, seen map[string]bool) string {
	const notInstalled = "it runs a program that is not among the dependencies in package.json"
	if seen[script] {
		return ""
	}
	seen[script] = true
	file, err := syntax.NewParser().Parse(strings.NewReader(m.Scripts[script]), "")
	if err != nil || m.Scripts[script] == "" {
		return notInstalled
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		var words []string
		for _, word := range call.Args {
			text, _ := expand.Literal(nil, word) // a substitution is not run, and names nothing
			words = append(words, text)
		}
		if words[0] == "npx" && len(words) > 1 {
			words = words[1:]
		}
		provider, called := cmp.Or(packageOf[words[0]], words[0]), m.calledBy(words)
		switch {
		case slices.Contains(words, "--fix") || slices.Contains(words, "--write"):
			return "it rewrites files, and so passes on those that need it"
		case len(called) == 0 && !m.needs(provider):
			return notInstalled
		}
		for _, name := range called {
			if why := m.obstacle(name, seen); why != "" {
				return why
			}
		}
	}
	return ""
}

func (m packageJSON) needs(name string) bool {
	return m.Dependencies[name] != "" || m.DevDependencies[name] != ""
}

// calledBy returns the scripts that a command runs.
func (m packageJSON) calledBy(words []string) []string {
	switch words[0] {
	case "npm", "pnpm", "yarn":
		if len(words) > 2 && words[1] == "run" {
			return words[2:3]
		}
		if len(words) > 1 && words[0] != "npm" && m.Scripts[words[1]] != "" {
			return words[1:2]
		}
	case "run-s", "run-p", "npm-run-all":
		if m.needs("npm-run-all") || m.needs("npm-run-all2") {
			return slices.DeleteFunc(slices.Sorted(maps.Keys(m.Scripts)), func(name string) bool {
				return !slices.ContainsFunc(words[1:], func(pattern string) bool {
					matched, _ := path.Match(pattern, name)
					return matched
				})
			})
		}
	}
	return nil
}
