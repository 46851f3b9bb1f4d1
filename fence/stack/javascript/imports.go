package javascript

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// importGraph links the frozen tree's scripts by module: a path less its
// extension and any /index. A module need not exist yet for a test to import it.
type importGraph struct {
	importers map[string][]string // the files that import each module
	imported  map[string][]string // the modules that each file imports
	files     map[string][]string // those that each module may be
}

var importOf = regexp.MustCompile(`\b(?:from|import|require)\s*\(?\s*['"]([^'"\n]+)['"]`)

// specifiers finds imports without parsing, which would be slow for every script of a repository.
func specifiers(text []byte) []string {
	var all []string
	for _, match := range importOf.FindAllSubmatch(text, -1) {
		all = append(all, string(match[1]))
	}
	return all
}

func moduleOf(name string) string {
	if isScript(name) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	if path.Base(name) == "index" {
		return path.Dir(name)
	}
	return name
}

var sourceAlias = regexp.MustCompile(`^(?:[@~#]|src)/(.*)`)

func (p *project) readImports(texts map[string][]byte) (*importGraph, error) {
	specified, err := readEach(p.source, "imports", texts, func(_ string, text []byte) []string { return specifiers(text) })
	g := &importGraph{map[string][]string{}, map[string][]string{}, map[string][]string{}}
	byName := map[string]*pkg{}
	for _, k := range p.inOrder() {
		byName[k.manifest.text("name")] = k
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		g.files[moduleOf(name)] = append(g.files[moduleOf(name)], name)
		for _, specifier := range specified[name] {
			var module string
			if alias, k := sourceAlias.FindStringSubmatch(specifier), p.packageOf(name); alias != nil && k != nil {
				module = moduleOf(k.file("src/" + alias[1]))
			} else if strings.HasPrefix(specifier, ".") {
				module = moduleOf(path.Join(path.Dir(name), specifier))
			} else if named := byName[specifier]; named != nil {
				module = named.dir
			} else {
				continue
			}
			g.importers[module], g.imported[name] = append(g.importers[module], name), append(g.imported[name], module)
		}
	}
	return g, err
}

// distances returns how many imports lie between script and each file that reaches it.
func (p *project) distances(script string) map[string]int {
	distance := map[string]int{script: 0}
	queue := []string{script}
	if !p.source.Has(script) {
		// A new script is most likely used by those beside it.
		for _, beside := range p.source.Files(func(name string) bool { return path.Dir(name) == path.Dir(script) && isScript(name) }) {
			distance[beside], queue = 1, append(queue, beside)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		importers := p.imports.importers[moduleOf(queue[0])]
		if k := p.packageOf(queue[0]); k != nil && (moduleOf(queue[0]) == k.file("src") || slices.Contains(k.entries(), queue[0])) {
			importers = slices.Concat(importers, p.imports.importers[k.dir])
		}
		for _, importer := range importers {
			if _, known := distance[importer]; !known {
				distance[importer], queue = distance[queue[0]]+1, append(queue, importer)
			}
		}
	}
	return distance
}

// nearestFiles is how many test files are tried before the whole of a unit that has over twice as many.
const nearestFiles = 2

func (p *project) Nearest(script string) []stack.Unit {
	distance := p.distances(script)
	subject, _, _ := strings.Cut(path.Base(moduleOf(script)), ".")
	const unrelated = 1 << 20
	rank := func(file *testFile) int {
		steps, reaches := distance[file.Path]
		if !reaches {
			steps = unrelated
		}
		if strings.Contains(strings.ToLower(path.Base(file.Path)), strings.ToLower(subject)) {
			return min(steps, 2) - 2
		}
		return steps
	}
	byRank := func(a, b *testFile) int { return cmp.Compare(rank(a), rank(b)) }
	unitRank := func(unit stack.Unit) int {
		s := p.suites[unit.Name]
		if s.pkg == p.packageOf(script) {
			return -unrelated
		}
		return rank(slices.MinFunc(s.files, byRank))
	}
	var parts []stack.Unit
	for _, unit := range slices.SortedStableFunc(slices.Values(p.units), func(a, b stack.Unit) int { return cmp.Compare(unitRank(a), unitRank(b)) }) {
		files := slices.SortedStableFunc(slices.Values(p.suites[unit.Name].files), byRank)
		if len(files) <= 2*nearestFiles || rank(files[0]) == unrelated {
			parts = append(parts, unit)
			continue
		}
		near, rest := stack.Unit{Name: unit.Name}, stack.Unit{Name: unit.Name}
		for _, test := range unit.Tests {
			if slices.Contains(files[:nearestFiles], p.tests[test.File]) {
				near.Tests = append(near.Tests, test)
			} else {
				rest.Tests = append(rest.Tests, test)
			}
		}
		parts = append(parts, near, rest)
	}
	return parts
}
