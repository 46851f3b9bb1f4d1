package rust

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// blindEquality is a `PartialEq` whose answer does not depend on the values that it is given.
type blindEquality struct {
	left, right string // the types
}

// newBlindEqualities words those of a delivered script that the frozen tree did not have. Within one
// type, such an equality can be meant to keep a field out of comparisons, so it counts if a test names the type.
func (p *project) newBlindEqualities(name string, s *script) []string {
	var found []string
	for _, blind := range blindEqualities(s.root) {
		if !p.blind[blind] && (blind.left != blind.right || p.testWords[blind.left]) {
			found = append(found, fmt.Sprintf("In %s, each `%s` claims to equal every `%s`, so no test can tell them apart.", name, blind.left, blind.right))
		}
	}
	return found
}

var neverEqual = regexp.MustCompile(`^\{ ?(false|\w+!\((".*")?\);?) ?\}$`)

func blindEqualities(root *syntax.Node) []blindEquality {
	var found []blindEquality
	oneValued := map[string]bool{}
	root.Walk(func(node *syntax.Node) bool {
		switch node.Kind() {
		case "struct_item", "enum_item":
			oneValued[labelOf(node)] = hasOneValue(node)
		case "function_item":
			impl, parameters, body := node.Parent().Parent(), node.Field("parameters").Named(), node.Field("body")
			if labelOf(node) != "eq" || impl.Field("trait") == nil || len(parameters) != 2 {
				return true
			}
			blind := blindEquality{typeName(impl.Field("type")), typeName(parameters[1].Field("type"))}
			if blind.right == "Self" {
				blind.right = blind.left
			}
			words := wordsOf(onOneLine(body))
			readsBoth := slices.Contains(words, "self") && slices.ContainsFunc(wordsOf(parameters[1].Field("pattern").Text()), func(name string) bool {
				return name != "_" && slices.Contains(words, name)
			})
			if returnsOnlyTrue(body) || blind.left == blind.right && !readsBoth && !neverEqual.MatchString(onOneLine(body)) {
				found = append(found, blind)
			}
		}
		return true
	})
	return slices.DeleteFunc(found, func(blind blindEquality) bool { return oneValued[blind.left] && oneValued[blind.right] })
}

// typeName returns the C of `&a::C<T>`.
func typeName(node *syntax.Node) string {
	switch node.Kind() {
	case "reference_type", "generic_type":
		return typeName(node.Field("type"))
	case "scoped_type_identifier":
		return node.Field("name").Text()
	}
	return node.Text()
}

var noState = regexp.MustCompile(`^(\(\)|[\w:]*Phantom\w+(<.*>)?)$`)

// hasOneValue reports whether a struct or an enum holds no state.
func hasOneValue(item *syntax.Node) bool {
	variants := 0
	for _, member := range item.Field("body").Named() {
		switch member.Kind() {
		case "attribute_item", "visibility_modifier":
		case "enum_variant":
			if variants++; variants > 1 || !hasOneValue(member) {
				return false
			}
		case "field_declaration":
			member = member.Field("type")
			fallthrough
		default:
			if !noState.MatchString(onOneLine(member)) {
				return false
			}
		}
	}
	return true
}

func returnsOnlyTrue(body *syntax.Node) bool {
	only := isAlwaysTrue(body)
	body.Walk(func(node *syntax.Node) bool {
		// A macro that stands as a statement may return too.
		mayReturn := node.Kind() == "macro_invocation" && node.Parent().Kind() == "expression_statement"
		only = only && !mayReturn && (node.Kind() != "return" || isAlwaysTrue(node.Parent()))
		return only
	})
	return only
}

// isAlwaysTrue reports whether each branch of an expression ends in `true`.
func isAlwaysTrue(node *syntax.Node) bool {
	switch parts := node.Named(); node.Kind() {
	case "block", "parenthesized_expression", "else_clause", "expression_statement", "match_arm", "return_expression":
		return len(parts) > 0 && isAlwaysTrue(parts[len(parts)-1])
	case "binary_expression":
		return node.Field("operator").Text() == "||" && slices.ContainsFunc(parts, isAlwaysTrue)
	case "if_expression":
		return isAlwaysTrue(node.Field("consequence")) && isAlwaysTrue(node.Field("alternative"))
	case "match_expression":
		arms := node.Field("body").Named()
		return len(arms) > 0 && !slices.ContainsFunc(arms, func(arm *syntax.Node) bool { return !isAlwaysTrue(arm) })
	}
	return node.Text() == "true"
}
