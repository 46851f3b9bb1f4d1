package javascript

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// This file tells the parts of a script that bear on its behaviour from those that need no blanking.

// neverRun matches declaration files, and the settings of tools that only read the code.
var neverRun = regexp.MustCompile(`\.d\.[cm]?ts$|(^|/)((eslint|prettier|stylelint|commitlint)\.config|\.(eslint|prettier|stylelint|commitlint)rc)\.[cm]?[jt]s$`)

// passesOn reports whether a statement only exports names. In a script with no code of its own, they are other scripts'.
func passesOn(statement *syntax.Node) bool {
	switch value := first(statement); statement.Kind() {
	case "export_statement":
		return value.Kind() == "export_clause" || isBorrowed(value)
	case "expression_statement":
		return value.Kind() == "assignment_expression" && exportsMember.MatchString(value.Field("left").Text()) && isBorrowed(value.Field("right"))
	}
	return false
}

var exportsMember = regexp.MustCompile(`^(module\.exports|(module\.)?exports\.\w+)$`)

// isBorrowed reports whether a value is made of names and required modules alone.
func isBorrowed(value *syntax.Node) bool {
	switch value.Kind() {
	case "identifier", "shorthand_property_identifier":
		return true
	case "call_expression":
		return value.Field("function").Text() == "require" && first(value.Field("arguments")).Kind() == "string"
	case "member_expression", "spread_element":
		return isBorrowed(first(value))
	case "pair":
		return value.Field("key").Kind() != "computed_property_name" && isBorrowed(value.Field("value"))
	case "object":
		return !slices.ContainsFunc(value.Named(), func(member *syntax.Node) bool { return !isBorrowed(member) })
	}
	return false
}

func scope(node *syntax.Node) (string, *syntax.Node) {
	switch kind := node.Kind(); {
	case kind == "class_declaration", kind == "abstract_class_declaration", kind == "class", kind == "internal_module":
		return cmp.Or(node.Field("name").Text(), node.Parent().Field("name").Text(), "class"), node.Field("body")
	case isFunction(node) && isWrapper(node):
		return "module", node.Field("body")
	// Each export stands by itself, so that taking one away is a deletion.
	case kind == "export_statement" && first(node).Kind() == "export_clause":
		return "exports", first(node)
	case kind == "assignment_expression" && node.Field("left").Text() == "module.exports" && node.Field("right").Kind() == "object":
		return "exports", node.Field("right")
	}
	return "", nil
}

func isInert(node *syntax.Node) bool {
	switch node.Kind() {
	case "interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature", "method_signature", "abstract_method_signature",
		"index_signature", "type_annotation", "type_predicate_annotation", "asserts_annotation", "type_parameters", "type_arguments", "implements_clause",
		"override_modifier", "empty_statement", "hash_bang_line":
		return true
	case "accessibility_modifier", "readonly":
		return !strings.HasSuffix(node.Parent().Kind(), "_parameter") // there it makes the parameter a property
	case "?":
		return node.Parent().Kind() == "optional_parameter"
	case "expression_statement":
		directive, _ := stringValue(first(node))
		return directive == "use strict"
	case "import_statement":
		return first(node).Kind() != "string"
	case "export_statement":
		return node.Field("source") != nil || isInert(node.Field("declaration")) || hasKeyword(node, "type") || first(node).Kind() == "export_clause" && isInert(first(node))
	case "export_clause":
		return !slices.ContainsFunc(node.Named(), func(specifier *syntax.Node) bool { return !isInert(specifier) })
	case "export_specifier":
		return hasKeyword(node, "type")
	case "public_field_definition":
		return node.Field("value") == nil && node.Field("decorator") == nil
	case "lexical_declaration", "variable_declaration":
		return node.Parent().Kind() == "program" && !slices.ContainsFunc(node.Named(), func(declarator *syntax.Node) bool {
			value := declarator.Field("value")
			for value.Kind() == "member_expression" {
				value = first(value)
			}
			return value.Field("function").Text() != "require"
		})
	}
	return false
}

func hasKeyword(node *syntax.Node, keyword string) bool {
	return slices.ContainsFunc(node.Children(), func(child *syntax.Node) bool { return child.Kind() == keyword })
}

func partsOf(node *syntax.Node) ([]*syntax.Node, bool) {
	switch node.Kind() {
	case "parenthesized_expression", "formal_parameters", "string":
		return node.Named(), true
	case "as_expression", "satisfies_expression", "non_null_expression":
		return []*syntax.Node{first(node)}, true
	case "arrow_function", "required_parameter", "optional_parameter":
		return node.Children(), true // so that `x =>` and `(x) =>` are the same
	}
	return nil, false
}
