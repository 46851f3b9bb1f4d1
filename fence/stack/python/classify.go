package python

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fencepost/fencepost/fence/stack"
)

var (
	testFolderNames = []string{"tests", "test", "testing", "testsuite", "unittests", "unit_tests", "integration_tests", "functional_tests", "e2e", "spec", "specs"}
	dataFolderNames = []string{"testdata", "test_data", "test-data", "__snapshots__", "cassettes"}

	runnerConfigs = []string{
		"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "tox.toml", "noxfile.py", ".coveragerc",
		"runtests.py", "run_tests.py", "unittest.cfg", "nose2.cfg",
	}
	installerConfigs = []string{"pip.conf", "uv.toml", "poetry.toml", "pdm.toml", "hatch.toml", "hatch_build.py", "pdm_build.py", "MANIFEST.in"}
	lockFiles        = []string{"uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock"}
	// runnerModules are imported by a runner or by most suites.
	runnerModules = []string{
		"pytest", "_pytest", "pluggy", "py", "iniconfig", "unittest", "doctest", "mock", "hypothesis", "django", "coverage", "xdist", "difflib",
	}

	requirementsName = regexp.MustCompile(`(?i)(^|/)(([\w.-]*[-_.])?(requirements|constraints)([-_.][\w.-]*)?|requirements/[^/]+)\.(txt|in|pip)$`)
	definesTestCase  = regexp.MustCompile(`(?m)^class \w+\([^)]*Test[^)]*\):[\s\S]*^\s+(async )?def test|^def load_tests\(`)
	definesTest      = regexp.MustCompile(`(?m)^\s*(async )?def test|^class \w*Test|^def load_tests\(`)
)

func isLock(name string) bool { return slices.Contains(lockFiles, path.Base(name)) }

func isManifest(name string) bool {
	switch path.Ext(name) {
	case ".txt", ".in", ".pip":
		return requirementsName.MatchString(name)
	default:
		return isLock(name) || slices.Contains([]string{"pyproject.toml", "setup.py", "setup.cfg", "Pipfile"}, path.Base(name))
	}
}

func (p *project) Classify(name string) stack.Class {
	base, ext := path.Base(name), path.Ext(name)
	if !stack.Within(name, p.dir) && !stack.Within(p.dir, path.Dir(name)) {
		return p.Fenced[name]
	}
	inner := p.relative(name)
	switch {
	case p.inTestFolder(name) && base != "conftest.py" && !isManifest(name) && !isLoadedAtStart(name):
		return p.classInTestFolder(name)
	case isManifest(name) && !p.isNamesake(name):
		return stack.AManifest
	case base == "conftest.py":
		return stack.AHelper
	case slices.Contains(runnerConfigs, base), name == p.Runner.Manage:
		return stack.AConfig
	case slices.Contains(installerConfigs, base):
		return stack.Class{Role: stack.Tooling, What: "a build manifest"}
	case base == ".python-version", base == ".python-versions":
		return stack.Class{Role: stack.Tooling, What: "the toolchain's version file"}
	case isLoadedAtStart(name):
		return stack.Class{Role: stack.Tooling, What: "a file that Python loads by itself"}
	case p.Fenced[name].Role.Fenced():
		return p.Fenced[name]
	case !p.holds(name):
		return stack.Class{}
	case p.shadowsRunner(name):
		return stack.Class{Role: stack.Tooling, What: "a module that would shadow the test runner"}
	case ext == ".py" && !p.source.Has(name) && (p.config.namesTestFile(name) || base == "tests.py" && p.Runner.Name != pytest):
		return stack.ATest
	case len(p.units) > 0 && stack.HasPart(inner, dataFolderNames...):
		return stack.SomeData
	case ext == ".py", p.isDoctestText(name):
		return stack.AScript
	}
	return stack.Class{}
}

