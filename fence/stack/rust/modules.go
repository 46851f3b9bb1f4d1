package rust

import (
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// generatedTests names the test that is added to a module where macros generate
// tests. Their names are unknown until they compile, but it shows that they did.
const generatedTests = "generated_tests_are_compiled"

// maxModuleDepth stops files that name each other as modules.
const maxModuleDepth = 32

// place is a module in a target's tree.
type place struct {
	crate         *crate
	target        *target // nil in a build script
	unit, docUnit *unit
	module        string // its path, with a last "::"
	local         string // the part of that which lies in its file
	dir           string // where the files of its own modules are
	isTest        bool
	// tests and doctests say whether it is compiled for them.
	tests, doctests truth
	awaited         string
}

func (at place) under(attributes []meta) place {
	at.isTest = at.isTest || onlyForTests(attributes)
	at.tests = min(at.tests, onHost(at.crate.features, false).compiles(attributes))
	at.doctests = min(at.doctests, onHost(at.crate.features, true).compiles(attributes))
	return at
}

func (r *reader) walk(name string, at place) {
	if _, exists := r.texts[name]; !exists || strings.Count(at.module, "::") > maxModuleDepth || at.unit != nil && slices.Contains(at.unit.files, name) {
		return
	}
	s, f := r.script(name), r.fileAt(name, at.crate)
	at = at.under(innerAttributes(s.root))
	switch {
	case at.target == nil:
		if f.build {
			return
		}
		f.build = true
	case at.target.kind == "test" && stack.Within(name, path.Join(at.crate.dir, "src")) && name != at.target.root:
		f.product = true // a test may borrow a module of the product's by its path
	case at.isTest:
		f.test = true
	case at.target.isProduct():
		f.product = true
	default:
		f.sample = true
	}
	if at.unit != nil {
		at.unit.files = append(at.unit.files, name)
		at.unit.exits = at.unit.exits || at.isTest && exitsInMacro(s.root)
		at.crate.vocabulary.learn(s, at)
		for _, blind := range blindEqualities(s.root) {
			r.blind[blind] = true
		}
		for _, relative := range sourcesNamedBy(s.root) {
			r.namedSources[name+" "+relative] = true
		}
	}
	if at.docUnit != nil && !at.isTest {
		r.declareDoctests(name, s, at)
	}
	at.local = ""
	r.walkItems(name, s.root, at)
}

func (r *reader) walkItems(name string, container *syntax.Node, at place) {
	items := itemsOf(container)
	var helpers, generators strings.Builder
	for _, it := range items {
		if isTest := at.isTest || it.isTest(); it.members() == nil {
			r.note(name, it, at.crate, isTest)
			if isTest && !it.isPlainTest() {
				helpers.WriteString(it.code())
			}
		}
	}
	shared := stack.Digest(helpers.String())
	if at.unit != nil && at.isTest {
		at.unit.undeclared = append(at.unit.undeclared, at.module)
	}
	for _, it := range items {
		here := at.under(it.attributes)
		switch {
		case it.node().Kind() == "mod_item":
			r.walkModule(name, it, here)
		case it.members() != nil:
			r.note(name, it, at.crate, here.isTest)
		case it.macro() != "":
			r.walkModulesInMacro(it.node(), here)
		}
		if it.node().Kind() != "mod_item" {
			r.walkIncluded(name, it, here)
		}
		if at.unit == nil {
			continue
		}
		at.unit.hasMain = at.unit.hasMain || at.module == "" && it.key() == "function_item main" && here.tests == yes && at.isTest
		if it.generatesTests(at.isTest) {
			at.unit.sawTests = true
			generators.WriteString(it.code())
			at.unit.undeclared = append(at.unit.undeclared, at.reachOf(it))
		} else if it.isPlainTest() {
			at.unit.sawTests = true
			at.unit.undeclared = append(at.unit.undeclared, at.module+it.name())
			here.declare(name, it, shared)
		}
	}
	if generators.Len() > 0 && at.tests == yes && at.isTest {
		at.unit.declare(
			stack.Declared{Name: at.module + generatedTests, File: name, Digest: stack.Digest(generators.String(), shared)},
			declared{id: name + " " + at.local + generatedTests, module: &at.module, awaited: at.awaited})
	}
}

// reachOf returns the module in which an item's generated tests lie. The product's macros can be called from any.
func (at place) reachOf(generator item) string {
	if !at.isTest && generator.node().Kind() == "macro_definition" {
		return ""
	}
	return at.module
}

func (at place) declare(name string, it item, helpers string) {
	c := onHost(at.crate.features, false)
	if at.tests != yes || c.has(it.attributes, named("test")) != yes {
		return
	}
	at.unit.declare(
		stack.Declared{Name: at.module + it.name(), File: name, Digest: stack.Digest(it.code(), helpers), MaySkip: c.has(it.attributes, named("ignore")) != no},
		declared{id: name + " " + at.local + it.name(), shouldPanic: c.has(it.attributes, named("should_panic")) != no, awaited: at.awaited})
}

// isPlainTest reports whether an item is a function that becomes one test of its own name.
func (it item) isPlainTest() bool {
	return it.node().Kind() == "function_item" && len(it.node().Field("parameters").Named()) == 0 &&
		inTests.has(it.attributes, named("test")) != no &&
		inTests.has(it.attributes, func(name string) bool { return name != "test" && (makesTests(name) || name == "apply") }) == no
}

// generatesTests reports whether an item may become tests whose names only the compiler knows.
func (it item) generatesTests(inTestCode bool) bool {
	switch name := it.macro(); {
	case it.node().Kind() == "function_item":
		return !it.isPlainTest() && inTests.has(it.attributes, makesTests) != no
	case name == "" || strings.HasSuffix(name, "thread_local") || strings.HasSuffix(name, "lazy_static"):
		return false
	}
	return (inTestCode || it.isTest()) && it.node().Kind() != "macro_definition" || !inTestCode && len(testsInMacro(it.node())) > 0
}

func (r *reader) walkModule(name string, it item, at place) {
	var paths []string
	inTests.each(it.attributes, func(attribute meta, applies truth) {
		if text, ok := attribute.text(); ok && attribute.name == "path" {
			paths, at.tests, at.doctests = append(paths, text), min(at.tests, applies), min(at.doctests, applies)
		}
	})
	from := at.dir
	if at.local == "" {
		from = path.Dir(name)
	}
	if slices.ContainsFunc(it.nodes, isComment) {
		at.doctests = min(at.doctests, maybe) // rustdoc misplaces what is documented from both sides
	}
	at = r.enter(at, it.name())
	if it.body() != nil {
		if len(paths) > 0 {
			at.dir = path.Join(from, paths[0])
		}
		r.walkItems(name, it.body(), at)
		return
	}
	for _, relative := range paths {
		moved := at
		moved.dir = path.Dir(path.Join(from, relative))
		r.walk(path.Join(from, relative), moved)
	}
	if inTests.has(it.attributes, named("path")) != yes {
		r.walk(at.dir+".rs", at)
		r.walk(at.dir+"/mod.rs", at)
	}
}

func (r *reader) enter(at place, module string) place {
	plain := strings.TrimPrefix(module, "r#")
	r.mentioned[plain] = true
	at.module, at.local, at.dir = at.module+module+"::", at.local+module+"::", path.Join(at.dir, plain)
	return at
}

// walkModulesInMacro follows each `mod name;` among a macro's tokens, as `cfg_if!` is given them.
func (r *reader) walkModulesInMacro(node *syntax.Node, at place) {
	at.tests, at.doctests = min(at.tests, maybe), min(at.doctests, maybe)
	tests := testsInMacro(node)
	node.Walk(func(tree *syntax.Node) bool {
		tokens := tree.Children()
		for i := 0; i+2 < len(tokens); i++ {
			if tokens[i].Kind() == "mod" && tokens[i+2].Kind() == ";" {
				inner := r.enter(at, tokens[i+1].Text())
				inner.isTest = at.isTest || slices.ContainsFunc(tests, func(test item) bool { return test.node() == tokens[i+2] })
				r.walk(inner.dir+".rs", inner)
				r.walk(inner.dir+"/mod.rs", inner)
			}
		}
		return true
	})
}

// walkIncluded follows the files that an item takes in with `include!`.
func (r *reader) walkIncluded(name string, it item, at place) {
	at.isTest, at.doctests = at.isTest || it.isTest(), min(at.doctests, maybe)
	if it.macro() != "include" {
		at.tests = min(at.tests, maybe)
	}
	for _, relative := range includedBy(it.node()) {
		included := path.Join(path.Dir(name), relative)
		at.dir = path.Dir(included)
		r.walk(included, at)
	}
}

// includedBy returns the literal paths in the calls of `include!` below a node.
func includedBy(node *syntax.Node) []string {
	var paths []string
	node.Walk(func(call *syntax.Node) bool {
		tokens := call.Children()
		for i := 2; i < len(tokens); i++ {
			if tokens[i-1].Kind() == "!" && strings.HasSuffix("::"+tokens[i-2].Text(), "::include") && len(inside(tokens[i])) > 0 {
				if text, ok := stringOf(inside(tokens[i])[0]); ok {
					paths = append(paths, text)
				}
			}
		}
		return true
	})
	return paths
}

func (r *reader) noteWords(code string) {
	for _, name := range wordsOf(code) {
		r.testWords[name] = true
	}
}

// note records the paths that an item may name, and the standard macros whose names it takes.
func (r *reader) note(name string, it item, c *crate, isTest bool) {
	it.node().Walk(func(node *syntax.Node) bool {
		switch node.Kind() {
		case "string_literal":
			if text := strings.Trim(node.Text(), `"/`); len(text) < 256 {
				r.strings[isTest][path.Join(c.dir, text)] = true
				r.strings[isTest][path.Join(path.Dir(name), text)] = true
			}
		case "identifier", "type_identifier":
			if isTest {
				r.testWords[node.Text()] = true
			}
		case "macro_definition", "use_declaration":
			for _, bound := range namesBoundBy(node) {
				c.ownMacros[bound] = true
			}
		}
		return true
	})
}

// namesBoundBy returns those that a macro's definition or an import gives a meaning other than the standard one.
func namesBoundBy(node *syntax.Node) []string {
	if node.Kind() == "macro_definition" {
		return []string{node.Field("name").Text()}
	}
	from, _, _ := strings.Cut(strings.TrimPrefix(node.Field("argument").Text(), "::"), "::")
	if slices.Contains([]string{"std", "core", "alloc", "pretty_assertions"}, from) {
		return nil
	}
	var names []string
	node.Walk(func(part *syntax.Node) bool {
		if part.Kind() == "identifier" {
			names = append(names, part.Text())
		}
		return true
	})
	return names
}
