package java

import (
	"slices"
	"strings"

	grammar "github.com/tree-sitter/tree-sitter-java/bindings/go"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

func parse(source []byte) *syntax.Node { return syntax.Parse(grammar.Language(), source) }

// blankMark lets a build tell a blank that the compiler ran, and missed, from one that it could not read.
const blankMark = "/* emptied by Fencepost */"

var language = syntax.Language{Function: function, Scope: scope, Inert: inert, Imports: bindImports}

func (p *project) Blank(_ string, before, after []byte) stack.Blank {
	return language.Blank(parse(before), parse(after))
}

func function(node *syntax.Node) (syntax.Function, bool) {
	body := node.Field("body")
	fn := syntax.Function{Name: node.Field("name").Text()}
	switch kind := node.Kind(); {
	case body == nil || hasErrors(node):
		return fn, false
	case kind == "method_declaration":
		leave := strings.TrimSpace("return "+zeroOf(node.Field("type"), node.Field("dimensions"))) + ";"
		// What follows `if (true) return` is never run, yet still counts as reachable and as using its imports.
		fn.Edits = []stack.Edit{stack.Insert(body.Start()+1, blankMark+"if (true) "+leave)}
		statements := body.Named()
		fn.AlreadyBlank = len(statements) == 0 || len(statements) == 1 && slices.Contains(zeroReturns, withoutSpaces(statements[0].Text()))
	case kind == "constructor_declaration" || kind == "compact_constructor_declaration":
		fn.Edits, fn.AlreadyBlank = emptyConstructor(node)
	default:
		return fn, false
	}
	return fn, true
}

var zeroReturns = []string{"return;", "returnnull;", "returnfalse;", "return0;", "return0L;", "return0.0;", "return0f;", "return0.0f;", "return0d;"}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

// hasErrors reports whether the grammar lost its way in a function's outline, so that an edit could land anywhere.
func hasErrors(function *syntax.Node) bool {
	isError := func(node *syntax.Node) bool { return node.Kind() == "ERROR" }
	return slices.ContainsFunc(function.Children(), isError) ||
		function.Kind() == "constructor_declaration" && slices.ContainsFunc(function.Field("body").Named(), callsConstructorLate)
}

// callsConstructorLate finds the this(...) or super(...) that Java 25 allows after other statements.
func callsConstructorLate(statement *syntax.Node) bool {
	text := withoutSpaces(statement.Text())
	return statement.Kind() == "ERROR" ||
		statement.Kind() != "explicit_constructor_invocation" && (strings.HasPrefix(text, "super(") || strings.HasPrefix(text, "this("))
}

func zeroOf(typ, dimensions *syntax.Node) string {
	switch kind := typ.Kind(); {
	case dimensions != nil:
	case kind == "void_type":
		return ""
	case kind == "boolean_type":
		return "false"
	case kind == "integral_type" || kind == "floating_point_type":
		return "0"
	}
	return "null"
}

// emptyConstructor keeps the call to another constructor, and gives zero to the
// fields that the rest assigned: a final one must be assigned exactly once.
func emptyConstructor(node *syntax.Node) (edits []stack.Edit, already bool) {
	body := node.Field("body")
	from, statements, delegates := body.Start()+1, body.Named(), false
	if len(statements) > 0 && statements[0].Kind() == "explicit_constructor_invocation" {
		delegates = statements[0].Field("constructor").Kind() == "this"
		from, statements = statements[0].End(), statements[1:]
	}
	var zeros strings.Builder
	if !delegates && node.Kind() == "constructor_declaration" {
		assigned := assignedNames(body)
		for _, field := range unsetFields(node.Parent()) {
			if assigned[field.name] {
				zeros.WriteString("this." + field.name + " = " + field.zero + ";")
			}
		}
	}
	return []stack.Edit{{Offset: from, Length: body.End() - 1 - from, Text: blankMark + zeros.String()}}, len(statements) == 0
}

func assignedNames(body *syntax.Node) map[string]bool {
	names := map[string]bool{}
	body.Walk(func(node *syntax.Node) bool {
		if node.Kind() == "assignment_expression" {
			names[strings.TrimPrefix(withoutSpaces(node.Field("left").Text()), "this.")] = true
		}
		return node.Kind() != "class_body"
	})
	return names
}

type field struct{ name, zero string }

// unsetFields returns the instance fields that neither their declaration nor an initializer block sets.
func unsetFields(members *syntax.Node) []field {
	var fields []field
	add := func(typ, declarator *syntax.Node) {
		if declarator.Field("value") == nil {
			fields = append(fields, field{declarator.Field("name").Text(), zeroOf(typ, declarator.Field("dimensions"))})
		}
	}
	for _, component := range members.Parent().Field("parameters").Named() {
		if component.Kind() == "spread_parameter" {
			add(nil, childOfKind(component, "variable_declarator"))
		} else {
			add(component.Field("type"), component)
		}
	}
	for _, member := range members.Named() {
		for _, declarator := range member.Named() {
			if member.Kind() == "field_declaration" && declarator.Kind() == "variable_declarator" && !hasModifier(member, "static") {
				add(member.Field("type"), declarator)
			}
		}
	}
	for _, member := range members.Named() {
		if member.Kind() == "block" {
			assigned := assignedNames(member)
			fields = slices.DeleteFunc(fields, func(f field) bool { return assigned[f.name] })
		}
	}
	return fields
}

func scope(node *syntax.Node) (string, *syntax.Node) {
	switch node.Kind() {
	case "class_declaration", "interface_declaration", "record_declaration":
		return node.Field("name").Text(), node.Field("body")
	case "enum_body":
		// The constants stay with the enum, as their order matters.
		return node.Parent().Field("name").Text(), childOfKind(node, "enum_body_declarations")
	}
	return "", nil
}

// compilerHints are the annotations that change nothing in how code runs.
var compilerHints = []string{"Override", "Deprecated", "SuppressWarnings", "SafeVarargs", "FunctionalInterface"}

func inert(node *syntax.Node) bool {
	switch node.Kind() {
	case "package_declaration", "import_declaration", "module_declaration":
		return true
	case "marker_annotation", "annotation":
		return slices.Contains(compilerHints, lastName(node.Field("name").Text()))
	case "modifiers":
		return !slices.ContainsFunc(node.Children(), func(modifier *syntax.Node) bool { return !inert(modifier) })
	case "method_declaration":
		return node.Field("body") == nil && onlyHints(node)
	case "field_declaration":
		return onlyHints(node) && !hasModifier(node, "volatile") && !hasModifier(node, "transient") &&
			!slices.ContainsFunc(node.Named(), func(declarator *syntax.Node) bool { return declarator.Field("value") != nil })
	case "interface_declaration":
		return onlyHints(node) && !slices.ContainsFunc(node.Field("body").Named(), func(member *syntax.Node) bool { return !inert(member) })
	}
	return false
}

func bindImports(script *syntax.Node, bind func(name, origin string)) {
	for _, declaration := range script.Named() {
		if parts := declaration.Named(); declaration.Kind() == "import_declaration" && len(parts) == 1 {
			origin := withoutSpaces(parts[0].Text())
			bind(lastName(origin), origin)
		}
	}
}

func onlyHints(declaration *syntax.Node) bool {
	return !slices.ContainsFunc(childOfKind(declaration, "modifiers").Named(), func(annotation *syntax.Node) bool { return !inert(annotation) })
}

func childOfKind(node *syntax.Node, kind string) *syntax.Node {
	for _, child := range node.Children() {
		if child.Kind() == kind {
			return child
		}
	}
	return nil
}

func hasModifier(declaration *syntax.Node, modifier string) bool {
	return childOfKind(childOfKind(declaration, "modifiers"), modifier) != nil
}

// lastName returns the c of a.b.c.
func lastName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