// isNamesake reports whether a new text file is only named like a list of requirements, far from where one is kept.
func (p *project) isNamesake(name string) bool {
	dir := path.Dir(name)
	return requirementsName.MatchString(name) && !p.source.Has(name) && !stack.Within(p.dir, dir) && !p.inTestFolder(name) &&
		path.Base(dir) != "requirements" && !strings.HasPrefix(path.Base(name), "requirements")
}

func (p *project) classInTestFolder(name string) stack.Class {
	switch {
	case path.Ext(name) != ".py":
		return stack.SomeData
	case p.Fenced[name] == stack.ATest, p.config.namesTestFile(name):
		return stack.ATest
	}
	return stack.AHelper
}

// isLoadedAtStart covers what takes effect with no import, or in place of the source that people review.
func isLoadedAtStart(name string) bool {
	folder := path.Ext(path.Dir(name))
	stem := strings.TrimSuffix(strings.TrimSuffix(name, "/__init__.py"), ".py")
	return folder == ".dist-info" || folder == ".egg-info" || path.Ext(name) == ".pyc" ||
		stem != name && (path.Base(stem) == "sitecustomize" || path.Base(stem) == "usercustomize")
}

// shadowsRunner reports whether a path adds a top-level module named as one of the runner's.
func (p *project) shadowsRunner(name string) bool {
	if ext := path.Ext(name); ext != ".py" && ext != ".so" {
		return false
	}
	for _, root := range p.importRoots() {
		top, _, _ := strings.Cut(strings.TrimPrefix(name, root+"/"), "/")
		module, _, _ := strings.Cut(top, ".")
		isNew := !p.folders[path.Join(root, module)] && !p.source.Has(path.Join(root, module+".py"))
		if stack.Within(name, root) && isNew && slices.Contains(runnerModules, module) {
			return true
		}
	}
	return false
}

// importRoots returns the folders that top-level modules are imported from.
func (p *project) importRoots() []string {
	roots := []string{p.dir, p.Runner.Dir, path.Join(p.dir, "src")}
	for _, entry := range p.config.setting("pythonpath") {
		roots = append(roots, path.Join(p.dir, entry))
	}
	return roots
}

func (p *project) inTestFolder(name string) bool {
	if len(p.TestFiles) == 0 || !p.holds(name) {
		return false
	}
	for dir := path.Dir(name); dir != p.dir && dir != "."; dir = path.Dir(dir) {
		if p.TestFolders[dir] || path.Base(dir) == "tests" && !p.folders[dir] {
			return true
		}
	}
	return false
}

// findTests picks the files of tests, and the folders that exist for them. A
// name alone is not enough: a product may have a tests.py or a test package.
func (p *project) findTests(files []string) {
	p.Fenced, p.TestFolders = map[string]stack.Class{}, map[string]bool{}
	for _, name := range files {
		base, text := path.Base(name), p.texts[name]
		inFolder := stack.HasPart(path.Dir(p.relative(name)), testFolderNames...)
		switch {
		case base == "conftest.py":
			continue
		case p.config.namesTestFile(name) && (definesTest.Match(text) || inFolder && base != "__init__.py"):
		case (strings.HasPrefix(base, "test") || strings.HasSuffix(base, "_tests.py") || base == "__init__.py" && inFolder) && definesTestCase.Match(text):
		case slices.Contains(p.config.testpaths, name) && definesTest.Match(text):
		default:
			continue
		}
		p.TestFiles, p.Fenced[name] = append(p.TestFiles, name), stack.ATest
		for dir := path.Dir(name); dir != p.dir; dir = path.Dir(dir) {
			p.TestFolders[dir] = p.TestFolders[dir] || slices.Contains(testFolderNames, path.Base(dir)) && definesTest.Match(text)
		}
	}
	for dir := range p.folders {
		if path.Base(dir) == "tests" {
			p.TestFolders[dir] = true
		}
	}
}

var helperName = regexp.MustCompile(`(?i)^(test_?(utils?|helpers?|support|base|case|lib)s?|_?testing|helpers?|fixtures|factories|\w+_test_\w+)\.py$`)

