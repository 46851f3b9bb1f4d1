package java

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// module is a folder with a POM.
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

func (m *module) root() *module {
	for m.parent != nil {
		m = m.parent
	}
	return m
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
