package java

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// The styles of test, by the names that the extension gives their engines.
const (
	jupiter = "Jupiter"
	vintage = "Vintage"
	testNG  = "Testng"
)

// testAnnotations gives the style of each annotation that makes a method a test.
var testAnnotations = map[string]string{
	"org.junit.jupiter.api.Test":                 jupiter,
	"org.junit.jupiter.api.RepeatedTest":         jupiter,
	"org.junit.jupiter.api.TestFactory":          jupiter,
	"org.junit.jupiter.params.ParameterizedTest": jupiter,
	"org.junit.Test":                             vintage,
	"org.testng.annotations.Test":                testNG,
}

// testFile is what the fence needs of a source file among the tests. Its exported fields are kept between jobs.
type testFile struct {
	Name, Pkg string
	Imports   []string
	Classes   []*testClass    // each after the one that it lies in
	Mentions  map[string]bool // the names that could be classes
	// Support is the digest of all that is neither a test nor an import.
	Support string
	// Aborts is set when any of it can skip a test, and SupportAborts when that part can.
	Aborts, SupportAborts bool
	Literals              []string
	// OwnAssertions are the calls with an assertion's name that it does not aim at a test library.
	OwnAssertions []string

	module *module
}

type testClass struct {
	Name   string // as the JVM has it
	Supers []string
	// IsAbstract is also set for an inner class that is not @Nested, which never runs.
	IsAbstract bool
	// Outer names the class that an inner one lies in.
	Outer string
	// OwnRules is set when a runner or a suite() method decides what its tests are.
	OwnRules bool
	Methods  []testMethod

	file  *testFile
	outer *testClass
}

// testMethod is any method; only a test has a style.
type testMethod struct {
	Name, Style, Digest string
	// ByName is set when it is a test in a subclass of JUnit 3's TestCase.
	ByName bool
	Aborts bool
}

// readTestFiles parses those of the files that no earlier job has.
func readTestFiles(ctx context.Context, source *stack.Source, kind string, names []string) ([]*testFile, error) {
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = source.Digest(name)
	}
	return stack.Recall(source, kind, keys, func(missing []int, files []*testFile) error {
		var unread []string
		for _, i := range missing {
			unread = append(unread, names[i])
		}
		texts, err := source.Read(ctx, unread...)
		for _, i := range missing {
			files[i] = readTestFile(names[i], texts[names[i]])
		}
		return err
	})
}

func readTestFile(name string, text []byte) *testFile {
	root := parse(text)
	f := &testFile{Name: name, Mentions: map[string]bool{}}
	for _, node := range root.Named() {
		switch parts := node.Named(); node.Kind() {
		case "package_declaration":
			f.Pkg = withoutSpaces(parts[len(parts)-1].Text()) + "."
		case "import_declaration":
			var words []string
			for _, part := range parts {
				words = append(words, withoutSpaces(part.Text()))
			}
			f.Imports = append(f.Imports, strings.Join(words, "."))
		}
	}
	tests := map[*syntax.Node]bool{}
	f.readClasses(root, f.Pkg, nil, tests)
	isNoSupport := func(node *syntax.Node) bool { return tests[node] || node.Kind() == "import_declaration" }
	f.Support, f.Aborts, f.SupportAborts = stack.Digest(root.Code(isNoSupport)), canAbort(root, nil), canAbort(root, isNoSupport)
	root.Walk(f.readUse)
	return f
}

// resolves reports whether the file means a class or a static member by its simple name.
func (f *testFile) resolves(qualified string) bool {
	simple := lastName(qualified)
	if i := slices.IndexFunc(f.Imports, func(imported string) bool { return lastName(imported) == simple }); i >= 0 {
		return f.Imports[i] == qualified
	}
	return slices.Contains(f.Imports, strings.TrimSuffix(qualified, simple)+"*")
}

func (f *testFile) readClasses(members *syntax.Node, prefix string, outer *testClass, tests map[*syntax.Node]bool) {
	for _, node := range members.Named() {
		if node.Kind() != "class_declaration" && node.Kind() != "interface_declaration" {
			continue
		}
		c := &testClass{Name: prefix + node.Field("name").Text(), IsAbstract: hasModifier(node, "abstract") || hasModifier(node, "private")}
		switch {
		case node.Kind() == "interface_declaration":
			c.IsAbstract = true
		case outer != nil && !hasModifier(node, "static"):
			c.Outer = outer.Name
			c.IsAbstract = c.IsAbstract || outer.IsAbstract || annotation(node, "Nested") == nil
		}
		for _, clause := range []*syntax.Node{node.Field("superclass"), node.Field("interfaces"), childOfKind(node, "extends_interfaces")} {
			clause.Walk(func(part *syntax.Node) bool {
				named := part.Kind() == "type_identifier" || part.Kind() == "scoped_type_identifier"
				if named {
					c.Supers = append(c.Supers, withoutSpaces(part.Text()))
				}
				return !named && part.Kind() != "type_arguments"
			})
		}
		runner := annotation(node, "RunWith")
		c.OwnRules = runner != nil && !plainRunner.MatchString(runner.Text())
		for _, member := range node.Field("body").Named() {
			if member.Kind() == "method_declaration" {
				method := f.readMethod(member)
				c.Methods, tests[member] = append(c.Methods, method), method.Style != "" || method.ByName
				c.OwnRules = c.OwnRules || method.Name == "suite" && hasModifier(member, "static")
			}
		}
		f.Classes = append(f.Classes, c)
		f.readClasses(node.Field("body"), c.Name+"$", c, tests)
	}
}