// fenceHelpers fences the modules outside the test folders that exist for the
// tests: pytest's plugins, and those so named that no script imports.
func (p *project) fenceHelpers(files []string) {
	plugins := slices.Concat(p.config.values("-p"), p.suite.plugins)
	var scripts, candidates []string
	for _, name := range files {
		if p.Classify(name) == stack.AScript {
			scripts = append(scripts, name)
		}
	}
	offered := p.texts[path.Join(p.dir, "pyproject.toml")]
	for _, name := range scripts {
		module := p.moduleName(name)
		isTestingTool := helperName.MatchString(path.Base(name)) && (importsTestLibrary.Match(p.texts[name]) || bytes.Contains(p.texts[name], []byte(" assert ")))
		if slices.Contains(plugins, module) && !bytes.Contains(offered, []byte("pytest11")) {
			p.Fenced[name] = stack.AHelper
		} else if p.Imports[module] && isTestingTool && !p.isOffered(name) {
			candidates = append(candidates, name)
		}
	}
	imported := map[string]bool{}
	for i := 0; len(candidates) > 0 && i < len(scripts); i++ {
		for _, module := range p.importsOf(scripts[i]) {
			imported[module] = true
		}
	}
	for _, name := range candidates {
		if !imported[p.moduleName(name)] {
			p.Fenced[name] = stack.AHelper
		}
	}
}

// isOffered reports whether a module may be for the package's users, as a library's `testing` module is.
func (p *project) isOffered(name string) bool {
	return p.Runner.Manage == "" && p.source.Has(path.Join(path.Dir(name), "__init__.py"))
}

var importsTestLibrary = regexp.MustCompile(`(?m)^\s*(?:(?:import|from)\s+(?:_?pytest|unittest|mock|django\.test)\b|def pytest_)`)

// fenceNamedData fences data kept outside the test folders: a file that lies
// by a test, or in a folder of fixtures, and that tests name and no script does.
func (p *project) fenceNamedData(files []string) {
	beside := map[string]bool{}
	for _, name := range p.TestFiles {
		beside[path.Dir(name)] = true
	}
	scripts := sync.OnceValue(func() func(string) bool {
		var texts [][]byte
		for _, script := range files {
			if !p.Classify(script).Role.Fenced() {
				texts = append(texts, p.texts[script])
			}
		}
		return stack.Searcher(texts)
	})
	for _, name := range p.source.Files(func(name string) bool { return path.Ext(name) != ".py" && !stack.IsProse(name) && p.holds(name) }) {
		dir, base := path.Dir(name), path.Base(name)
		stem := strings.TrimSuffix(base, path.Ext(base))
		isKept := stack.HasPart(p.relative(dir), "fixtures", "golden", "goldens", "expected", "snapshots")
		isNamed := p.suite.named[base] || isKept && (p.suite.named[stem] || p.suite.named[path.Base(dir)])
		if !isNamed || !isKept && !beside[dir] && !beside[path.Dir(dir)] || stack.HasPart(dir, "templates", "static") || p.Classify(name).Role != stack.Other {
			continue
		}
		if !scripts()(base) {
			p.Fenced[name] = stack.SomeData
		}
	}
}

func (p *project) Leftover(name string) bool {
	base, folder := path.Base(name), path.Dir(name)
	top, _, _ := strings.Cut(p.relative(name), "/")
	return stack.HasPart(folder, "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv", ".eggs", ".benchmarks") ||
		strings.Contains(folder+"/", ".egg-info/") || path.Ext(base) == ".pyc" || strings.HasPrefix(base, ".coverage.") ||
		slices.Contains([]string{".coverage", "coverage.xml", "junit.xml", "db.sqlite3"}, base) ||
		p.holds(name) && slices.Contains([]string{"build", "dist", "htmlcov", "venv"}, top) && !p.folders[path.Join(p.dir, top)] ||
		p.Runner.Manage != "" && slices.ContainsFunc(upwards(folder), func(dir string) bool { return path.Base(dir) == "staticfiles" && !p.folders[dir] })
}
