package scaffold

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

type packageJSON struct {
	Scripts         map[string]string `json:"scripts"`
	Dependencies    map[string]string `json:"dependencies"`
	DevDependencies map[string]string `json:"devDependencies"`
}

// packageOf holds the programs whose package has another name.
var packageOf = map[string]string{"tsc": "typescript", "biome": "@biomejs/biome", "run-s": "npm-run-all", "run-p": "npm-run-all"}

func forJavaScript(t tree) (found []Proposal) {
	var manifest packageJSON
	if json.Unmarshal([]byte(t.text("package.json")), &manifest) != nil {
		return nil
	}
	for _, name := range checkNames {
		if manifest.Scripts[name] != "" {
			found = append(found, Proposal{"npm run " + name, manifest.obstacle(name, map[string]bool{})})
		}
	}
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
			words = append(words, word.Lit())
		}
		if words[0] == "npx" && len(words) > 1 {
			words = words[1:]
		}
		provider := cmp.Or(packageOf[words[0]], words[0])
		switch {
		case slices.Contains(words, "--fix") || slices.Contains(words, "--write"):
			return "it rewrites files, and so passes on those that need it"
		case len(words) > 2 && words[1] == "run" && slices.Contains([]string{"npm", "pnpm", "yarn"}, words[0]):
			if why := m.obstacle(words[2], seen); why != "" {
				return why
			}
		case m.Dependencies[provider] == "" && m.DevDependencies[provider] == "":
			return notInstalled
		}
	}
	return ""
}
