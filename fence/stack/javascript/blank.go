package javascript

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// Blank makes each function return undefined before it does anything. The old
// body stays behind, never reached, so that the types which other scripts infer
// from it stay as they were.
func (p *project) Blank(name string, before, after []byte) stack.Blank {
	b := blanker{nothing: "/** @type {never} */ (void 0)", unchecked: stack.Insert(0, "// @ts-nocheck\n")}
	if isTypeScript(name) {
		b.nothing = "(void 0 as never)"
	}
	if bytes.HasPrefix(after, []byte("\uFEFF")) {
		b.unchecked.Offset = len("\uFEFF")
	}
	if bytes.HasPrefix(after[b.unchecked.Offset:], []byte("#!")) {
		b.unchecked.Offset = bytes.IndexByte(after, '\n') + 1
	}
	language := syntax.Language{Function: b.function, Scope: scope, Inert: isInert, Parts: partsOf, Imports: bindImports}
	old, script := parse(name, before), parse(name, after)
	if !slices.ContainsFunc(script.Named(), func(statement *syntax.Node) bool { return !isInert(statement) && !passesOn(statement) }) {
		return stack.Blank{PutBack: language.Rebinds(old, script) && !neverRun.MatchString(name)}
	}
	blank := language.Blank(old, script)
	blank.PutBack = blank.PutBack && !neverRun.MatchString(name)
	return blank
}

type blanker struct {
	nothing   string     // undefined, as a value that fits any type
	unchecked stack.Edit // keeps the type checker from minding the early return
}

func (b blanker) function(node *syntax.Node) (syntax.Function, bool) {
	body := node.Field("body")
	if !isFunction(node) || body == nil || isWrapper(node) {
		return syntax.Function{}, false
	}
	fn := syntax.Function{Name: nameOf(node), Edits: []stack.Edit{b.unchecked}}
	if body.Kind() != "statement_block" {
		fn.AlreadyBlank = isUndefined(body)
		fn.Edits = append(fn.Edits, stack.Insert(body.Start(), "(1 ? "+b.nothing+" : "), stack.Insert(body.End(), ")"))
		return fn, true
	}
	statements, at, exit := body.Named(), body.Start()+1, "if (1) return;"
	returnsValue := slices.ContainsFunc(ownReturns(body), func(r *syntax.Node) bool { return first(r) != nil })
	if fn.Name == "constructor" && node.Parent().Kind() == "class_body" {
		// A derived class must still call its parent's constructor.
		if i := slices.IndexFunc(statements, func(s *syntax.Node) bool { return contains(s, isSuperCall) }); i >= 0 {
			statements, at, exit = statements[i+1:], statements[i].End(), ";"+exit
		}
	} else if returnsValue || len(statements) > 0 && statements[len(statements)-1].Kind() == "throw_statement" {
		exit = "if (1) return " + b.nothing + ";"
	}
	fn.AlreadyBlank = len(statements) == 0 || statements[0].Kind() == "return_statement" && isUndefined(first(statements[0])) && len(statements) == 1
	fn.Edits = append(fn.Edits, stack.Insert(at, exit))
	return fn, true
}

func isSuperCall(node *syntax.Node) bool { return node.Field("function").Kind() == "super" }

func isUndefined(value *syntax.Node) bool {
	return value == nil || value.Text() == "undefined" || value.Text() == "void 0"
}

func nameOf(fn *syntax.Node) string {
	holder := fn.Parent()
	if holder.Kind() == "arguments" {
		if call := holder.Parent(); call.Parent().Kind() == "variable_declarator" {
			holder = call.Parent()
		} else if callee := call.Field("function"); callee != nil && !strings.ContainsAny(callee.Text(), "(\n") {
			return cmp.Or(fn.Field("name").Text(), "the function given to "+callee.Text())
		}
	}
	return cmp.Or(fn.Field("name").Text(), holder.Field("name").Text(), holder.Field("key").Text(), holder.Field("left").Text(), "an unnamed function")
}

// isWrapper reports whether a function only gives a module its own scope: it is
// a statement that calls itself on the spot, or the factory given to one.
func isWrapper(fn *syntax.Node) bool {
	if fn.Kind() != "function_expression" && fn.Kind() != "arrow_function" || fn.Field("body").Kind() != "statement_block" {
		return false
	}
	call := fn.Parent()
	for call.Kind() == "parenthesized_expression" || call.Kind() == "arguments" {
		call = call.Parent()
	}
	callee, statement := call.Field("function"), call.Parent()
	for callee.Kind() == "parenthesized_expression" {
		callee = first(callee)
	}
	for statement.Kind() == "parenthesized_expression" || statement.Kind() == "unary_expression" {
		statement = statement.Parent()
	}
	return isFunction(callee) && statement.Kind() == "expression_statement" && slices.ContainsFunc(fn.Field("body").Named(), func(s *syntax.Node) bool {
		return contains(s, isFunction)
	})
}
