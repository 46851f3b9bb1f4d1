package syntax

import (
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// Language is what blanking needs to know of one.
type Language struct {
	// Function describes a node that is a function with a body to empty.
	Function func(*Node) (Function, bool)
	// Scope returns the name of a node, such as a class, whose members are each
	// compared by themselves, and the node whose children they are.
	Scope func(*Node) (name string, members *Node)
	// Inert reports whether a node has no bearing on behaviour: a docstring, a
	// type, an import that only binds a name, a test.
	Inert func(*Node) bool
	// Parts, if set, returns all that counts of a node whose form a formatter or a
	// type may change: what its brackets or quotes hold, the value that it casts.
	Parts func(*Node) ([]*Node, bool)
	// Imports, if set, calls bind with each name that a script imports and what that name stands for.
	Imports func(script *Node, bind func(name, origin string))
}

// Function is how to empty one function.
type Function struct {
	Name  string
	Edits []stack.Edit
	// AlreadyBlank is set when the body does no more than the emptied one would.
	AlreadyBlank bool
}

type outline struct {
	language  Language
	functions []found
	effects   []string // the code outside function bodies, a statement each
	calls     []string // those of them that only call something, and so are there for what they do
}

type found struct {
	Function
	node *Node
	code string
}

// Blank compares two versions of a script.
func (l Language) Blank(before, after *Node) stack.Blank {
	old, now := outline{language: l}, outline{language: l}
	old.addMembers("", before)
	now.addMembers("", after)
	known := map[string]bool{}
	for _, fn := range old.functions {
		known[fn.code] = true
	}
	for _, effect := range old.effects {
		known[effect] = true
	}
	blank := stack.Blank{PutBack: slices.ContainsFunc(now.effects, func(effect string) bool { return !known[effect] })}
	blank.PutBack = blank.PutBack || !isSubsequence(now.calls, old.calls) || l.Rebinds(before, after)
	for _, fn := range now.functions {
		switch {
		case known[fn.code]:
		case fn.AlreadyBlank:
			blank.PutBack = true
		default:
			function := stack.Function{Name: fn.Name, Line: fn.node.line, EndLine: fn.node.last}
			blank.Bodies = append(blank.Bodies, stack.Body{Function: function, Edits: fn.Edits})
		}
	}
	return blank
}

// Rebinds reports whether an imported name has come to stand for something else, which changes the code that uses it.
func (l Language) Rebinds(before, after *Node) (rebinds bool) {
	if l.Imports == nil {
		return false
	}
	origins := map[string][]string{}
	l.Imports(before, func(name, origin string) { origins[name] = append(origins[name], origin) })
	l.Imports(after, func(name, origin string) {
		rebinds = rebinds || origins[name] != nil && !slices.Contains(origins[name], origin)
	})
	return rebinds
}

// isSubsequence reports whether deletions alone lead from whole to part.
func isSubsequence(part, whole []string) bool {
	for _, item := range whole {
		if len(part) > 0 && part[0] == item {
			part = part[1:]
		}
	}
	return len(part) == 0
}

func isBareCall(statement *Node) bool {
	parts := statement.Named()
	return statement.Kind() == "expression_statement" && len(parts) == 1 && strings.HasPrefix(parts[0].Kind(), "call")
}

func (o *outline) addMembers(scope string, parent *Node) {
	for _, member := range parent.Named() {
		if o.language.Inert(member) {
			continue
		}
		// What is left of a statement once its functions and scopes are taken out is its effect.
		effect := o.code(member, func(node *Node) bool { return o.language.Inert(node) || o.take(scope, node) })
		if effect != "" {
			o.effects = append(o.effects, scope+effect)
		}
		if isBareCall(member) {
			o.calls = append(o.calls, scope+effect)
		}
	}
}

func (o *outline) code(node *Node, omit func(*Node) bool) string {
	return coder{omit, o.language.Parts}.of(node, node.field)
}

// take adds a node to the outline by itself, if it is a function or a scope.
func (o *outline) take(scope string, node *Node) bool {
	if fn, ok := o.language.Function(node); ok {
		fn.Name = scope + fn.Name
		o.functions = append(o.functions, found{fn, node, fn.Name + o.code(node, o.language.Inert)})
		return true
	}
	name, members := o.language.Scope(node.parent)
	if members == node {
		o.addMembers(scope+name+".", members)
	}
	return members == node
}
