package javascript

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// testFile is what a file's source says of its tests.
type testFile struct {
	Path         string
	Tests        []declaration
	UsesNodeTest bool
	MaySkip      bool
	Digest       string
}

// declaration is a test that is sure to be registered under its titles, or a
// Group: the tests within a block that only running it can name, each of which
// is reported as a case of the group.
type declaration struct {
	Titles  []string
	Group   bool
	Repeat  int // how many earlier tests have the same titles
	Digest  string
	MaySkip bool
}

const separator = " > "

// name is the test's name in the unit of the package in dir.
func (d declaration) name(dir, file string) string {
	name := strings.Join(slices.Concat([]string{relative(dir, file)}, d.Titles), separator)
	if d.Group && len(d.Titles) > 0 {
		return name + separator + "*"
	}
	return numbered(name, d.Repeat)
}

func numbered(name string, repeat int) string {
	if repeat == 0 {
		return name
	}
	return fmt.Sprintf("%s #%d", name, repeat+1)
}

func (f *testFile) declare(dir string, filtered bool) []stack.Declared {
	declared := make([]stack.Declared, len(f.Tests))
	for i, d := range f.Tests {
		declared[i] = stack.Declared{Name: d.name(dir, f.Path), File: f.Path, Digest: d.Digest, MaySkip: d.MaySkip || filtered}
	}
	return declared
}

// asOneTest declares a file in which no test could be made out.
func (f *testFile) asOneTest() *testFile {
	f.Tests = []declaration{{Group: true, Digest: f.Digest, MaySkip: f.MaySkip}}
	return f
}

var testCall = regexp.MustCompile("(?m)^[ \t]*(await )?[xf]?(test|it|describe|suite)(\\.\\w+)*[(`]")

func seemsToHoldTests(text []byte) bool { return testCall.Match(text) }

var (
	testFunctions  = []string{"test", "it", "xtest", "xit", "fit"}
	blockFunctions = []string{"describe", "suite", "xdescribe", "fdescribe"}
	runnerModules  = []string{"node:test", "vitest", "@jest/globals"}
	skipWords      = []string{"skip", "todo", "skipIf", "runIf", "xit", "xtest", "xdescribe"}
	// plainModifiers change neither a test's title nor whether it is registered.
	plainModifiers = []string{"only", "skip", "todo", "concurrent", "sequential", "failing", "fails"}
)

// fragment is some code, with the names in it.
type fragment struct {
	digest string
	names  map[string]bool
}

func fragmentOf(nodes ...*syntax.Node) *fragment {
	f := &fragment{names: map[string]bool{}}
	for _, node := range nodes {
		f.digest = stack.Digest(f.digest, node.Code(nil))
		node.Walk(func(below *syntax.Node) bool {
			if strings.Contains(below.Kind(), "identifier") {
				f.names[below.Text()] = true
			}
			return true
		})
	}
	return f
}

// fileReader finds the declarations of one file.
type fileReader struct {
	bindings map[string][]*fragment // the code that gives each name its meaning
	// foreign holds the names that are not the runner's own, whatever they look like.
	foreign map[string]bool
	found   []declaration
	uses    [][]*fragment // of each declaration
	groups  map[string]int
	repeats map[string]int
	focuses bool
}

func readTestFile(name string, text []byte) *testFile {
	root := parse(name, text)
	whole := fragmentOf(root)
	r := fileReader{bindings: map[string][]*fragment{}, foreign: map[string]bool{}, groups: map[string]int{}, repeats: map[string]int{}}
	r.focuses = whole.names["only"] || whole.names["fit"] || whole.names["fdescribe"]
	r.block(root, nil, nil)
	file := &testFile{Path: name, Digest: whole.digest, MaySkip: r.skips(whole), UsesNodeTest: slices.Contains(specifiers(text), "node:test")}
	for i, d := range r.found {
		var digests []string
		for _, used := range r.closure(r.uses[i]) {
			digests, d.MaySkip = append(digests, used.digest), d.MaySkip || r.skips(used)
		}
		d.Digest = stack.Digest(slices.Sorted(slices.Values(digests))...)
		file.Tests = append(file.Tests, d)
	}
	// A script that tests itself in passing, or merely calls something named `test`, is source.
	if !hasTestName(name) && !stack.HasPart(name, testFolders...) && !r.isAllTests(root) {
		file.Tests = nil
	}
	return file
}

func (r *fileReader) isAllTests(root *syntax.Node) bool {
	return slices.ContainsFunc(r.found, func(d declaration) bool { return !d.Group }) &&
		!slices.ContainsFunc(root.Named(), func(statement *syntax.Node) bool { return statement.Kind() == "export_statement" })
}

func (r *fileReader) skips(f *fragment) bool {
	return r.focuses || slices.ContainsFunc(skipWords, func(name string) bool { return f.names[name] })
}

// closure adds all the code that fragments refer to by name.
func (r *fileReader) closure(fragments []*fragment) []*fragment {
	all, seen := slices.Clone(fragments), map[string]bool{}
	for i := 0; i < len(all); i++ {
		for name := range all[i].names {
			if !seen[name] {
				seen[name], all = true, append(all, r.bindings[name]...)
			}
		}
	}
	return all
}

