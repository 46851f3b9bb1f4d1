package java

import (
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// testLibraries are the packages of test frameworks and assertion libraries.
var testLibraries = []string{
	"junit", "org.junit", "org.opentest4j", "org.testng", "org.hamcrest", "org.assertj", "org.mockito",
	"com.google.common.truth", "org.apache.maven.surefire", "fencepost.witness", "fencepost.channel",
}

// libraryOf returns the test library that a dotted name lies in, or "".
func libraryOf(name string) string {
	for _, library := range testLibraries {
		if name == library || strings.HasPrefix(name, library+".") {
			return library
		}
	}
	return ""
}

func isTestLibrary(name string) bool { return libraryOf(name) != "" }

// autoLoaded are the files that a test framework or the compiler picks up from
// the class path, beside the services that bear a test library's name. They are
// known by name alone, since a link can bring any folder onto the class path.
var autoLoaded = []string{
	"junit-platform.properties", "testng.xml", "cucumber.properties", "jqwik.properties", "archunit.properties", "archunit_ignore_patterns.txt",
	"lombok.config", "javax.annotation.processing.Processor", "com.sun.source.util.Plugin",
}

func isAutoLoaded(base string) bool {
	return slices.Contains(autoLoaded, base) || strings.HasPrefix(base, "org.") && isTestLibrary(base)
}

var (
	aShadow      = stack.Class{Role: stack.Tooling, What: "a class that shadows a test library's"}
	aBuildConfig = stack.Class{Role: stack.Tooling, What: "Maven's configuration"}
	// Maven would take a compiled file that is newer than its source in the source's place.
	aBuildProduct = stack.Class{Role: stack.Tooling, What: "a product of the build"}
)

func (p *project) Classify(name string) stack.Class {
	base, m := path.Base(name), p.moduleOf(name)
	switch {
	case stack.HasPart(name, ".mvn"), base == "mvnw", base == "mvnw.cmd":
		return aBuildConfig
	case base == ".java-version", base == ".sdkmanrc":
		return stack.Class{Role: stack.Tooling, What: "the toolchain's version file"}
	case m == nil:
		return p.classifyData(name)
	case within(name, m.tests) && path.Ext(base) == ".java":
		return p.classifyTest(name)
	case within(name, m.addedTests) && path.Ext(base) == ".java":
		return stack.ATest
	case within(name, m.tests), within(name, m.testData):
		return stack.SomeData
	case base == "pom.xml" && !within(name, m.sources):
		return stack.AManifest
	case stack.Within(name, m.output), path.Ext(base) == ".class":
		return aBuildProduct
	case p.configs[name], isAutoLoaded(base):
		return stack.AConfig
	case !within(name, m.sources) && (path.Ext(base) == ".jar" || path.Ext(base) == ".pom"):
		return stack.Vendored
	case !within(name, m.sources):
		return p.classifyData(name)
	case m.servesTests:
		return stack.AHelper
	case path.Ext(base) != ".java" || stack.Within(name, path.Join(m.dir, "src/main/resources")):
		return stack.Class{}
	case p.entersLibrary(m, name):
		return aShadow
	}
	return stack.AScript
}

func within(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return stack.Within(name, folder) })
}

// classifyData is for a path outside the folders that Maven knows.
func (p *project) classifyData(name string) stack.Class {
	if p.namedData.Holds(name) || p.moduleOf(name) != nil && stack.HasPart(path.Dir(name), "testdata", "test-data", "test_data") {
		return stack.SomeData
	}
	return stack.Class{}
}

func (p *project) classifyTest(name string) stack.Class {
	if file := p.suite.files[name]; file != nil && !file.holdsTests() {
		return stack.AHelper
	}
	return stack.ATest
}

// entersLibrary reports whether a script lies in a test library's package where the project has had none.
func (p *project) entersLibrary(m *module, name string) bool {
	for _, root := range append([]string{path.Join(m.dir, "src/main/java")}, m.sources...) {
		inner, inside := strings.CutPrefix(path.Dir(name), root+"/")
		if library := libraryOf(strings.ReplaceAll(inner, "/", ".")); inside && library != "" {
			folder := path.Join(root, strings.ReplaceAll(library, ".", "/"))
			return len(p.source.Files(func(known string) bool { return stack.Within(known, folder) })) == 0
		}
	}
	return false
}

func (p *project) Leftover(name string) bool {
	m, base := p.moduleOf(name), path.Base(name)
	return m != nil && (p.Classify(name) == aBuildProduct ||
		base == "dependency-reduced-pom.xml" || base == ".flattened-pom.xml" || base == ".jqwik-database" ||
		strings.HasPrefix(base, "hs_err_pid") || stack.Within(name, path.Join(m.dir, "test-output")))
}
