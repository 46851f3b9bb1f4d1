package python

import (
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
	namedSettings = regexp.MustCompile(`(?:DJANGO_SETTINGS_MODULE["'\]\s]*[,=]|--settings|--ds)[=\s]*["']?([\w.]+)`)
	namesPytest   = regexp.MustCompile(`(?im)(?:^|[\s"'])pytest\b`)
)

// chooseRunner takes pytest on any sign of it, as it also runs unittest's tests.
func (p *project) chooseRunner() runner {
	r := runner{name: unittest, dir: p.dir}
	manage := p.source.Files(func(name string) bool {
		return path.Base(name) == "manage.py" && p.holds(name) && namedSettings.Match(p.texts[name]) &&
			!stack.HasPart(p.relative(name), asideFolders...) && strings.Count(p.relative(name), "/") < 2
	})
	slices.SortStableFunc(manage, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	r.settings = p.djangoSettings(manage)
	switch {
	case p.config.settings != nil || p.suite.needsPytest:
		r.name = pytest
	case r.settings != "":
		r.name = django
		if p.manifestsMatch(regexp.MustCompile(`(?i)pytest[-_]django`)) {
			r.name = pytest
		} else if len(manage) > 0 && !stack.HasPart(p.relative(manage[0]), testFolderNames...) {
			r.manage, r.dir = manage[0], path.Dir(manage[0])
		}
	case p.manifestsMatch(namesPytest):
		r.name = pytest
	}
	// pytest has been told already, or its conftest.py sets Django up.
	if r.name == pytest && (p.config.settings["DJANGO_SETTINGS_MODULE"] != nil || p.config.hasOption("--ds") || p.suite.configuresDjango) {
		r.settings = ""
	}
	// It does not look for the files that are tests only to unittest.
	if r.name == pytest && !slices.ContainsFunc(p.testFiles, p.config.namesTestFile) && p.config.settings == nil {
		r.name = unittest
		if r.settings != "" && len(manage) > 0 {
			r.name, r.manage, r.dir = django, manage[0], path.Dir(manage[0])
		}
	}
	return r
}

// djangoSettings returns the settings module that the project tests with, if it uses Django.
func (p *project) djangoSettings(manage []string) string {
	places := []string{path.Join(p.dir, "tox.ini"), path.Join(p.dir, "runtests.py"), path.Join(p.dir, "tests", "runtests.py")}
	for _, name := range slices.Concat(places, manage) {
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
	case p.runner.manage != "":
		command = python + " manage.py test"
	case p.runner.name == django:
		command = python + " -m django test"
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
	if p.runner.settings != "" && (p.runner.manage == "" || !strings.Contains(string(p.texts[p.runner.manage]), p.runner.settings)) {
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
