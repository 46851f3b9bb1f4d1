package rust

import (
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// terms holds, for each item and imported name of a script, what bears on behaviour though it is
// no code: when it is compiled, what is derived for it, and where a name comes from.
type terms map[string][]string

// termsChanged reports whether something that a script had already has come to work otherwise.
// A new item or a new import by itself does not, and nor does a deletion.
func termsChanged(old, now *script) bool {
	before, after := terms{}, terms{}
	before.read("", old.root)
	after.read("", now.root)
	for key, list := range after {
		if before[key] != nil && lacksAny(before[key], list) && (!strings.HasSuffix(key, "*") || lacksAny(list, before[key])) {
			return true
		}
	}
	// An import wins over a glob and over the prelude, so it can take a name that is in use.
	used := namesInUse(old.root)
	for key := range after {
		if _, name, isImport := strings.Cut(key, importKey); isImport && before[key] == nil && used[name] {
			return true
		}
	}
	return false
}

func lacksAny(list, wanted []string) bool {
	return slices.ContainsFunc(wanted, func(term string) bool { return !slices.Contains(list, term) })
}

const importKey = "/use "

func (t terms) read(scope string, container *syntax.Node) {
	t[scope+"/"] = append(t[scope+"/"], conditionsOf(container.Children(), "inner_attribute_item"))
	for _, it := range itemsOf(container) {
		node, conditions := it.node(), conditionsOf(it.nodes, "attribute_item")
		if it.isTest() {
			continue
		}
		if node.Kind() == "use_declaration" {
			eachImport(node.Field("argument"), "", func(name, origin string) {
				t[scope+importKey+name] = append(t[scope+importKey+name], conditions+origin)
			})
			continue
		}
		key := scope + "/" + it.key() + " " + onOneLine(node.Field("trait"))
		t[key] = append(t[key], conditions)
		inProduct.each(it.attributes, func(attribute meta, applies truth) {
			if attribute.name != "derive" {
				return
			}
			for _, derived := range attribute.args {
				// What is always derived is also derived under any condition.
				if t[key] = append(t[key], derived.name+"?"); applies == yes {
					t[key] = append(t[key], derived.name)
				}
			}
		})
		if strings.HasSuffix(it.body().Kind(), "_list") {
			t.read(key, it.body())
		}
	}
}

// conditionsOf returns the source of the `cfg` attributes of one kind among nodes.
func conditionsOf(nodes []*syntax.Node, kind string) (conditions string) {
	for _, node := range nodes {
		if node.Kind() == kind && (configuration{}).has([]meta{attributeOf(node)}, named("cfg")) != no {
			conditions += withoutLayout(node)
		}
	}
	return conditions
}

func withoutLayout(node *syntax.Node) string {
	return strings.ReplaceAll(strings.ReplaceAll(onOneLine(node), " ", ""), ",)", ")")
}

// eachImport visits each name that the argument of a `use` binds, or "*", with its whole path.
func eachImport(tree *syntax.Node, prefix string, visit func(name, origin string)) {
	switch tree.Kind() {
	case "scoped_use_list":
		eachImport(tree.Field("list"), prefix+withoutLayout(tree.Field("path"))+"::", visit)
	case "use_list":
		for _, branch := range tree.Named() {
			eachImport(branch, prefix, visit)
		}
	case "use_as_clause":
		origin, alias := prefix+withoutLayout(tree.Field("path")), tree.Field("alias").Text()
		if alias == "_" {
			alias = "*" // it brings in methods, as a glob does names
		}
		visit(alias, origin)
	default:
		origin := strings.TrimSuffix(prefix+withoutLayout(tree), "::self")
		visit(origin[strings.LastIndexByte(origin, ':')+1:], origin)
	}
}

// namesInUse returns the identifiers with which a script's paths begin, imports and tests aside.
func namesInUse(root *syntax.Node) map[string]bool {
	names, absent := map[string]bool{}, map[*syntax.Node]bool{}
	root.Walk(func(node *syntax.Node) bool {
		switch kind, parent := node.Kind(), node.Parent(); {
		case absent[node] || kind == "use_declaration":
			return false
		case kind == "source_file" || kind == "declaration_list":
			for _, it := range itemsOf(node) {
				absent[it.node()] = it.isTest()
			}
		case kind == "identifier" || kind == "type_identifier":
			if parent.Field("name") != node || parent.Kind() == "struct_expression" {
				names[node.Text()] = true
			}
		}
		return true
	})
	return names
}
