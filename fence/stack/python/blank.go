package python

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

var language = syntax.Language{Function: describeFunction, Scope: classScope, Inert: isInert, Parts: partsOf, Imports: bindImports}

func (p *project) Blank(name string, before, after []byte) stack.Blank {
	// A document with doctests, and Sphinx's settings, are docs.
	if path.Ext(name) != ".py" || path.Base(name) == "conf.py" && stack.HasPart(name, "doc", "docs") {
		return stack.Blank{}
	}
	return language.Blank(parse(before), parse(after))
}

var idleStatement = regexp.MustCompile(`^(pass|\.\.\.|return( +None)?|raise +NotImplementedError\b(?s:.*))$`)

// describeFunction takes a function with its decorators. The docstring stays, as it may hold tests.
func describeFunction(node *syntax.Node) (syntax.Function, bool) {
	definition, _ := undecorated(node)
	if definition.Kind() != "function_definition" {
		return describeLambda(node)
	}
	fn := syntax.Function{Name: definition.Field("name").Text()}
	body := definition.Field("body")
	statements := body.Named()
	if docstringOf(body) != nil {
		statements = statements[1:]
	}
	if len(statements) == 0 || len(statements) == 1 && idleStatement.MatchString(statements[0].Text()) {
		fn.AlreadyBlank = true
		return fn, true
	}
	blank := "return None"
	if yields(body) {
		blank = "return; yield"
	}
	start, end := statements[0].Start(), statements[len(statements)-1].End()
	fn.Edits = []stack.Edit{{Offset: start, Length: end - start, Text: blank}}
	return fn, true
}

// describeLambda takes a lambda for a function when it is given a name. Any other is part of a value.
func describeLambda(node *syntax.Node) (syntax.Function, bool) {
	if node.Kind() != "lambda" || node.Parent().Kind() != "assignment" {
		return syntax.Function{}, false
	}
	body := node.Field("body")
	return syntax.Function{
		Name:         node.Parent().Field("left").Text(),
		Edits:        []stack.Edit{{Offset: body.Start(), Length: body.End() - body.Start(), Text: "None"}},
		AlreadyBlank: body.Kind() == "none",
	}, true
}

func partsOf(node *syntax.Node) ([]*syntax.Node, bool) {
	switch node.Kind() {
	case "parenthesized_expression", "typed_parameter", "default_parameter", "typed_default_parameter":
		return node.Named(), true
	case "tuple", "expression_list", "tuple_pattern", "pattern_list":
		if parts := node.Named(); len(parts) > 1 {
			return parts, true
		}
	case "string":
		// Any other prefix changes what the text means.
		if parts := node.Named(); len(parts) > 1 && strings.Trim(parts[0].Text(), `'"fFuU`) == "" {
			return parts[1 : len(parts)-1], true
		}
	}
	return nil, false
}

func yields(body *syntax.Node) (found bool) {
	body.Walk(func(node *syntax.Node) bool {
		found = found || node.Kind() == "yield"
		return !found && node.Kind() != "function_definition" && node.Kind() != "lambda"
	})
	return found
}

func classScope(node *syntax.Node) (string, *syntax.Node) {
	if node.Kind() != "class_definition" {
		return "", nil
	}
	return node.Field("name").Text(), node.Field("body")
}

// docstringOf returns the statement that documents a module or a body, or nil.
func docstringOf(body *syntax.Node) *syntax.Node {
	for _, child := range body.Children() {
		if child.Kind() != "comment" {
			if isBareString(child) {
				return child
			}
			break
		}
	}
	return nil
}

func isBareString(statement *syntax.Node) bool {
	parts := statement.Children()
	if statement.Kind() != "expression_statement" || len(parts) != 1 || parts[0].Kind() != "string" && parts[0].Kind() != "concatenated_string" {
		return false
	}
	computed := false
	statement.Walk(func(node *syntax.Node) bool {
		computed = computed || node.Kind() == "interpolation"
		return !computed
	})
	return !computed
}

var (
	typeOnlyBase  = regexp.MustCompile(`^(\w+\.)?(Protocol|TypedDict)\b`)
	typeOnlyValue = regexp.MustCompile(`^(\w+\.)?((TypeVar|ParamSpec|TypeVarTuple|NewType)\(|(Union|Optional|Callable|Literal)\[)`)
	// These say what a module offers, and do nothing.
	descriptiveNames = []string{"__all__", "__version__", "__version_info__", "__author__", "__email__", "__license__", "__copyright__", "__test__"}
)

