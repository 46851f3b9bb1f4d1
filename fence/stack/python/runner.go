package python

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// runner is what runs a project's tests.
type runner struct {
	Name     string
	Dir      string // where it starts
	Manage   string // Django's manage.py
	Settings string // Django's settings module
}

const (
	pytest   = "pytest"
	unittest = "unittest"
	django   = "django"
)

var (
	namedSettings     = regexp.MustCompile(`(?:DJANGO_SETTINGS_MODULE["'\]\s]*[,=]|--settings|--ds)[=\s]*["']?([\w.]+)`)
	namesPytest       = regexp.MustCompile(`(?im)(?:^|[\s"'])pytest\b`)
	namesPytestDjango = regexp.MustCompile(`(?i)pytest[-_]django`)
)

// chooseRunner takes pytest on any sign of it, as it also runs unittest's tests.
func (p *project) chooseRunner() runner {
	r := runner{Name: unittest, Dir: p.dir, Manage: p.findManage()}
	r.Settings = p.djangoSettings(r.Manage)
	listed := namesPytest
	if r.Settings != "" {
		r.Name, listed = django, namesPytestDjango
	}
	findsTests := slices.ContainsFunc(p.TestFiles, p.config.namesTestFile)
	if p.config.settings != nil || findsTests && (p.suite.needsPytest || p.manifestsMatch(listed)) {
		r.Name = pytest
	}
	switch {
	case r.Name == django && r.Manage != "":
		r.Dir = path.Dir(r.Manage)
	case r.Name == pytest && (p.config.settings["DJANGO_SETTINGS_MODULE"] != nil || p.config.hasOption("--ds") || p.suite.configuresDjango):
		r.Settings = "" // pytest has been told already
	}
	return r
}

// findManage returns the manage.py that has most of the tests below it, and so not a sample site's.
func (p *project) findManage() string {
	for _, dir := range slices.SortedFunc(maps.Keys(p.folders), outerFirst) {
		name := path.Join(dir, "manage.py")
		if !namedSettings.Match(p.texts[name]) || !p.holds(name) || stack.HasPart(p.relative(name), testFolderNames...) {
			continue
		}
		elsewhere := slices.DeleteFunc(slices.Clone(p.TestFiles), func(test string) bool { return stack.Within(test, dir) })
		if dir == p.dir || 2*len(elsewhere) < len(p.TestFiles) {
			return name
		}
	}
	return ""
}

var hashesStaticFiles = regexp.MustCompile(`(?m)^[^#\n]*Manifest\w*Storage`)

func (p *project) collectStatic() []string {
	if p.Runner.Name != django || p.Runner.Manage == "" {
		return nil
	}
	module := path.Join(p.Runner.Dir, strings.ReplaceAll(p.Runner.Settings, ".", "/"))
	for _, name := range []string{module + ".py", module + "/__init__.py", module + "/base.py", path.Dir(module) + "/base.py"} {
		if hashesStaticFiles.Match(p.texts[name]) {
			return []string{"manage.py", "collectstatic", "--noinput", "--settings=" + p.Runner.Settings}
		}
	}
	return nil
}

// djangoSettings returns the settings module that the project tests with, if it uses Django.
func (p *project) djangoSettings(manage string) string {
	places := []string{path.Join(p.dir, "tox.ini"), path.Join(p.dir, "runtests.py"), path.Join(p.dir, "tests", "runtests.py"), manage}
	for _, name := range places {
		if match := namedSettings.FindSubmatch(p.texts[name]); match != nil {
			return string(match[1])
		}
	}
	for _, module := range []string{"tests.settings", "tests.test_settings", "test_settings"} {
		if text := p.texts[path.Join(p.dir, strings.ReplaceAll(module, ".", "/")+".py")]; strings.Contains(string(text), "INSTALLED_APPS") {
			return module
		}
	}
	return ""
}

func (p *project) manifestsMatch(pattern *regexp.Regexp) bool {
	for name, text := range p.texts {
		if (isManifest(name) || path.Base(name) == "tox.ini") && p.holds(name) && pattern.Match(text) {
			return true
		}
	}
	return false
}

// runs reports whether the runner loads a file of tests.
func (p *project) runs(name string) bool {
	if p.Runner.Name == pytest {
		return p.reaches(name) && (p.config.namesTestFile(name) || slices.Contains(p.config.testpaths, name))
	}
	return p.reaches(name) && stack.Within(name, p.Runner.Dir)
}

// testCommand is what a person would type.
func (p *project) testCommand() string {
	python := "python"
	if p.dir != "." {
		python = p.environment() + "/bin/python"
	}
	var command string
	switch {
	case p.collectStatic() != nil:
		command = python + " " + strings.Join(p.collectStatic(), " ") + " && " + python + " manage.py test --settings=" + p.Runner.Settings
	case p.Runner.Name == django && p.Runner.Manage != "":
		command = python + " manage.py test --settings=" + p.Runner.Settings
	case p.Runner.Name == django:
		command = python + " -m django test --settings=" + p.Runner.Settings
	case p.Runner.Name == unittest:
		command = p.unittestCommand(python)
	default:
		command = python + " -m pytest"
		for _, ignored := range p.ignored() {
			if !slices.Contains(p.config.values("--ignore"), p.relative(ignored)) && p.folders[ignored] && len(p.config.testpaths) == 0 {
				command += " --ignore " + shellWord(p.relative(ignored))
			}
		}
	}
	if p.Runner.Name == pytest && p.Runner.Settings != "" {
		command = "DJANGO_SETTINGS_MODULE=" + p.Runner.Settings + " " + command
	}
	if p.Runner.Dir != "." {
		command = "(cd " + shellWord(p.Runner.Dir) + " && " + command + ")"
	}
	return command
}

// unittestCommand has one discovery for each folder that is on the path and each way of naming files.
func (p *project) unittestCommand(python string) string {
	var commands []string
	seen := map[string]bool{}
	for _, name := range p.TestFiles {
		if !p.runs(name) {
			continue
		}
		root := path.Dir(name)
		for root != p.dir && p.source.Has(path.Join(root, "__init__.py")) {
			root = path.Dir(root)
		}
		command := python + " -m unittest discover"
		if root != p.dir {
			command += " -s " + shellWord(p.relative(root))
		}
		if strings.HasSuffix(name, "_test.py") {
			command += " -p '*_test.py'"
		}
		if !seen[command] {
			commands, seen[command] = append(commands, command), true
		}
	}
	return strings.Join(commands, " && ")
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
