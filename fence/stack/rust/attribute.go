package rust

import (
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// meta is an attribute, or one argument of one: `name`, `name = value` or `name(args)`.
type meta struct {
	name  string
	value []*syntax.Node
	args  []meta
}

func metaOf(tokens []*syntax.Node) meta {
	var m meta
	for i, token := range tokens {
		switch {
		case token.Kind() == "=":
			m.value = tokens[i+1:]
			return m
		case token.Kind() == "token_tree":
			m.args = argumentsOf(token)
		case !isComment(token):
			m.name += token.Text()
		}
	}
	return m
}

func argumentsOf(tree *syntax.Node) []meta {
	var args []meta
	for tokens := inside(tree); len(tokens) > 0; {
		end := slices.IndexFunc(tokens, func(token *syntax.Node) bool { return token.Kind() == "," })
		if end < 0 {
			return append(args, metaOf(tokens))
		}
		args, tokens = append(args, metaOf(tokens[:end])), tokens[end+1:]
	}
	return args
}

// inside returns what lies between a token tree's brackets.
func inside(tree *syntax.Node) []*syntax.Node {
	if tokens := tree.Children(); len(tokens) >= 2 {
		return tokens[1 : len(tokens)-1]
	}
	return nil
}

// attributeOf reads a `#[...]` or `#![...]` node.
func attributeOf(node *syntax.Node) meta {
	if named := node.Named(); len(named) > 0 {
		return metaOf(named[0].Children())
	}
	return meta{}
}

// text returns the value if it is a string literal.
func (m meta) text() (string, bool) {
	if len(m.value) != 1 {
		return "", false
	}
	return stringOf(m.value[0])
}

func stringOf(literal *syntax.Node) (string, bool) {
	var text strings.Builder
	for _, part := range literal.Named() {
		if part.Kind() != "escape_sequence" {
			text.WriteString(part.Text())
		} else if char, _, _, err := strconv.UnquoteChar(part.Text(), '"'); err == nil {
			text.WriteRune(char)
		}
	}
	return text.String(), strings.HasSuffix(literal.Kind(), "string_literal")
}

func isComment(node *syntax.Node) bool { return strings.HasSuffix(node.Kind(), "comment") }

// truth is how a `cfg` predicate comes out. Of two, min is their "and" and max their "or".
type truth int

const (
	no truth = iota
	maybe
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// configuration holds the `cfg` options that are known, as `name` or `name=value`.
// Under `name=` it holds what any other value of name comes to.
type configuration map[string]truth

var (
	inProduct = configuration{"test": no}
	inTests   = configuration{"test": yes}
)

// onHost is what holds when a package is compiled in a sandbox with some features.
// Another feature may still be on, because a dependency can ask for it.
func onHost(features []string, doctests bool) configuration {
	c := configuration{
		"test": truthOf(!doctests), "doctest": truthOf(doctests), "miri": no, "docsrs": no,
		"unix": yes, "windows": no, "target_family=unix": yes, "target_family=": no, "target_os=linux": yes, "target_os=": no,
		"target_pointer_width=" + strconv.Itoa(strconv.IntSize): yes, "target_pointer_width=": no,
	}
	if arch := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]; arch != "" {
		c["target_arch="+arch], c["target_arch="] = yes, no
	}
	for _, feature := range features {
		c["feature="+feature] = yes
	}
	return c
}

func (c configuration) holds(predicate meta) truth {
	switch predicate.name {
	case "all", "not":
		all := yes
		for _, arg := range predicate.args {
			all = min(all, c.holds(arg))
		}
		if predicate.name == "not" {
			return yes - all
		}
		return all
	case "any":
		some := no
		for _, arg := range predicate.args {
			some = max(some, c.holds(arg))
		}
		return some
	}
	keys := []string{predicate.name}
	if value, ok := predicate.text(); ok {
		keys = []string{predicate.name + "=" + value, predicate.name + "="}
	}
	for _, key := range keys {
		if known, ok := c[key]; ok {
			return known
		}
	}
	return maybe
}

// each visits the attributes that may apply, those under a `cfg_attr` too.
func (c configuration) each(attributes []meta, visit func(attribute meta, applies truth)) {
	for _, attribute := range attributes {
		if attribute.name != "cfg_attr" || len(attribute.args) == 0 {
			visit(attribute, yes)
		} else if outer := c.holds(attribute.args[0]); outer != no {
			c.each(attribute.args[1:], func(inner meta, applies truth) { visit(inner, min(outer, applies)) })
		}
	}
}

// compiles says whether an item with these attributes is compiled.
func (c configuration) compiles(attributes []meta) truth {
	all := yes
	c.each(attributes, func(attribute meta, applies truth) {
		if attribute.name == "cfg" && len(attribute.args) == 1 {
			all = min(all, max(yes-applies, c.holds(attribute.args[0])))
		}
	})
	return all
}

// has says whether one of the attributes matches, by the last part of its path.
func (c configuration) has(attributes []meta, matches func(name string) bool) truth {
	found := no
	c.each(attributes, func(attribute meta, applies truth) {
		if matches(attribute.name[strings.LastIndexByte(attribute.name, ':')+1:]) {
			found = max(found, applies)
		}
	})
	return found
}

func named(want string) func(string) bool { return func(name string) bool { return name == want } }

// makesTests reports whether an attribute turns a function into one test or several.
func makesTests(name string) bool {
	return strings.HasSuffix(name, "_test") ||
		slices.Contains([]string{"test", "rstest", "test_case", "test_matrix", "quickcheck", "proptest", "gtest", "parameterized"}, name)
}

// onlyForTests reports whether `cfg` attributes keep an item to the tests.
func onlyForTests(attributes []meta) bool {
	return inProduct.compiles(attributes) == no && inTests.compiles(attributes) != no
}
