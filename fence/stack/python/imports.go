package python

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

var (
	importLine = regexp.MustCompile(`^\s*(?:from\s+([\w.]+)\s+)?import\s+(\([^)]*|[^#\n]*)`)
	importName = regexp.MustCompile(`([\w.]+)(?:\s+as\s+\w+)?`)
)

// importsOf returns the modules that a file may import, with the packages above them.
func (p *project) importsOf(name string) (modules []string) {
	for rest := string(p.texts[name]); rest != ""; _, rest, _ = strings.Cut(rest, "\n") {
		if line := strings.TrimLeft(rest, " \t"); !strings.HasPrefix(line, "import ") && !strings.HasPrefix(line, "from ") {
			continue
		}
		match := importLine.FindStringSubmatch(rest)
		if match == nil {
			continue
		}
		from := strings.TrimLeft(match[1], ".")
		if dots := len(match[1]) - len(from); dots > 0 {
			from = p.moduleName(path.Join(path.Dir(name), strings.Repeat("../", dots-1), "__init__.py")) + "." + from
		}
		for _, imported := range importName.FindAllStringSubmatch(match[2], -1) {
			parts := strings.FieldsFunc(from+"."+imported[1], func(r rune) bool { return r == '.' })
			for i := range parts {
				modules = append(modules, strings.Join(parts[:i+1], "."))
			}
		}
		if from != "" {
			modules = append(modules, strings.Trim(from, "."))
		}
	}
	return modules
}

// moduleName returns the name that a file is most likely imported by.
func (p *project) moduleName(name string) string {
	root := path.Dir(name)
	for root != "." && p.source.Has(path.Join(root, "__init__.py")) {
		root = path.Dir(root)
	}
	module := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(name, root+"/"), ".py"), "/__init__")
	return strings.ReplaceAll(module, "/", ".")
}

// wholeUpTo is how many tests are quicker run at once than in a second process.
const wholeUpTo = 60

// Nearest puts first the files named after the script, or else those that import it.
func (p *project) Nearest(script string) []stack.Unit {
	if len(p.units) == 0 || len(p.units[0].Tests) <= wholeUpTo {
		return p.units
	}
	stem := strings.Trim(path.Base(strings.TrimSuffix(strings.TrimSuffix(script, ".py"), "/__init__")), "_")
	module := p.moduleName(script)
	nearness := map[string]int{}
	for _, test := range p.units[0].Tests {
		if _, known := nearness[test.File]; known {
			continue
		}
		nearness[test.File] = 0
		if test.File == script || strings.Contains(path.Base(test.File), stem) {
			nearness[test.File] += 2
		}
		if _, imports := slices.BinarySearch(p.Importers[module], test.File); imports || test.File == script {
			nearness[test.File]++
		}
	}
	nearest := slices.MaxFunc(p.units[0].Tests, func(a, b stack.Declared) int { return cmp.Compare(nearness[a.File], nearness[b.File]) })
	first, rest := stack.Unit{Name: p.dir}, stack.Unit{Name: p.dir}
	for _, test := range p.units[0].Tests {
		if nearness[test.File] == nearness[nearest.File] {
			first.Tests = append(first.Tests, test)
		} else {
			rest.Tests = append(rest.Tests, test)
		}
	}
	if len(first.Tests) > len(rest.Tests) {
		return p.units
	}
	return []stack.Unit{first, rest}
}
