package python

import (
	"bytes"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	grammar "github.com/tree-sitter/tree-sitter-python/bindings/go"
	"golang.org/x/sync/errgroup"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

func parse(text []byte) *syntax.Node { return syntax.Parse(grammar.Language(), text) }

// suite is what the source of a project's tests and their helpers says.
type suite struct {
	files map[string]*testFile
	// shared holds what helpers define, by name.
	shared  map[string][]*piece
	classes map[string][]*class

	named   map[string]bool // the last part of each path that a string could be
	plugins []string        // from pytest_plugins

	needsPytest      bool
	configuresDjango bool
}

var (
	selecting  = regexp.MustCompile(`collect_ignore|pytest_ignore_collect|pytest_collection_modifyitems|\btag\(`)
	pluginList = regexp.MustCompile(`(?m)^pytest_plugins\b[^=]*=\s*([\[(][^\])]*|.*)`)
	quotedName = regexp.MustCompile(`["']([\w.]+)["']`)
)

func (p *project) parseSuite(files []string) *suite {
	s := &suite{
		files: map[string]*testFile{}, shared: map[string][]*piece{}, classes: map[string][]*class{},
		named: map[string]bool{},
	}
	p.Imports, p.MaySkip, p.Selects = map[string]bool{}, map[string]bool{}, p.config.hasOption("-m", "-k", "--deselect", "--ignore-glob")
	if len(p.TestFiles) == 0 && p.config.settings == nil {
		return s
	}
	names := slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		return p.Fenced[name] != stack.ATest && path.Base(name) != "conftest.py" && !p.inTestFolder(name)
	})
	for _, dir := range upwards(p.dir)[1:] {
		if name := path.Join(dir, "conftest.py"); p.texts[name] != nil {
			names = append(names, name)
		}
	}
	parsed := make([]*testFile, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() error {
			parsed[i] = readTestFile(parse(p.texts[name]))
			return nil
		})
	}
	_ = group.Wait() // parsing cannot fail
	for i, name := range names {
		s.add(name, parsed[i], p.texts[name], p.Fenced[name] == stack.ATest)
		p.Selects = p.Selects || selecting.Match(p.texts[name])
		for _, module := range p.importsOf(name) {
			p.Imports[module] = true
		}
	}
	s.needsPytest = s.needsPytest || p.Imports["pytest"]
	return s
}

func (s *suite) add(name string, file *testFile, text []byte, holdsTests bool) {
	s.files[name] = file
	for _, named := range file.named {
		s.named[named] = true
	}
	for _, c := range file.classes {
		s.classes[c.name] = append(s.classes[c.name], c)
	}
	if holdsTests {
		s.needsPytest = s.needsPytest || file.needsPytest()
		return
	}
	for defined, pieces := range file.definitions {
		s.shared[defined] = append(s.shared[defined], pieces...)
	}
	if path.Base(name) == "conftest.py" {
		s.needsPytest = true
		s.configuresDjango = s.configuresDjango || bytes.Contains(text, []byte("settings.configure(")) || namedSettings.Match(text)
		for _, quoted := range quotedName.FindAllSubmatch(pluginList.Find(text), -1) {
			s.plugins = append(s.plugins, string(quoted[1]))
		}
	}
}

// needsPytest reports whether the file has tests that unittest would not find.
func (f *testFile) needsPytest() bool {
	return slices.ContainsFunc(f.functions, func(fn function) bool { return strings.HasPrefix(fn.name, "test_") }) ||
		slices.ContainsFunc(f.classes, func(c *class) bool {
			isMixin := slices.ContainsFunc(f.classes, func(heir *class) bool { return slices.Contains(heir.bases, c.name) })
			return strings.HasPrefix(c.name, "Test") && len(c.bases) == 0 && len(c.methods) > 0 && !isMixin
		})
}
