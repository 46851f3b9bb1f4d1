package rust

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// guardedMacros are the standard macros that decide whether a test passes.
var guardedMacros = strings.Fields("assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne format matches panic unreachable vec")

// generatedID is the id in the receipts of every test that a macro generates.
const generatedID = "generated"

// secrets are new for every build.
type secrets struct{ witness, canary, key string }

func newSecrets() secrets {
	fresh := func() string { return strings.ToLower(rand.Text()[:10]) }
	// Tests run in the order of their names.
	return secrets{"w" + fresh(), "zzz" + fresh(), rand.Text()}
}

// receipt is what the witness writes when the test of some id returns, or fails.
func (s secrets) receipt(id string, failed bool) string {
	number, _ := strconv.ParseUint(stack.Digest(s.key, id, strconv.FormatBool(failed))[:15], 16, 64) // a digest is hexadecimal
	return strconv.FormatUint(number, 10)
}

func (s secrets) watch(id string) string {
	return fmt.Sprintf("let _watch = %s::watch(%s, %s);", s.witness, s.receipt(id, false), s.receipt(id, true))
}

// guard imports those of the guarded macros for which wanted is true. An import
// in a block wins over every other, and beside a `macro_rules!` of its name it does not compile.
func (s secrets) guard(wanted func(name string) bool) string {
	names := slices.DeleteFunc(slices.Clone(guardedMacros), func(name string) bool { return !wanted(name) })
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("use ::%s::{%s};", s.witness, strings.Join(names, ", "))
}

// instrumenter gathers the edits that put one script's tests before the witness. They move no line.
type instrumenter struct {
	secrets
	name  string
	crate *crate
	// ids holds those of the declared tests.
	ids map[string]bool
	// watchesMain is set for a test that has no harness.
	watchesMain bool
	// watchesExits is set for each file of such a test.
	watchesExits bool
	edits        []stack.Edit
}

func (in *instrumenter) insert(offset int, format string, args ...any) {
	in.edits = append(in.edits, stack.Insert(offset, fmt.Sprintf(format, args...)))
}

func (in *instrumenter) isStandard(name string) bool { return !in.crate.ownMacros[name] }

// items instruments the members of a container, whose path in the script is local.
func (in *instrumenter) items(container *syntax.Node, local string, inTestCode bool) {
	inTestCode = inTestCode || onlyForTests(innerAttributes(container))
	for _, it := range itemsOf(container) {
		switch isTest := inTestCode || it.isTest(); {
		case it.node().Kind() == "mod_item" && it.body() != nil:
			in.items(it.body(), local+it.name()+"::", isTest)
		case it.members() != nil:
			in.items(it.body(), local+"impl::", isTest)
		case it.macro() != "":
			in.macro(it)
		case isTest && it.node().Kind() == "function_item":
			in.function(it, in.name+" "+local+it.name())
		}
	}
	if id := in.name + " " + local + generatedTests; in.ids[id] {
		end, gap := container.End()-1, " "
		if container.Parent() == nil {
			end, gap = container.End(), "\n"
		}
		in.insert(end, "%s#[cfg(test)] #[::%s::test] fn %s() { %s }", gap, in.witness, generatedTests, in.watch(id))
	}
}

func (in *instrumenter) function(it item, id string) {
	watched := it.isPlainTest()
	if watched && in.isStandard("test") && !slices.ContainsFunc(it.attributes, isMacroAttribute) {
		for _, node := range it.nodes {
			if node.Text() == "#[test]" {
				in.insert(node.Start()+len("#["), "::%s::", in.witness)
			}
		}
	}
	guard, watch := in.guard(in.isStandard), ""
	switch {
	case watched:
		watch = in.watch(id)
	case in.watchesMain && id == in.name+" "+mainTest:
		watch = fmt.Sprintf("%s::canary_if_set(%q); %s", in.witness, in.canary, in.watch(id))
	case it.generatesTests(true):
		guard += in.watch(generatedID) // only its macro knows which returned values fail it
	}
	opening, closing := in.wrap(it.node(), guard, watch)
	if in.edits = append(in.edits, opening); in.watchesExits {
		in.exits(it.body())
	}
	in.edits = append(in.edits, closing)
}

// isMacroAttribute reports whether an attribute may be a macro's, which may look for a plain `#[test]`.
func isMacroAttribute(attribute meta) bool {
	return !slices.Contains([]string{"test", "should_panic", "ignore"}, attribute.name) && !slices.Contains(inertAttributes, attribute.name)
}

// wrap puts a function's body in a block of its own, after a guard and a watch, either of which may be empty.
func (s secrets) wrap(function *syntax.Node, guard, watch string) (opening, closing stack.Edit) {
	before, after := "{", "}"
	if returned := function.Field("return_type"); watch != "" && returned != nil && !holdsKind(returned, "abstract_type", "never_type") {
		// An error that is returned fails the test as a panic does.
		kind := onOneLine(returned)
		before, after = "let returned: "+kind+" = (|| -> "+kind+" {", "})();"
		if hasModifier(function, "async") {
			before, after = "let returned: "+kind+" = async {", "}.await;"
		}
		after += " _watch.settle(" + s.witness + "::Returned(&returned).is_error()); returned "
	}
	body := function.Field("body")
	return stack.Insert(firstStatement(body), " "+guard+" "+watch+" "+before), stack.Insert(body.End()-1, after)
}

// macro instruments the test functions that are spelled out among a macro's tokens.
func (in *instrumenter) macro(it item) {
	var visit func(tests []item)
	visit = func(tests []item) {
		for _, test := range tests {
			body := test.node()
			at := slices.IndexFunc(test.nodes, func(token *syntax.Node) bool { return token.Kind() == "fn" })
			switch {
			case !opensWith(body, "{"):
			case at < 0 || at+2 >= len(test.nodes):
				visit(testsInMacro(body))
			default:
				in.insert(body.Start()+1, " %s %s {", in.guard(in.isStandard), in.watch(generatedID))
				in.insert(body.End()-1, "}")
			}
		}
	}
	visit(testsInMacro(it.node()))
}

// canaries adds to a crate's root the tests that must fail.
func (in *instrumenter) canaries(t *target, end int) {
	in.insert(end, "\n#[cfg(test)] extern crate %[1]s; #[cfg(test)] #[::%[1]s::test] fn %[2]s() { %[3]s %[1]s::canary() }\n", in.witness, in.canary, in.watch(in.canary))
	if t.hasDoctests() {
		doctest := fmt.Sprintf("```\nextern crate %s as _;\n%s::canary();\n```", t.Name, in.witness)
		in.insert(end, "#[cfg(doctest)] #[doc = %q] mod %s {}\n", doctest, in.canary)
	}
}
