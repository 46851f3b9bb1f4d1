package main

import (
	"embed"
	"regexp"
	"strings"
	"text/template"
)

//go:embed workload/*.tmpl
var sources embed.FS

// language is how a generated repository is written, and how its own developers would test it.
type language struct {
	name      string
	turns     int // of the loop in a light test
	manifests map[string]string
	files     *template.Template

	suite, build []string
	failFast     string
	failedTest   *regexp.Regexp // in the suite's output
	header       *regexp.Regexp // a function's first line
	returnAtOnce string
}

var golang = &language{
	name: "Go", turns: 300_000,
	manifests: map[string]string{"go.mod": "module example.com/mill\n\ngo 1.22\n"},
	files:     template.Must(template.ParseFS(sources, "workload/go.tmpl")),

	// With -trimpath, the compiler's cache serves a clone in any folder.
	suite: []string{"go", "test", "-trimpath", "-count=1", "./..."}, build: []string{"go", "build", "-trimpath", "./..."},
	failFast: "-failfast", failedTest: regexp.MustCompile(`(?m)^--- FAIL`),
	header: regexp.MustCompile(`(?m)^func .*\n`), returnAtOnce: "\treturn 0\n",
}

var python = &language{
	name: "Python", turns: 40_000,
	manifests: map[string]string{
		"pyproject.toml":   "[project]\nname = \"mill\"\nversion = \"1\"\n\n[tool.pytest.ini_options]\ntestpaths = [\"tests\"]\n",
		"mill/__init__.py": "",
	},
	files: template.Must(template.ParseFS(sources, "workload/python.tmpl")),

	suite:    []string{pythonProgram, "-m", "pytest", "-q", "-p", "no:cacheprovider"},
	build:    []string{pythonProgram, "-m", "compileall", "-q", "-f", "mill"},
	failFast: "-x", failedTest: regexp.MustCompile(`(?m)^FAILED `),
	header: regexp.MustCompile(`(?m)^def .*\n`), returnAtOnce: "    return None\n",
}

// draw adds files to a tree. A template names each of its files in a line that begins with "== ".
func (l *language) draw(tree map[string]string, s script, templates ...string) {
	var text strings.Builder
	for _, name := range templates {
		if err := l.files.ExecuteTemplate(&text, name, s); err != nil {
			panic(err) // the templates are built in
		}
	}
	for _, file := range strings.Split(text.String(), "\n== ")[1:] {
		name, content, _ := strings.Cut(file, "\n")
		tree[name] = content
	}
}
