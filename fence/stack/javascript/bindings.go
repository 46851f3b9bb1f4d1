package javascript

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// bindImports gives the names that a script takes from other modules, or passes on from them.
func bindImports(script *syntax.Node, bind func(name, origin string)) {
	for _, statement := range script.Named() {
		module := moduleName(statement.Field("source"))
		statement.Walk(func(node *syntax.Node) bool {
			switch node.Kind() {
			case "identifier":
				if kind := node.Parent().Kind(); kind == "import_clause" || kind == "namespace_import" {
					bind(node.Text(), module)
				}
			case "import_specifier", "export_specifier":
				if member := node.Field("name").Text(); module != "" && !hasKeyword(node, "type") {
					bind(cmp.Or(node.Field("alias").Text(), member), strings.TrimSuffix(module+"."+member, ".default"))
				}
			case "variable_declarator":
				bindRequired(node.Field("name"), required(node.Field("value")), bind)
			case "assignment_expression":
				bindRequired(node.Field("left"), required(node.Field("right")), bind)
			case "pair":
				bindRequired(node.Field("key"), required(node.Field("value")), bind)
			}
			return !isFunction(node) && !hasKeyword(node, "type")
		})
	}
}

func bindRequired(target *syntax.Node, origin string, bind func(name, origin string)) {
	if origin == "" {
		return
	}
	if target.Kind() != "object_pattern" {
		bind(target.Text(), strings.TrimSuffix(origin, ".default"))
		return
	}
	for _, member := range target.Named() {
		bindRequired(cmp.Or(member.Field("value"), member), origin+"."+cmp.Or(member.Field("key"), member).Text(), bind)
	}
}

// required returns `a.b` for `require('./a').b`, and "" for a value that is not required.
func required(value *syntax.Node) string {
	if value.Kind() == "member_expression" {
		if object := required(first(value)); object != "" {
			return object + "." + value.Field("property").Text()
		}
	}
	if value.Field("function").Text() != "require" {
		return ""
	}
	return moduleName(first(value.Field("arguments")))
}

var specifierTrimmings = regexp.MustCompile(`^node:|(/index)?(\.[cm]?[jt]sx?)?$`)

// moduleName is what stays of a specifier however the way to its module is spelled.
func moduleName(specifier *syntax.Node) string {
	text, ok := stringValue(specifier)
	if !ok {
		return ""
	}
	return path.Base(specifierTrimmings.ReplaceAllString(text, ""))
}
