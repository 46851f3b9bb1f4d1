// Package javascript describes the JavaScript and TypeScript stack: node:test,
// Vitest and Jest, installed by npm, pnpm or Yarn.
//
// A package's test script is read, not run: its build steps and its runner are
// started apart, so that the runner can be given the witness, which reports each
// test to the host over a pipe and watches the assertion machinery.
package javascript

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// Stack is JavaScript and TypeScript.
var Stack = stack.Stack{Name: "javascript", Marker: "package.json", Probe: []string{"node", "--version"}, Find: find}

// project is all the packages of a repository.
type project struct {
	source *stack.Source
	host   *stack.Host

	packages map[string]*pkg // by folder
	folders  map[string]bool
	tests    map[string]*testFile
	imports  *importGraph
	units    []stack.Unit
	suites   map[string]*suite // by the name of their unit
	// fenced holds the files that only their contents or their use show to be fenced.
	fenced map[string]stack.Class

	witness sandbox.Mount
}

// suite is one start of a runner in one package.
type suite struct {
	unit   string
	pkg    *pkg
	runner invocation
	files  []*testFile
}

func find(ctx context.Context, source *stack.Source, host *stack.Host) ([]stack.Project, error) {
	p := &project{
		source: source, host: host, packages: map[string]*pkg{},
		tests: map[string]*testFile{}, suites: map[string]*suite{}, fenced: map[string]stack.Class{},
	}
	if err := p.findPackages(ctx); err != nil || len(p.packages) == 0 {
		return nil, err
	}
	texts, err := source.Read(ctx, source.Files(func(name string) bool { return isScript(name) && !isInstalled(name) })...)
	if err != nil {
		return nil, err
	}
	p.folders = foldersOf(source.Files(func(string) bool { return true }))
	if err := p.findTests(texts); err != nil {
		return nil, err
	}
	p.findSuites()
	if len(p.testedRoots()) > 0 {
		if p.imports, err = p.readImports(texts); err != nil {
			return nil, err
		}
		p.fenceByUse(texts)
	}
	return []stack.Project{p}, nil
}

func (p *project) findTests(texts map[string][]byte) error {
	texts = maps.Clone(texts)
	maps.DeleteFunc(texts, func(name string, _ []byte) bool { return p.packageOf(name) == nil || isTypeTest(name) })
	files, err := readEach(p.source, "tests", texts, func(name string, text []byte) testFile {
		if !hasTestName(name) && !seemsToHoldTests(text) {
			return testFile{}
		}
		file := readTestFile(name, text)
		if len(file.Tests) == 0 && hasTestName(name) {
			file = file.asOneTest()
		}
		return *file
	})
	for name, file := range files {
		if len(file.Tests) > 0 {
			p.tests[name] = &file
		}
	}
	return err
}

// findSuites gives each test file to the nearest package that runs tests.
func (p *project) findSuites() {
	own := map[*pkg][]*testFile{}
	for _, name := range p.source.Files(func(name string) bool { return p.tests[name] != nil }) {
		k := p.packageOf(name)
		if !k.runsTests() && k.root.runsTests() {
			k = k.root
		}
		own[k] = append(own[k], p.tests[name])
	}
	for _, k := range p.inOrder() {
		if len(own[k]) == 0 {
			continue
		}
		for i, runner := range k.runners(own[k]) {
			if runner.kind == foreign && p.host.Commands.Test != "" {
				k.root.tested, k.root.byCommands = true, true
				continue // the repository has said how to run them
			}
			unit := stack.Unit{Name: k.dir, SlowToStart: true}
			if i > 0 {
				unit.Name = fmt.Sprintf("%s (%s %d)", k.dir, runner.kind, i+1)
			}
			for _, file := range own[k] {
				unit.Tests = append(unit.Tests, file.declare(k.dir, runner.filtersByName())...)
			}
			k.root.tested = true
			p.units, p.suites[unit.Name] = append(p.units, unit), &suite{unit.Name, k, runner, own[k]}
		}
	}
}

func isScript(name string) bool {
	return slices.Contains(scriptExtensions, path.Ext(name))
}

var scriptExtensions = []string{".js", ".ts", ".mjs", ".cjs", ".jsx", ".tsx", ".mts", ".cts"}

func (p *project) Stack() string { return "JavaScript" }

func (p *project) Units() []stack.Unit { return p.units }

func (p *project) RunByCommands() bool {
	return slices.ContainsFunc(p.testedRoots(), func(root *pkg) bool { return root.byCommands })
}
