package rust

import (
	"regexp"
	"slices"
	"strings"

	grammar "github.com/tree-sitter/tree-sitter-rust/bindings/go"

	"github.com/fencepost/fencepost/fence/stack/syntax"
)

func parse(text []byte) *syntax.Node { return syntax.Parse(grammar.Language(), text) }

// item is a member of a file, module, impl or trait, with the attributes and
// documentation that the grammar leaves beside it. In a macro it is a run of tokens.
type item struct {
	nodes      []*syntax.Node
	attributes []meta // those at the top of its body too
}

func (it item) node() *syntax.Node { return it.nodes[len(it.nodes)-1] }
func (it item) start() int         { return it.nodes[0].Start() }
func (it item) end() int           { return it.node().End() }
func (it item) name() string       { return it.node().Field("name").Text() }
func (it item) body() *syntax.Node { return it.node().Field("body") }

func (it item) code() string {
	var code strings.Builder
	for _, node := range it.nodes {
		code.WriteString(node.Code(nil))
	}
	return code.String()
}

// key is what an item is known by in another version of its script.
func (it item) key() string {
	if name := labelOf(it.node()); name != "" {
		return it.node().Kind() + " " + name
	}
	return it.code()
}

// labelOf returns an item's name, or for an impl that of its type.
func labelOf(node *syntax.Node) string {
	if node.Kind() != "impl_item" {
		return node.Field("name").Text()
	}
	name, _, _ := strings.Cut(node.Field("type").Text(), "<")
	return name
}

func itemsOf(container *syntax.Node) []item {
	var items []item
	var next item
	children := container.Children()
	for i, node := range children {
		switch kind := node.Kind(); {
		case kind == "attribute_item":
			next.nodes, next.attributes = append(next.nodes, node), append(next.attributes, attributeOf(node))
		case isComment(node):
			if node.Field("outer") != nil {
				next.nodes = append(next.nodes, node)
			}
		case kind == "inner_attribute_item":
			items = append(items, item{nodes: children[i : i+1]})
		case len(node.Children()) > 0 && kind != "empty_statement":
			next.nodes, next.attributes = append(next.nodes, node), append(next.attributes, innerAttributes(node.Field("body"))...)
			items, next = append(items, next), item{}
		}
	}
	return items
}

func innerAttributes(container *syntax.Node) []meta {
	var attributes []meta
	for _, node := range container.Children() {
		if node.Kind() == "inner_attribute_item" {
			attributes = append(attributes, attributeOf(node))
		}
	}
	return attributes
}

// members returns the node whose children are an item's own items, or nil.
func (it item) members() *syntax.Node {
	if it.body().Kind() == "declaration_list" {
		return it.body()
	}
	return nil
}

// macro returns the name of the macro that an item defines or calls, or "".
func (it item) macro() string {
	node := it.node()
	if node.Kind() == "expression_statement" {
		node = node.Children()[0]
	}
	if node.Kind() == "macro_definition" {
		return it.name()
	}
	return node.Field("macro").Text()
}

var testMark = regexp.MustCompile(`#\[\s*(test|cfg\(\s*test\s*\))\s*\]`)

// isTest reports whether an item in the product's source is there only for the tests.
func (it item) isTest() bool {
	switch node := it.node(); node.Kind() {
	case "inner_attribute_item":
		attribute := attributeOf(node)
		return attribute.name == "doc" && slices.ContainsFunc(attribute.args, func(arg meta) bool { return arg.name == "test" })
	case "function_item":
		if inTests.has(it.attributes, makesTests) != no {
			return true
		}
	case "ERROR":
		return testMark.MatchString(node.Text()) // what cannot be told apart is fenced whole
	}
	return onlyForTests(it.attributes)
}

// testsInMacro returns the tests among the tokens that a macro is defined by or given.
func testsInMacro(node *syntax.Node) []item {
	var tests []item
	var next item
	tokens := node.Children()
	for i := 0; i < len(tokens); i++ {
		token := tokens[i]
		switch {
		case token.Kind() == "#" && i+1 < len(tokens) && opensWith(tokens[i+1], "["):
			next.nodes, next.attributes = append(next.nodes, tokens[i:i+2]...), append(next.attributes, metaOf(inside(tokens[i+1])))
			i++
		case inTests.has(next.attributes, makesTests) == no && !onlyForTests(next.attributes):
			tests, next = append(tests, testsInMacro(token)...), item{}
		default:
			if next.nodes = append(next.nodes, token); token.Kind() == ";" || opensWith(token, "{") {
				tests, next = append(tests, next), item{}
			}
		}
	}
	return tests
}

func opensWith(node *syntax.Node, bracket string) bool {
	return node.Kind() == "token_tree" && node.Children()[0].Kind() == bracket
}

// isAllTests reports whether a macro's call holds tests and nothing that could be the product's.
func (it item) isAllTests(tests []item) bool {
	if len(tests) == 0 || it.node().Kind() == "macro_definition" {
		return false
	}
	only := true
	it.node().Walk(func(node *syntax.Node) bool {
		if slices.ContainsFunc(tests, func(test item) bool { return test.start() <= node.Start() && node.End() <= test.end() }) {
			return false
		}
		only = only && !slices.Contains([]string{"fn", "impl", "struct", "enum", "mod", "const", "static", "trait"}, node.Kind())
		return only
	})
	return only
}

func hasModifier(function *syntax.Node, keyword string) bool {
	for _, child := range function.Children() {
		if child.Kind() == "function_modifiers" {
			return slices.ContainsFunc(child.Children(), func(modifier *syntax.Node) bool { return modifier.Kind() == keyword })
		}
	}
	return false
}

// holdsKind reports whether a node, or one below it, is of one of kinds.
func holdsKind(node *syntax.Node, kinds ...string) (found bool) {
	node.Walk(func(below *syntax.Node) bool {
		found = found || slices.Contains(kinds, below.Kind())
		return !found
	})
	return found
}

// firstStatement returns where a statement can be put at the top of a body.
func firstStatement(body *syntax.Node) int {
	at := body.Start() + 1
	for _, node := range body.Children() {
		if node.Kind() == "inner_attribute_item" || isComment(node) && node.Field("inner") != nil {
			at = node.End()
		}
	}
	return at
}

// onOneLine returns a node's source without comments or line breaks.
func onOneLine(node *syntax.Node) string {
	text := []byte(node.Text())
	node.Walk(func(below *syntax.Node) bool {
		if isComment(below) {
			copy(text[below.Start()-node.Start():], strings.Repeat(" ", below.End()-below.Start()))
		}
		return true
	})
	return strings.Join(strings.Fields(string(text)), " ")
}