// block reads the statements of a file or of a describe block. shared is the code that runs for all of its tests.
func (r *fileReader) block(body *syntax.Node, titles []string, shared []*fragment) {
	var registering []*syntax.Node
	sure := map[*syntax.Node]bool{}
	returned := body.Kind() == "ERROR"
	for _, statement := range body.Named() {
		returned = returned || len(ownReturns(statement)) > 0
		switch {
		case r.bind(statement):
		case contains(statement, isRegistration):
			registering, sure[statement] = append(registering, statement), !returned
		default:
			shared = append(slices.Clip(shared), fragmentOf(statement))
		}
	}
	for _, statement := range registering {
		if !sure[statement] || !r.plainCall(statement, titles, shared) {
			r.addGroup(titles, shared, statement)
		}
	}
}

// bind notes the names that a statement declares, if it is a declaration.
func (r *fileReader) bind(statement *syntax.Node) bool {
	add := func(pattern *syntax.Node, f *fragment, fromRunner bool) {
		for name := range fragmentOf(pattern).names {
			r.bindings[name], r.foreign[name] = append(r.bindings[name], f), r.foreign[name] || !fromRunner
		}
	}
	isRunner := func(node *syntax.Node) bool {
		module, _ := stringValue(node)
		return slices.Contains(runnerModules, module)
	}
	switch kind := statement.Kind(); {
	case kind == "import_statement" && first(statement).Kind() == "import_clause":
		first(statement).Walk(func(node *syntax.Node) bool {
			if alias := node.Parent().Field("alias"); node.Kind() == "identifier" && (alias == nil || alias == node) {
				add(node, fragmentOf(node, statement.Field("source")), isRunner(statement.Field("source")) && alias == nil)
			}
			return true
		})
	case kind == "lexical_declaration" || kind == "variable_declaration":
		for _, declarator := range statement.Named() {
			value := declarator.Field("value")
			if value.Field("function").Text() == "require" {
				for name := range fragmentOf(declarator.Field("name")).names {
					r.bindings[name] = append(r.bindings[name], fragmentOf(value))
					r.foreign[name] = r.foreign[name] || !contains(value, isRunner)
				}
			} else {
				add(declarator.Field("name"), fragmentOf(declarator), false)
			}
		}
	case strings.HasSuffix(kind, "_declaration"):
		add(statement.Field("name"), fragmentOf(statement), false)
	default:
		return false
	}
	return true
}

// calleeOf takes `it.skip.each(rows)` apart. A call in the chain appears among the modifiers as "()".
func calleeOf(call *syntax.Node) (name string, modifiers []string) {
	for node := call.Field("function"); ; {
		switch node.Kind() {
		case "member_expression":
			modifiers, node = append(modifiers, node.Field("property").Text()), node.Field("object")
		case "call_expression":
			modifiers, node = append(modifiers, "()"), node.Field("function")
		default:
			return node.Text(), modifiers
		}
	}
}

func isRegistration(node *syntax.Node) bool {
	if node.Kind() != "call_expression" {
		return false
	}
	name, modifiers := calleeOf(node)
	isHook := slices.ContainsFunc(modifiers, func(m string) bool {
		return strings.HasPrefix(m, "before") || strings.HasPrefix(m, "after") || m == "mock"
	})
	return (slices.Contains(testFunctions, name) || slices.Contains(blockFunctions, name)) && !isHook
}

// plainCall declares a statement that is a test or a block with a literal title.
func (r *fileReader) plainCall(statement *syntax.Node, titles []string, shared []*fragment) bool {
	call := first(statement)
	if call.Kind() == "await_expression" {
		call = first(call)
	}
	if statement.Kind() != "expression_statement" || !isRegistration(call) {
		return false
	}
	name, modifiers := calleeOf(call)
	arguments := call.Field("arguments").Named()
	title, isLiteral := stringValue(first(call.Field("arguments")))
	if !isLiteral || title == "" || title != strings.TrimSpace(title) || r.foreign[name] ||
		slices.ContainsFunc(modifiers, func(m string) bool { return !slices.Contains(plainModifiers, m) }) {
		return false
	}
	titles = append(slices.Clip(titles), title)
	if slices.Contains(testFunctions, name) {
		key := strings.Join(titles, separator)
		r.add(declaration{Titles: titles, Repeat: r.repeats[key]}, append(slices.Clip(shared), fragmentOf(call)))
		r.repeats[key]++
		return true
	}
	// A runner may not even enter a block that is skipped, which options can do too.
	if body := arguments[len(arguments)-1].Field("body"); len(arguments) == 2 && body.Kind() == "statement_block" && !isSkip(call.Field("function")) {
		r.block(body, titles, shared)
	} else {
		r.addGroup(titles, shared, call)
	}
	return true
}

func isSkip(callee *syntax.Node) bool {
	return contains(callee, func(node *syntax.Node) bool { return slices.Contains(skipWords, node.Text()) })
}

func (r *fileReader) add(d declaration, uses []*fragment) {
	r.found, r.uses = append(r.found, d), append(r.uses, uses)
}

func (r *fileReader) addGroup(titles []string, shared []*fragment, code *syntax.Node) {
	key := strings.Join(titles, separator)
	if _, known := r.groups[key]; !known {
		r.groups[key] = len(r.found)
		r.add(declaration{Titles: titles, Group: true}, slices.Clone(shared))
	}
	r.uses[r.groups[key]] = append(r.uses[r.groups[key]], fragmentOf(code))
}
