package rust

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

var (
	// unwatchable is code that ends the process itself, or has no standard library for the witness.
	unwatchable = regexp.MustCompile(`\b(exit|no_std|no_main)\b`)
	hiddenMark  = regexp.MustCompile(`^\s*#( |#|$)`)
)

// canBeWatched reports whether a doctest runs, and must reach its end.
func (t doctest) canBeWatched() bool {
	runsToItsEnd := !slices.ContainsFunc(t.tags, func(tag string) bool {
		return slices.Contains([]string{"no_run", "compile_fail", "should_panic", "test_harness"}, tag)
	})
	if !runsToItsEnd || t.doc.conditional || t.doc.unsure || unwatchable.MatchString(t.text()) || !t.canBeInstrumented() {
		return false
	}
	root, main := t.parse()
	return !holdsKind(root, "ERROR") && (main != nil || !strings.Contains(t.text(), "fn main")) && firstAfterHeader(root) != nil
}

// canBeInstrumented reports whether the script holds the doctest's code as it is, without escapes.
func (t doctest) canBeInstrumented() bool {
	return !slices.ContainsFunc(t.code, func(line docLine) bool { return line.offset < 0 })
}

// parse reads the doctest as rustdoc compiles it, with every byte where it was.
func (t doctest) parse() (root, main *syntax.Node) {
	var code strings.Builder
	for _, line := range t.code {
		if hiddenMark.MatchString(line.text) {
			line.text = strings.Replace(line.text, "#", " ", 1)
		}
		code.WriteString(line.text + "\n")
	}
	// A doctest may end in an expression, which a file may not.
	root = parse([]byte(code.String() + ";"))
	for _, it := range itemsOf(root) {
		if it.node().Kind() == "function_item" && it.name() == "main" {
			main = it.node()
		}
	}
	return root, main
}

// firstAfterHeader returns the first node past what rustdoc keeps out of `main`.
func firstAfterHeader(root *syntax.Node) *syntax.Node {
	for _, it := range itemsOf(root) {
		if kind := it.node().Kind(); kind != "inner_attribute_item" && kind != "extern_crate_declaration" {
			return it.nodes[0]
		}
	}
	return nil
}

func (in *instrumenter) doctest(t doctest, id string) {
	root, main := t.parse()
	own, lastCrate := map[string]bool{}, -1
	root.Walk(func(node *syntax.Node) bool {
		if kind := node.Kind(); kind == "use_declaration" || kind == "macro_definition" {
			for _, name := range append(namesBoundBy(node), wordsOf(node.Field("argument").Text())...) {
				own[name] = true
			}
		} else if kind == "extern_crate_declaration" && node.End() <= firstAfterHeader(root).Start() {
			lastCrate = node.End()
		}
		return true
	})
	guard := in.guard(func(name string) bool {
		return !own[name] && in.isStandard(name) && slices.Contains(wordsOf(t.text()), name) && strings.Contains(t.text(), name+"!")
	})
	var edits []stack.Edit
	switch is2015 := slices.Contains(t.tags, "edition2015") || in.crate.isEdition2015(); {
	case guard == "":
	case is2015 && lastCrate < 0:
		guard = "" // it can import nothing, but nor has it brought in a crate's macros
	case is2015:
		edits = append(edits, stack.Insert(lastCrate, " extern crate "+in.witness+";"))
		fallthrough
	default:
		guard = "#[allow(unused_imports)] " + guard
	}
	if main != nil {
		// A lint could object to a block around the body.
		edits = append(edits, stack.Insert(firstStatement(main.Field("body")), " "+in.watch(id)+" "+guard))
	} else {
		edits = append(edits, stack.Insert(firstAfterHeader(root).Start(), in.watch(id)+" "+guard+" "))
	}
	for _, edit := range edits {
		for _, line := range t.code {
			if edit.Offset <= len(line.text) {
				in.edits = append(in.edits, stack.Insert(line.offset+edit.Offset, edit.Text))
				break
			}
			edit.Offset -= len(line.text) + 1
		}
	}
}

var word = regexp.MustCompile(`\w+`)

func wordsOf(text string) []string { return word.FindAllString(text, -1) }
