package python

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
)

// reading is all that a project's scripts and tests say. It is kept between
// jobs, so after find nothing may depend on their text but through it.
type reading struct {
	TestFiles   []string
	TestFolders map[string]bool
	Fenced      map[string]stack.Class // files that only their content or use shows to be part of the suite
	Doctests    map[string]bool        // scripts whose examples the suite runs, beside those that config names
	Runner      runner
	// CollectStatic is the arguments that must be given to manage.py before any page can be drawn, or nil.
	CollectStatic []string

	Tests      []stack.Declared
	SuiteFiles []string
	Imports    map[string]bool     // the modules that those import
	Importers  map[string][]string // the files of tests, in order, by each module that they may import
	// Selects is set when the suite's own code or settings choose which tests run.
	Selects bool
	// MaySkip holds the tests, and the files, whose code can skip them.
	MaySkip map[string]bool
}

// read works out the project's suite and what belongs to it.
func (p *project) read(ctx context.Context) error {
	var unreadable error
	p.config, unreadable = p.readPytestConfig()
	readings, err := stack.Recall(p.source, "python "+p.dir, []string{p.source.Whole()}, func(_ []int, readings []reading) error {
		err := p.readScripts(ctx)
		readings[0] = p.reading
		return err
	})
	if p.reading = readings[0]; len(p.Tests) > 0 {
		p.units = []stack.Unit{{Name: p.dir, Tests: p.Tests, SlowToStart: true}}
	}
	// A broken manifest is no matter where there is nothing to run.
	if err == nil && len(p.TestFiles) > 0 {
		return unreadable
	}
	return err
}

func (p *project) readScripts(ctx context.Context) (err error) {
	files := p.source.Files(func(name string) bool { return isScript(name) && p.holds(name) })
	if !p.hasScripts {
		texts, err := p.source.Read(ctx, p.source.Files(isScript)...)
		if err != nil {
			return err
		}
		maps.Copy(p.texts, texts)
		p.hasScripts = true
	}
	p.findTests(files)
	p.suite = p.parseSuite(files)
	p.Runner = p.chooseRunner()
	p.CollectStatic = p.collectStatic()
	p.fenceHelpers(files)
	p.fenceNamedData(files)
	p.Tests, err = p.declare(ctx)
	p.SuiteFiles, p.suite = slices.Sorted(maps.Keys(p.suite.files)), nil

	tested := slices.Clone(p.TestFiles)
	for _, test := range p.Tests {
		tested = append(tested, test.File)
	}
	slices.Sort(tested)
	p.Importers = map[string][]string{}
	for _, name := range slices.Compact(tested) {
		for _, module := range slices.Compact(slices.Sorted(slices.Values(p.importsOf(name)))) {
			p.Importers[module] = append(p.Importers[module], name)
		}
	}
	return err
}

func isScript(name string) bool { return path.Ext(name) == ".py" && !isForeign(name) }

// frozenTexts returns what the frozen tree has of the scripts that a tree changes.
func (p *project) frozenTexts(ctx context.Context, tree stack.Tree) (map[string][]byte, error) {
	return p.source.Read(ctx, slices.DeleteFunc(slices.Clone(tree.Changed), func(name string) bool { return path.Ext(name) != ".py" })...)
}
