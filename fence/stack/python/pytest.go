package python

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fencepost/fencepost/fence/stack"
)

// pytestConfig is the project's settings for pytest, which are nil if it has none.
type pytestConfig struct {
	settings table
	options  []string // addopts
	// testpaths are patterns from the repository's root.
	testpaths []string
}

// pytestSections are the places for those settings, in pytest's own order.
var pytestSections = [][]string{
	{"pytest.toml", "pytest"}, {".pytest.toml", "pytest"}, {"pytest.ini", "pytest"}, {".pytest.ini", "pytest"},
	{"pyproject.toml", "tool", "pytest", "ini_options"}, {"pyproject.toml", "tool", "pytest"},
	{"tox.ini", "pytest"}, {"setup.cfg", "tool:pytest"},
}

func (p *project) readPytestConfig() (pytestConfig, error) {
	for _, dir := range upwards(p.dir) {
		for _, place := range pytestSections {
			document, err := p.document(dir, place[0])
			if err != nil {
				return pytestConfig{}, err
			}
			settings := document.at(place[1:]...)
			if settings == nil && strings.Contains(place[0], "pytest") && p.source.Has(path.Join(dir, place[0])) {
				settings = table{}
			}
			if settings == nil {
				continue
			}
			config := pytestConfig{settings: settings, options: settings.words("addopts")}
			if dir == p.dir {
				config.testpaths = p.testpaths(slices.Concat(settings.words("testpaths"), p.pathsAmong(config.options)))
			}
			return config, nil
		}
	}
	return pytestConfig{}, nil
}

// pathsAmong returns the options that are paths to collect.
func (p *project) pathsAmong(options []string) (paths []string) {
	for i, option := range options {
		isValue := i > 0 && slices.Contains([]string{"--cov", "--ignore", "--ignore-glob", "--deselect", "--rootdir", "-c", "-p", "-m", "-k", "--cov-config"}, options[i-1])
		if !isValue && !strings.HasPrefix(option, "-") {
			paths = append(paths, option)
		}
	}
	return paths
}

// testpaths drops those that do not exist, as pytest does.
func (p *project) testpaths(given []string) (patterns []string) {
	for _, entry := range given {
		if pattern := path.Join(p.dir, entry); p.folders[pattern] || p.source.Has(pattern) || strings.Contains(pattern, "*") {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func (c pytestConfig) setting(key string, otherwise ...string) []string {
	if words := c.settings.words(key); len(words) > 0 {
		return words
	}
	return otherwise
}

// values returns what addopts gives an option, as in `--ignore x` or `--ignore=x`.
func (c pytestConfig) values(option string) (values []string) {
	for i, word := range c.options {
		if value, ok := strings.CutPrefix(word, option+"="); ok {
			values = append(values, strings.Trim(value, `"'`))
		} else if word == option && i+1 < len(c.options) {
			values = append(values, strings.Trim(c.options[i+1], `"'`))
		}
	}
	return values
}

func (c pytestConfig) hasOption(prefixes ...string) bool {
	return slices.ContainsFunc(c.options, func(option string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(option, prefix) })
	})
}

// namesTestFile reports whether pytest takes a file of that name for tests.
func (c pytestConfig) namesTestFile(name string) bool {
	return path.Ext(name) == ".py" && matchesFile(c.setting("python_files", "test_*.py", "*_test.py"), name)
}

func matchesFile(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated("**/"+pattern, name) })
}

// matchesName applies python_functions or python_classes, which hold prefixes or patterns.
func matchesName(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched || strings.HasPrefix(name, pattern)
	})
}

// reaches reports whether a run with no arguments looks at a path.
func (p *project) reaches(name string) bool {
	under := func(pattern string) bool {
		return pattern == "." || doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
	}
	start := p.dir
	if i := slices.IndexFunc(p.config.testpaths, under); i >= 0 {
		start = p.config.testpaths[i]
	} else if len(p.config.testpaths) > 0 {
		return false
	}
	skipped := p.config.setting("norecursedirs", "*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv")
	for dir := path.Dir(name); dir != "." && !stack.Within(start, dir); dir = path.Dir(dir) {
		if matchesFile(skipped, dir) {
			return false
		}
	}
	return p.holds(name) && !isForeign(name) && !slices.ContainsFunc(p.ignored(), under)
}

// ignored returns the paths that a run leaves out, beside those of norecursedirs.
func (p *project) ignored() []string {
	ignored := slices.Clone(p.nested)
	for _, value := range p.config.values("--ignore") {
		ignored = append(ignored, path.Join(p.dir, value))
	}
	if len(p.config.testpaths) == 0 {
		for _, name := range slices.Concat(asideFolders, foreignFolders) {
			if dir := path.Join(p.dir, name); p.folders[dir] {
				ignored = append(ignored, dir)
			}
		}
	}
	return ignored
}
