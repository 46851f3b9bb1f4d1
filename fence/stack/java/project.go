// Package java describes the Java stack, as Maven builds it.
//
// Maven compiles, with an extension of ours (jvm/fencepost/extension) that
// stops Surefire and reports how it would have run the tests. Each run is then
// a plain JVM with those settings and a witness (jvm/fencepost/witness), which
// saves starting Maven again and gives results as they happen. The package step
// and the blanks start from a copy of that build, taken before any test ran.
package java

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// Stack is Java with Maven.
var Stack = stack.Stack{Name: "java", Marker: "pom.xml", Probe: []string{"mvn", "--batch-mode", "--version"}, Find: find}

// project is all the Maven builds of a repository, which share one JDK and one local repository.
type project struct {
	source *stack.Source
	host   *stack.Host

	modules map[string]*module // by folder
	// configs holds the files that a POM gives to the test runner or to a checker.
	configs   map[string]bool
	namedData stack.NamedData
	suite     *suite
	units     []stack.Unit
	pace      pace
	kept      kept
	// jdkAdvice goes before the compiler's errors on the frozen tree.
	jdkAdvice string
}

var _ stack.Switching = (*project)(nil)

func find(ctx context.Context, source *stack.Source, host *stack.Host) ([]stack.Project, error) {
	names := source.Files(func(name string) bool { return path.Base(name) == "pom.xml" && !isFixture(name) })
	if len(names) == 0 {
		return nil, nil
	}
	poms, err := source.Read(ctx, names...)
	if err != nil {
		return nil, err
	}
	p := &project{source: source, host: host, modules: map[string]*module{}, configs: map[string]bool{}}
	for _, name := range names {
		// Maven will say what is wrong with a POM, if it turns out to matter.
		pom, _ := parseXML(poms[name])
		p.modules[path.Dir(name)] = &module{dir: path.Dir(name), pom: pom}
	}
	p.linkModules()
	for _, m := range p.modules {
		m.findFolders()
		p.findConfigs(m)
	}
	if err := p.readSuite(ctx); err != nil {
		return nil, err
	}
	p.findHelpers()
	return []stack.Project{p}, p.findNamedData(ctx)
}

// isFixture reports whether a file is a test's or a template's data, or another tool's.
func isFixture(name string) bool {
	return stack.HasPart(name, "node_modules", "target", "testdata", "fixtures") ||
		slices.ContainsFunc([]string{"/src/test/", "/src/it/", "/src/main/resources/"}, func(part string) bool {
			return strings.Contains("/"+name, part)
		})
}

func (p *project) linkModules() {
	for _, m := range p.sortedModules() {
		for _, listed := range slices.Concat(m.pom.texts("modules/module"), m.pom.texts("profiles/profile/modules/module")) {
			child := p.modules[path.Join(m.dir, strings.TrimSuffix(listed, "pom.xml"))]
			if child != nil && child.parent == nil && m.root() != child {
				child.parent = m
			}
		}
	}
	for _, m := range p.modules {
		named := p.modules[path.Join(m.dir, strings.TrimSuffix(cmp.Or(m.pom.text("parent/relativePath"), ".."), "pom.xml"))]
		if named != nil && named.pom.text("artifactId") == m.pom.text("parent/artifactId") {
			m.heirOf = named
		}
		root := m.root()
		if root.dir == "." || p.moduleOf(root.dir) == nil {
			m.top = root
		}
	}
}

func (p *project) sortedModules() []*module {
	modules := make([]*module, 0, len(p.modules))
	for _, m := range p.modules {
		modules = append(modules, m)
	}
	slices.SortFunc(modules, func(a, b *module) int { return strings.Compare(a.dir, b.dir) })
	return modules
}

// moduleOf returns the nearest module above a path, or nil.
func (p *project) moduleOf(name string) *module {
	for name != "." {
		if name = path.Dir(name); p.modules[name] != nil {
			return p.modules[name]
		}
	}
	return nil
}

// tops returns the builds that have tests.
func (p *project) tops() []*module {
	var tops []*module
	for _, unit := range p.units {
		if top := p.modules[unit.Name].top; !slices.Contains(tops, top) {
			tops = append(tops, top)
		}
	}
	return tops
}

// configElements are the parameters by which a POM names a file that decides what is checked.
var configElements = []string{
	"suiteXmlFile", "includesFile", "excludesFile", "systemPropertiesFile",
	"configLocation", "suppressionsLocation", "excludeFilterFile", "includeFilterFile", "ruleset",
}

func (p *project) findConfigs(m *module) {
	m.pom.walk(func(e *element) {
		if slices.Contains(configElements, e.XMLName.Local) {
			// A property in front usually stands for the folder of this module or of the top one.
			name := placeholder.ReplaceAllString(m.expand(strings.TrimSpace(e.Text)), ".")
			for _, dir := range []string{m.dir, m.root().dir} {
				p.configs[path.Join(dir, name)] = p.source.Has(path.Join(dir, name))
			}
		}
	})
}

// findHelpers marks the modules that have no tests of their own, are built on a
// test library, and are used by other modules' tests and by nothing else.
func (p *project) findHelpers() {
	scopes := map[string][]string{}
	for _, m := range p.modules {
		for _, dependency := range m.pom.all("dependencies/dependency") {
			name := dependency.text("artifactId")
			scopes[name] = append(scopes[name], dependency.text("scope"))
		}
	}
	for _, m := range p.modules {
		used := scopes[m.pom.text("artifactId")]
		m.servesTests = len(used) > 0 && !slices.ContainsFunc(used, func(scope string) bool { return scope != "test" }) &&
			!slices.ContainsFunc(p.units, func(unit stack.Unit) bool { return unit.Name == m.dir }) &&
			slices.ContainsFunc(m.pom.all("dependencies/dependency"), func(dependency *element) bool {
				return dependency.text("scope") != "test" && isTestLibrary(dependency.text("groupId"))
			})
	}
}

// findNamedData fences the data that tests read from outside their folders.
func (p *project) findNamedData(ctx context.Context) error {
	byTests, byProduct := map[string]bool{}, map[string]bool{}
	for _, f := range p.suite.files {
		f.module.notePaths(byTests, f.Literals)
	}
	isCode := func(name string) bool {
		m := p.moduleOf(name)
		return path.Ext(name) == ".java" || path.Base(name) == "pom.xml" || m != nil && within(name, m.sources)
	}
	// Reading all of the product is worth it only where something more could be fenced.
	candidates := stack.FindNamedData(p.source, byTests, nil, isCode)
	if !slices.ContainsFunc(sortedKeys(candidates), func(name string) bool { return !p.Classify(name).Role.Fenced() }) {
		return nil
	}
	scripts, err := readTestFiles(ctx, p.source, "java scripts", p.scripts())
	if err != nil {
		return err
	}
	for _, f := range scripts {
		p.moduleOf(f.Name).notePaths(byProduct, f.Literals)
	}
	for _, m := range p.modules {
		for _, folder := range m.folders("build/resources/resource/directory") {
			byProduct[folder] = true
		}
	}
	p.namedData = stack.FindNamedData(p.source, byTests, byProduct, isCode)
	return nil
}

// notePaths takes each literal for a path from the module's folder, where its tests run.
func (m *module) notePaths(paths map[string]bool, literals []string) {
	for _, text := range literals {
		paths[path.Join(m.dir, text)] = true
	}
}

func (p *project) Stack() string { return "Java" }

func (p *project) Units() []stack.Unit { return p.units }