func isInert(node *syntax.Node) bool {
	switch node.Kind() {
	case "import_statement", "import_from_statement", "future_import_statement":
		return !inFunction(node)
	case "pass_statement", "type_alias_statement":
		return true
	case "type":
		if node.Parent().Kind() == "assignment" {
			return inFunction(node) // a class's annotations can define its fields
		}
		return !isReadByDecorator(node)
	case "->":
		return true
	case "if_statement":
		return strings.HasSuffix(node.Field("condition").Text(), "TYPE_CHECKING") && node.Field("alternative") == nil && isOnlyForTypes(node)
	case "class_definition", "decorated_definition":
		return isTypeDefinition(node)
	case "expression_statement":
		return isBareString(node) || !inFunction(node) && isInertAssignment(node.Children()[0])
	}
	return false
}

var typeBlindDecorator = regexp.MustCompile(`(^|\.)((cached_)?property|[gs]etter|deleter|(static|class|abstract)method|(lru_)?cache|wraps|(async)?contextmanager|override|overload|final|deprecated)$`)

// isReadByDecorator reports whether a type in a signature may say how a route, a command or the like converts and checks its values.
func isReadByDecorator(annotation *syntax.Node) bool {
	function := annotation.Parent()
	if function.Parent().Kind() == "parameters" {
		function = function.Parent().Parent()
	}
	return function.Kind() == "function_definition" && function.Parent().Kind() == "decorated_definition" &&
		slices.ContainsFunc(decoratorsOf(function.Parent()), func(name string) bool { return !typeBlindDecorator.MatchString(name) })
}

// bindImports knows a module by its last name, which a relative import leaves as it is.
func bindImports(script *syntax.Node, bind func(name, origin string)) {
	last := func(dotted string) string { return dotted[strings.LastIndex(dotted, ".")+1:] }
	script.Walk(func(node *syntax.Node) bool {
		if node.Kind() != "import_statement" && node.Kind() != "import_from_statement" {
			return node.Kind() != "function_definition" && !isInert(node)
		}
		module := node.Field("module_name")
		for _, imported := range node.Named() {
			name, origin := imported.Text(), imported.Text()
			if alias := imported.Field("alias"); alias != nil {
				name, origin = alias.Text(), imported.Field("name").Text()
			}
			if from := last(module.Text()); from != "" {
				origin = from + "." + origin
			}
			if imported != module && name != "*" && !strings.HasPrefix(module.Text(), "typing") {
				bind(name, origin)
			}
		}
		return false
	})
}

// isOnlyForTypes guards against a condition that merely ends in the word, or a name that the script sets itself.
func isOnlyForTypes(statement *syntax.Node) bool {
	kind := statement.Field("condition").Kind()
	return (kind == "identifier" || kind == "attribute") && !hasWorkingFunction(statement)
}

func isTypeDefinition(statement *syntax.Node) bool {
	definition, _ := undecorated(statement)
	isType := slices.ContainsFunc(decoratorsOf(statement), func(name string) bool { return name == "overload" || strings.HasSuffix(name, ".overload") }) ||
		slices.ContainsFunc(definition.Field("superclasses").Named(), func(base *syntax.Node) bool { return typeOnlyBase.MatchString(base.Text()) })
	return isType && !hasWorkingFunction(statement)
}

func hasWorkingFunction(statement *syntax.Node) (found bool) {
	statement.Walk(func(node *syntax.Node) bool {
		fn, isFunction := describeFunction(node)
		found = found || isFunction && !fn.AlreadyBlank
		return !found && !isFunction
	})
	return found
}

func isInertAssignment(node *syntax.Node) bool {
	if node.Kind() != "assignment" && node.Kind() != "augmented_assignment" {
		return false
	}
	return slices.Contains(descriptiveNames, node.Field("left").Text()) || strings.HasSuffix(node.Field("type").Text(), "TypeAlias") ||
		typeOnlyValue.MatchString(node.Field("right").Text())
}

func inFunction(node *syntax.Node) bool {
	for above := node.Parent(); above != nil; above = above.Parent() {
		if above.Kind() == "function_definition" {
			return true
		}
	}
	return false
}
