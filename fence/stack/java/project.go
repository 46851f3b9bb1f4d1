// Package java describes the Java stack, as Maven builds it.
//
// Maven compiles, with an extension of ours (jvm/fencepost/extension) that
// stops Surefire and reports how it would have run the tests. Each run is then
// a plain JVM with those settings and a witness (jvm/fencepost/witness), which
// saves starting Maven again and gives results as they happen.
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
	// jdkAdvice goes before the compiler's errors on the frozen tree.
	jdkAdvice string
}

type module struct {
	dir    string
	pom    *element
	parent *module // the module that lists this one
	heirOf *module // the one that it names as its parent
	// top is where `mvn` is run to build this module. It is nil for a POM that
	// lies inside another build and is no part of it, such as an example's.
	top *module

	sources, tests, testData []string // folders
	// addedTests holds the folders of tests that a plugin adds. A profile may leave them out, so their tests are not declared.
	addedTests                     []string
	mainFolder, testFolder, output string
	// servesTests is set when its main code exists only to help other modules' tests.
	servesTests bool
}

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

func (m *module) root() *module {
	for m.parent != nil {
		m = m.parent
	}
	return m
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

// lineage returns a module and then those whose settings it inherits.
func (m *module) lineage() []*module {
	var line []*module
	for above := m; above != nil && !slices.Contains(line, above); above = cmp.Or(above.heirOf, above.parent) {
		line = append(line, above)
	}
	return line
}

// inherited returns what the nearest POM that has any says at a path, with properties filled in.
func (m *module) inherited(at string) []string {
	for _, above := range m.lineage() {
		if texts := above.pom.texts(at); len(texts) > 0 {
			for i := range texts {
				texts[i] = m.expand(texts[i])
			}
			return texts
		}
	}
	return nil
}

func (m *module) expand(text string) string {
	// A property may name another, but a loop of them must end.
	for range 3 {
		text = interpolate(text, func(name string) string {
			if name == "basedir" || name == "project.basedir" {
				return "."
			}
			for _, above := range m.lineage() {
				if value := above.pom.text("properties/" + name); value != "" {
					return value
				}
			}
			return ""
		})
	}
	return text
}

// folders returns the conventional folders, and those that the POM names at a path.
func (m *module) folders(at string, conventional ...string) []string {
	return m.below(slices.Concat(conventional, m.inherited(at)))
}

// added returns the folders that plugins are given, at one of paths in their settings, by an execution of one of goals.
func (m *module) added(goals []string, paths ...string) []string {
	var names []string
	for _, above := range m.lineage() {
		above.pom.walk(func(plugin *element) {
			for _, execution := range plugin.all("executions/execution") {
				if !slices.ContainsFunc(execution.texts("goals/goal"), func(goal string) bool { return slices.Contains(goals, goal) }) {
					continue
				}
				for _, at := range paths {
					for _, name := range slices.Concat(plugin.texts("configuration/"+at), execution.texts("configuration/"+at)) {
						names = append(names, m.expand(name))
					}
				}
			}
		})
	}
	return m.below(names)
}

// below returns the folders that names stand for, less those that are unknown or hold the whole module.
func (m *module) below(names []string) []string {
	var folders []string
	for _, name := range names {
		if folder := path.Join(m.dir, name); !strings.Contains(name, "$") && !stack.Within(m.dir, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func (m *module) findFolders() {
	roots := []string{"sources/*", "compileSourceRoots/*", "sourceDirs/*"}
	outputs := m.folders("build/directory", "target")
	m.output = outputs[len(outputs)-1]
	isOutput := func(folder string) bool { return stack.Within(folder, m.output) }
	m.sources, m.tests = m.folders("build/sourceDirectory", "src/main"), m.folders("build/testSourceDirectory", "src/test/java")
	m.mainFolder, m.testFolder = m.sources[len(m.sources)-1], m.tests[len(m.tests)-1]
	if len(m.sources) == 1 {
		m.mainFolder += "/java"
	}
	m.sources = append(m.sources, slices.DeleteFunc(m.added([]string{"add-source", "compile"}, roots...), isOutput)...)
	// Tests may borrow the product's own source and resources, which stay the product's.
	isBorrowed := func(folder string) bool {
		return isOutput(folder) || slices.ContainsFunc(m.sources, func(source string) bool { return stack.Within(folder, source) || stack.Within(source, folder) })
	}
	m.addedTests = slices.DeleteFunc(m.added([]string{"add-test-source", "testCompile", "test-compile"}, roots...), isBorrowed)
	m.testData = slices.DeleteFunc(slices.Concat(
		m.folders("build/testResources/testResource/directory"), m.folders("profiles/profile/build/testResources/testResource/directory"),
		m.added([]string{"add-test-resource"}, "resources/*/directory"), m.addedTests,
	), isBorrowed)
	for _, folder := range []string{"src/test", "src/it", "src/integration-test"} {
		m.testData = append(m.testData, path.Join(m.dir, folder))
	}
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
		f.module.notePaths(byTests, f.literals)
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
	texts, err := p.source.Read(ctx, p.scripts()...)
	for name, text := range texts {
		p.moduleOf(name).notePaths(byProduct, readTestFile(name, nil, text).literals)
	}
	for _, m := range p.modules {
		for _, folder := range m.folders("build/resources/resource/directory") {
			byProduct[folder] = true
		}
	}
	p.namedData = stack.FindNamedData(p.source, byTests, byProduct, isCode)
	return err
}

// notePaths takes each literal for a path from the module's folder, where its tests run.
func (m *module) notePaths(paths map[string]bool, literals []string) {
	for _, text := range literals {
		paths[path.Join(m.dir, text)] = true
	}
}

func (p *project) Stack() string { return "Java" }

func (p *project) Units() []stack.Unit { return p.units }
