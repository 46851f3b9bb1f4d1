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
	name     string
	dir      string // where it starts
	manage   string // Django's manage.py
	settings string // Django's settings module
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
	r := runner{name: unittest, dir: p.dir, manage: p.findManage()}
	r.settings = p.djangoSettings(r.manage)
	listed := namesPytest
	if r.settings != "" {
		r.name, listed = django, namesPytestDjango
	}
	findsTests := slices.ContainsFunc(p.testFiles, p.config.namesTestFile)
	if p.config.settings != nil || findsTests && (p.suite.needsPytest || p.manifestsMatch(listed)) {
		r.name = pytest
	}
	switch {
	case r.name == django && r.manage != "":
		r.dir = path.Dir(r.manage)
	case r.name == pytest && (p.config.settings["DJANGO_SETTINGS_MODULE"] != nil || p.config.hasOption("--ds") || p.suite.configuresDjango):
		r.settings = "" // pytest has been told already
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
		elsewhere := slices.DeleteFunc(slices.Clone(p.testFiles), func(test string) bool { return stack.Within(test, dir) })
		if dir == p.dir || 2*len(elsewhere) < len(p.testFiles) {
			return name
		}
	}
	return ""
}

var hashesStaticFiles = regexp.MustCompile(`(?m)^[^#\n]*Manifest\w*Storage`)

// collectStatic returns the arguments that must be given to manage.py before any page can be drawn, or nil.
func (p *project) collectStatic() []string {
	if p.runner.name != django || p.runner.manage == "" {
		return nil
	}
	module := path.Join(p.runner.dir, strings.ReplaceAll(p.runner.settings, ".", "/"))
	for _, name := range []string{module + ".py", module + "/__init__.py", module + "/base.py", path.Dir(module) + "/base.py"} {
		if hashesStaticFiles.Match(p.texts[name]) {
			return []string{"manage.py", "collectstatic", "--noinput", "--settings=" + p.runner.settings}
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
	if p.runner.name == pytest {
		return p.reaches(name) && (p.config.namesTestFile(name) || slices.Contains(p.config.testpaths, name))
	}
	return p.reaches(name) && stack.Within(name, p.runner.dir)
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
		command = python + " " + strings.Join(p.collectStatic(), " ") + " && " + python + " manage.py test --settings=" + p.runner.settings
	case p.runner.name == django && p.runner.manage != "":
		command = python + " manage.py test --settings=" + p.runner.settings
	case p.runner.name == django:
		command = python + " -m django test --settings=" + p.runner.settings
	case p.runner.name == unittest:
		command = p.unittestCommand(python)
	default:
		command = python + " -m pytest"
		for _, ignored := range p.ignored() {
			if !slices.Contains(p.config.values("--ignore"), p.relative(ignored)) && p.folders[ignored] && len(p.config.testpaths) == 0 {
				command += " --ignore " + shellWord(p.relative(ignored))
			}
		}
	}
	if p.runner.name == pytest && p.runner.settings != "" {
		command = "DJANGO_SETTINGS_MODULE=" + p.runner.settings + " " + command
	}
	if p.runner.dir != "." {
		command = "(cd " + shellWord(p.runner.dir) + " && " + command + ")"
	}
	return command
}

// unittestCommand has one discovery for each folder that is on the path and each way of naming files.
func (p *project) unittestCommand(python string) string {
	var commands []string
	for _, name := range p.testFiles {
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
		if !slices.Contains(commands, command) {
			commands = append(commands, command)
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
