// Package java describes the Java stack, as Maven builds it.
//
// Maven compiles, with an extension of ours (jvm/fencepost/extension) that
// stops Surefire and reports how it would have run the tests. Each run is then
// a plain JVM with those settings and a witness (jvm/fencepost/witness), which
// saves starting Maven again and gives results as they happen.
package java

import (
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
	configs map[string]bool
	suite   *suite
	units   []stack.Unit
	pace    pace
}

type module struct {
	dir    string
	pom    *element
	parent *module // the module that lists this one
	// top is where `mvn` is run to build this module. It is nil for a POM that
	// lies inside another build and is no part of it, such as an example's.
	top *module

	sources, tests, testData []string // folders
	output                   string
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
	return []stack.Project{p}, nil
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

// inherited returns what the nearest POM that has any says at a path, with properties filled in.
func (m *module) inherited(at string) []string {
	for above := m; above != nil; above = above.parent {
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
			for above := m; above != nil; above = above.parent {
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
	var folders []string
	for _, name := range slices.Concat(conventional, m.inherited(at)) {
		if folder := path.Join(m.dir, name); !strings.Contains(name, "$") && !stack.Within(m.dir, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func (m *module) findFolders() {
	m.sources = m.folders("build/sourceDirectory", "src/main")
	m.tests = m.folders("build/testSourceDirectory", "src/test/java")
	m.testData = m.folders("build/testResources/testResource/directory")
	// Tests may borrow the product's own resources, which stay the product's.
	m.testData = slices.DeleteFunc(m.testData, func(folder string) bool {
		return slices.ContainsFunc(m.sources, func(source string) bool { return stack.Within(folder, source) || stack.Within(source, folder) })
	})
	for _, folder := range []string{"src/test", "src/it", "src/integration-test"} {
		m.testData = append(m.testData, path.Join(m.dir, folder))
	}
	outputs := m.folders("build/directory", "target")
	m.output = outputs[len(outputs)-1]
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

func (p *project) Stack() string { return "Java" }

func (p *project) Units() []stack.Unit { return p.units }
