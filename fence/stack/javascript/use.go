package javascript

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

var (
	helperName = regexp.MustCompile(`(?i)(^|/)(_*(test|testing|spec)[._-]?(utils?|helpers?|setup|support|data|fixtures?)|setup[._-]?(tests?|jest|vitest)|` +
		`(jest|vitest)[._-]setup|fixtures?|mocks?|specs?)(/|(\.\w+)+$)`)
	// loadingKey matches the settings through which a runner loads code.
	loadingKey = regexp.MustCompile(`^(setupFiles(AfterEnv)?|global(Setup|Teardown)|(test|snapshot)?[eE]nvironment|transform|(snapshotR|r)esolver|preset|` +
		`reporters|snapshotSerializers|testSequencer|runner|projects|extends)$`)
	fileLiteral = regexp.MustCompile("['\"`]([\\w./ @-]+\\.\\w+)['\"`]")
)

// fenceByUse fences what the conventions miss, and frees the product's own
// scripts in a folder that only happens to be named like a test's.
func (p *project) fenceByUse(texts map[string][]byte) {
	p.fenceLoadedByRunners(texts)
	product := p.productScripts(texts)
	var productText [][]byte
	for name := range product {
		productText = append(productText, texts[name])
		if k := p.packageOf(name); p.Classify(name) == stack.AHelper && p.fenced[name].Role == stack.Other &&
			!slices.Contains(testFolders, strings.Split(relative(k.dir, name), "/")[0]) {
			p.fenced[name] = stack.AScript
		}
	}
	namedByProduct := func(name string) bool {
		return slices.ContainsFunc(productText, func(text []byte) bool { return bytes.Contains(text, []byte(path.Base(name))) })
	}
	productFolders := foldersOf(slices.Collect(maps.Keys(product)))
	for _, name := range slices.Sorted(maps.Keys(p.tests)) {
		dir := path.Dir(name)
		for _, module := range p.imports.imported[name] {
			for _, file := range p.imports.files[module] {
				if k := p.packageOf(file); k != nil && !product[file] && helperName.MatchString(relative(k.dir, file)) && !p.Classify(file).Role.Fenced() {
					p.fenced[file] = stack.AHelper
				}
			}
		}
		for _, folder := range []string{path.Join(dir, "fixtures"), p.packageOf(name).file("fixtures"), p.packageOf(name).file("spec")} {
			if p.folders[folder] && !productFolders[folder] && (stack.Within(name, folder) || bytes.Contains(texts[name], []byte("fixtures")) && path.Base(folder) != "spec") {
				p.fenced[folder] = stack.SomeData
			}
		}
		for _, match := range fileLiteral.FindAllSubmatch(texts[name], -1) {
			data := path.Join(dir, string(match[1]))
			if p.source.Has(data) && stack.Within(data, dir) && p.Classify(data).Role == stack.Other && !isComponent(data) && !stack.IsProse(data) && !namedByProduct(data) {
				p.fenced[data] = stack.SomeData
			}
		}
	}
}

func isComponent(name string) bool {
	return slices.Contains([]string{".vue", ".svelte", ".astro", ".css", ".scss", ".sh", ".py", ".wasm"}, path.Ext(name))
}

// productScripts returns the scripts that are surely not there for the tests, and all that they import.
func (p *project) productScripts(texts map[string][]byte) map[string]bool {
	product := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		if product[name] || p.tests[name] != nil || hasTestName(name) {
			return
		}
		product[name] = true
		for _, module := range p.imports.imported[name] {
			for _, file := range p.imports.files[module] {
				add(file)
			}
		}
	}
	for name := range texts {
		if k := p.packageOf(name); k != nil && p.Classify(name) == stack.AScript && !helperName.MatchString(relative(k.dir, name)) && !strings.Contains(name, ".stories.") {
			add(name)
		}
	}
	for _, k := range p.packages {
		for _, entry := range k.entries() {
			for _, file := range p.imports.files[moduleOf(entry)] {
				add(file)
			}
		}
	}
	return product
}

// fenceLoadedByRunners fences the files that a test script or a runner's configuration names.
func (p *project) fenceLoadedByRunners(texts map[string][]byte) {
	for _, s := range p.suites {
		options, paths := s.runner.sorted()
		for _, w := range slices.Concat(s.runner.program.words, options) {
			if _, value, _ := strings.Cut(w.value, "="); !slices.Contains(paths, w) {
				p.fenceLoaded(s.pkg.dir, w.value, stack.AConfig)
				p.fenceLoaded(s.pkg.dir, value, stack.AConfig)
			}
		}
		for key, value := range s.pkg.manifest.object("jest") {
			for _, named := range stringsIn(value) {
				if loadingKey.MatchString(key) {
					p.fenceLoaded(s.pkg.dir, named, stack.AHelper)
				}
			}
		}
	}
	for _, k := range p.packages {
		for _, c := range slices.Concat(k.unfold("test"), k.unfold("build")) {
			if values := c.values(); k.root.tested && len(values) > 1 && slices.Contains([]string{"node", "tsx", "ts-node", "sh", "bash"}, values[0]) {
				p.fenceLoaded(k.dir, values[1], aBuildManifest)
			}
		}
	}
	for _, name := range p.source.Files(func(name string) bool { return texts[name] != nil && p.Classify(name) == stack.AConfig }) {
		parse(name, texts[name]).Walk(func(node *syntax.Node) bool {
			if node.Kind() != "pair" || !loadingKey.MatchString(strings.Trim(node.Field("key").Text(), `'"`)) {
				return true
			}
			node.Field("value").Walk(func(below *syntax.Node) bool {
				// The settings of an inline project also name the product's files, as aliases.
				if named, ok := stringValue(below); ok && (node.Field("key").Text() != "projects" || below.Parent() == node.Field("value")) {
					p.fenceLoaded(path.Dir(name), named, stack.AHelper)
				}
				return true
			})
			return true
		})
		for _, module := range p.imports.imported[name] {
			if p.packages[module] == nil {
				p.fenceLoaded(".", module, stack.AConfig)
			}
		}
	}
}

// fenceLoaded fences the file that is named from dir, unless the package offers it to its users.
func (p *project) fenceLoaded(dir, named string, class stack.Class) {
	name := path.Join(dir, strings.TrimPrefix(named, "<rootDir>"))
	if named == "" || name == dir {
		return
	}
	files := p.imports.files[moduleOf(name)]
	if p.source.Has(name) {
		files = []string{name}
	}
	for _, file := range files {
		k := p.packageOf(file)
		if k == nil || p.tests[file] != nil || slices.Contains(k.entries(), file) {
			continue
		}
		// What lies among the product's source is the product's, unless its name says otherwise.
		if inner := relative(k.dir, file); !stack.HasPart(inner, "src", "lib") || strings.Contains(strings.ToLower(inner), "setup") || helperName.MatchString(inner) {
			p.fenced[file] = class
		}
	}
}

func foldersOf(names []string) map[string]bool {
	folders := map[string]bool{}
	for _, name := range names {
		for dir := path.Dir(name); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	return folders
}
