package python

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// piece is a statement of test code, or a class less its tests.
type piece struct {
	digest string
	uses   map[string]bool
	skips  bool
}

type testFile struct {
	definitions map[string][]*piece
	// ambient is the code that bears on every test without being named by any.
	ambient   []*piece
	functions []function
	classes   []*class
	// computed is set when the file may hold tests whose names only a run can tell.
	computed bool
	named    []string
}

type function struct {
	name string
	*piece
	// multiplied is set when a decorator puts other tests in its place.
	multiplied bool
}

type class struct {
	name    string
	bases   []string
	methods []function
	context *piece
	// hidden is set when pytest passes over it; computed when its tests cannot be read off.
	hidden, computed bool
}

var (
	skipping    = regexp.MustCompile(`(?i)skip|xfail|expectedFailure`)
	multiplying = regexp.MustCompile(`\b(parameteri[sz]ed\w*|ddt|i?data|file_data|expand|(named_)?parameters|params|generate\w*)\b(\(|\.|$)`)
)

func readTestFile(root *syntax.Node) *testFile {
	f := &testFile{definitions: map[string][]*piece{}}
	for _, statement := range root.Named() {
		f.addStatement(statement)
	}
	named := map[string]bool{}
	root.Walk(func(node *syntax.Node) bool {
		if node.Kind() == "string_content" && node.End()-node.Start() < 256 {
			named[path.Base(node.Text())] = true
		}
		return true
	})
	f.named = slices.Collect(maps.Keys(named))
	return f
}

func (f *testFile) addStatement(statement *syntax.Node) {
	definition, decorators := undecorated(statement)
	name := definition.Field("name").Text()
	switch definition.Kind() {
	case "import_statement", "import_from_statement", "future_import_statement":
		f.computed = f.computed || strings.Contains(statement.Text(), "import *") && strings.Contains(strings.ToLower(statement.Text()), "test")
	case "class_definition":
		f.forget(name)
		c := readClass(statement)
		f.classes, f.definitions[name] = append(f.classes, c), append(f.definitions[name], c.context)
	case "function_definition":
		f.forget(name)
		fn := readFunction(statement)
		f.definitions[name] = append(f.definitions[name], fn.piece)
		isFixture := strings.Contains(decorators, "fixture")
		if strings.Contains(decorators, "autouse") || strings.HasPrefix(name, "pytest_") || strings.HasPrefix(strings.ToLower(name), "setup") {
			f.ambient = append(f.ambient, fn.piece)
		}
		if f.computed = f.computed || name == "load_tests"; !isFixture {
			f.functions = append(f.functions, fn)
		}
	default:
		f.addOther(statement)
	}
}

// addOther takes a statement that is no plain definition.
func (f *testFile) addOther(statement *syntax.Node) {
	code := newPiece(statement, nil)
	assignment := statement.Named()
	if statement.Kind() == "expression_statement" && assignment[0].Field("left").Kind() == "identifier" {
		name := assignment[0].Field("left").Text()
		f.forget(name)
		f.computed = f.computed || strings.HasPrefix(strings.ToLower(name), "test") && name != strings.ToUpper(name)
		if name == "__test__" {
			f.functions, f.classes = nil, nil
		}
		if f.definitions[name] = append(f.definitions[name], code); name != "pytestmark" {
			return
		}
	}
	if docstringOf(statement.Parent()) == statement || isMainGuard(statement) {
		return
	}
	f.ambient = append(f.ambient, code)
	statement.Walk(func(node *syntax.Node) bool {
		switch node.Kind() {
		case "function_definition", "class_definition", "for_statement":
			f.computed = true
		case "delete_statement":
			for name := range newPiece(node, nil).uses {
				f.forget(name)
			}
		}
		return true
	})
}

// forget drops a definition whose name is bound anew.
func (f *testFile) forget(name string) {
	if f.definitions[name] != nil {
		f.functions = slices.DeleteFunc(f.functions, func(fn function) bool { return fn.name == name })
		f.classes = slices.DeleteFunc(f.classes, func(c *class) bool { return c.name == name })
	}
}

func isMainGuard(statement *syntax.Node) bool {
	return statement.Kind() == "if_statement" && strings.Contains(statement.Field("condition").Text(), "__main__")
}

// undecorated returns what a statement defines, and its decorators' text.
func undecorated(statement *syntax.Node) (*syntax.Node, string) {
	if definition := statement.Field("definition"); definition != nil {
		return definition, statement.Text()[:definition.Start()-statement.Start()]
	}
	return statement, ""
}

// decoratorsOf returns each decorator's name, without its arguments.
func decoratorsOf(statement *syntax.Node) (names []string) {
	for _, child := range statement.Named() {
		if child.Kind() == "decorator" {
			name, _, _ := strings.Cut(strings.TrimSpace(child.Text()[1:]), "(")
			names = append(names, name)
		}
	}
	return names
}

func readFunction(statement *syntax.Node) function {
	definition, _ := undecorated(statement)
	return function{definition.Field("name").Text(), newPiece(statement, nil), isMultiplied(statement)}
}

func isMultiplied(statement *syntax.Node) bool {
	return slices.ContainsFunc(decoratorsOf(statement), func(name string) bool { return !strings.Contains(name, "mark.") && multiplying.MatchString(name) })
}

func readClass(statement *syntax.Node) *class {
	definition, _ := undecorated(statement)
	c := &class{name: definition.Field("name").Text(), computed: isMultiplied(statement)}
	for _, base := range definition.Field("superclasses").Named() {
		if text := base.Text(); base.Kind() == "keyword_argument" {
			c.computed = true
		} else if text != "object" {
			c.bases = append(c.bases, text[strings.LastIndex(text, ".")+1:])
		}
	}
	tests := map[*syntax.Node]bool{}
	for _, member := range definition.Field("body").Named() {
		inner, decorators := undecorated(member)
		name := inner.Field("name").Text()
		switch {
		case inner.Kind() != "function_definition":
			c.hidden = c.hidden || strings.HasPrefix(member.Text(), "__test__") && !strings.HasSuffix(member.Text(), "True")
			c.computed = c.computed || strings.Contains(member.Text(), "def test") || strings.HasPrefix(member.Text(), "scenarios")
		case name == "__init__" || name == "__new__":
			c.hidden = c.hidden || len(c.bases) == 0
		case !strings.Contains(decorators, "fixture") && !strings.Contains(decorators, "property"):
			c.methods = slices.DeleteFunc(c.methods, func(fn function) bool { return fn.name == name })
			c.methods, tests[member] = append(c.methods, readFunction(member)), strings.HasPrefix(name, "test")
		}
	}
	c.context = newPiece(statement, func(node *syntax.Node) bool { return tests[node] })
	return c
}

func newPiece(node *syntax.Node, omit func(*syntax.Node) bool) *piece {
	code := &piece{digest: stack.Digest(node.Code(omit)), uses: map[string]bool{}}
	node.Walk(func(node *syntax.Node) bool {
		if kind := node.Kind(); kind == "identifier" || kind == "string_content" && node.End()-node.Start() < 64 {
			code.uses[node.Text()] = true
		}
		return omit == nil || !omit(node)
	})
	for name := range code.uses {
		code.skips = code.skips || !strings.Contains(name, " ") && skipping.MatchString(name)
	}
	// A decorator from outside the suite, such as @requires_network, may skip too.
	code.skips = code.skips || slices.ContainsFunc(decoratorsOf(node), func(name string) bool {
		return strings.Contains(name, "require") || strings.Contains(name, "need") || strings.Contains(name, "only")
	})
	return code
}