// plainRunner matches the JUnit 4 runners that run each @Test method under its own name.
var plainRunner = regexp.MustCompile(`\b(JUnit4|BlockJUnit4ClassRunner|Parameterized|MockitoJUnitRunner|SpringRunner|SpringJUnit4ClassRunner)\b`)

func annotation(declaration *syntax.Node, simpleName string) *syntax.Node {
	for _, node := range childOfKind(declaration, "modifiers").Named() {
		if lastName(node.Field("name").Text()) == simpleName {
			return node
		}
	}
	return nil
}

func (f *testFile) readMethod(node *syntax.Node) testMethod {
	method := testMethod{Name: node.Field("name").Text(), Digest: stack.Digest(node.Code(nil)), Aborts: canAbort(node, nil)}
	if hasModifier(node, "static") || hasModifier(node, "private") || node.Field("body") == nil {
		return method
	}
	isVoid := node.Field("type").Kind() == "void_type"
	method.ByName = strings.HasPrefix(method.Name, "test") && isVoid && hasModifier(node, "public") && len(node.Field("parameters").Named()) == 0
	for qualified, style := range testAnnotations {
		written := annotation(node, lastName(qualified)).Field("name").Text()
		runs := isVoid != (lastName(qualified) == "TestFactory") && (style == jupiter || hasModifier(node, "public"))
		if runs && (written == qualified || written == lastName(qualified) && f.resolves(qualified)) {
			method.Style = style
		}
	}
	return method
}

var aborting = regexp.MustCompile(`^(assum(e|ing)([A-Z].*)?|Assumptions?|abort|TestAbortedException|AssumptionViolatedException|SkipException)$`)

// canAbort reports whether code can skip a test, leaving out the nodes for which omit, if set, is true.
func canAbort(code *syntax.Node, omit func(*syntax.Node) bool) (found bool) {
	code.Walk(func(node *syntax.Node) bool {
		found = found || strings.HasSuffix(node.Kind(), "identifier") && aborting.MatchString(node.Text())
		return !found && (omit == nil || !omit(node))
	})
	return found
}

// isHook reports whether a file may be an extension or a listener, which acts on tests that do not name it.
func (f *testFile) isHook() bool {
	return !f.holdsTests() && slices.ContainsFunc(f.Classes, func(c *testClass) bool { return len(c.Supers) > 0 && !c.IsAbstract })
}

func (f *testFile) readUse(node *syntax.Node) bool {
	switch node.Kind() {
	case "string_literal":
		f.Literals = append(f.Literals, strings.Trim(node.Text(), `"`))
	case "identifier", "type_identifier":
		name := node.Text()
		if name != "" && name[:1] != strings.ToLower(name[:1]) {
			f.Mentions[name] = true
		}
	case "method_invocation":
		f.readCall(node.Field("object").Text(), node.Field("name").Text())
	case "method_reference":
		parts := node.Children()
		f.readCall(parts[0].Text(), parts[len(parts)-1].Text())
	}
	return true
}

func (f *testFile) readCall(receiver, method string) {
	if slices.Contains(assertions, method) && !f.aimsAtLibrary(receiver, method) {
		f.OwnAssertions = append(f.OwnAssertions, method)
	}
}

// aimsAtLibrary reports whether the file's imports offer a test library's meaning for a call.
func (f *testFile) aimsAtLibrary(receiver, method string) bool {
	name := method
	if receiver != "" {
		if name = receiver; !slices.Contains(assertionClasses, receiver) {
			return isTestLibrary(receiver)
		}
	}
	named := slices.DeleteFunc(slices.Clone(f.Imports), func(imported string) bool { return lastName(imported) != name })
	if len(named) > 0 {
		return !slices.ContainsFunc(named, func(imported string) bool { return !isTestLibrary(imported) })
	}
	return slices.ContainsFunc(f.Imports, func(imported string) bool {
		return lastName(imported) == "*" && isTestLibrary(imported) && (libraryOf(imported) == "org.mockito") == strings.HasPrefix(method, "verify")
	})
}

// testLike matches the names of the classes that Surefire runs unless told otherwise.
var testLike = regexp.MustCompile(`(^|/)(Test[^/]*|[^/]*(Test|Tests|TestCase))\.(java|kt|groovy|scala)$`)

func (f *testFile) holdsTests() bool {
	return slices.ContainsFunc(f.Classes, func(c *testClass) bool {
		return c.OwnRules || len(c.Supers) > 0 && testLike.MatchString(f.Name) ||
			slices.ContainsFunc(c.Methods, func(m testMethod) bool { return m.Style != "" })
	})
}

func sortedKeys[V any](set map[string]V) []string { return slices.Sorted(maps.Keys(set)) }
