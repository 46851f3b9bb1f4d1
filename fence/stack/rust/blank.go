package rust

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// These mark an emptied function, so that a build can tell a blank that the
// compiler ran, and missed, from one that it could not read.
const (
	blankMark      = "/* emptied by Fencepost */"
	constBlankMark = "/* emptied by Fencepost: const */"
)

// always is the condition on which an emptied function returns at once.
const always = "if true"

// zeroValue is an expression of the type RETURNED. Method lookup takes the first
// trait that fits, so it is the default value if there is one, else Ok of one, else a panic.
const zeroValue = `{ struct _Z<T>([T; 0]); ` +
	`trait _Default<T> { fn _zero(self) -> T; } ` +
	`impl<T: CORE::default::Default> _Default<T> for &&&_Z<T> { fn _zero(self) -> T { T::default() } } ` +
	`trait _Ok<T> { fn _zero(self) -> T; } ` +
	`impl<T: CORE::default::Default, E> _Ok<CORE::result::Result<T, E>> for &&_Z<CORE::result::Result<T, E>> ` +
	`{ fn _zero(self) -> CORE::result::Result<T, E> { CORE::result::Result::Ok(T::default()) } } ` +
	`trait _None<T> { fn _zero(self) -> T; } ` +
	`impl<T> _None<T> for &_Z<T> { fn _zero(self) -> T { NO_VALUE } } ` +
	`(&&&_Z::<RETURNED>([]))._zero() }`

const noValue = `CORE::panic!("this function was emptied, and its type has no zero value")`

func (p *project) Blank(name string, before, after []byte) stack.Blank {
	c := p.crateOf(name)
	if !p.isBlanked(name) {
		return stack.Blank{}
	}
	b := blanker{core: "::core", tests: map[*syntax.Node]bool{}}
	if c != nil && c.isEdition2015() {
		b.core = "core"
	}
	old, now := readScript(name, before), readScript(name, after)
	b.setAside(old.top)
	b.setAside(now.top)
	blank := syntax.Language{Function: b.function, Scope: scopeOf, Inert: b.isInert}.Blank(old.root, now.root)
	blank.PutBack = blank.PutBack || termsChanged(old, now)
	return blank
}

func (p *project) isBlanked(name string) bool {
	f := p.files[name]
	return isRust(name) && (!p.isSample(name) || f != nil && f.product)
}

// isSample reports whether a script is an example or a benchmark, which no test runs.
func (p *project) isSample(name string) bool {
	c := p.crateOf(name)
	if f := p.files[name]; f != nil || c == nil {
		return f != nil && f.sample
	}
	folder, _, _ := strings.Cut(strings.TrimPrefix(name, c.dir+"/"), "/")
	return folder == "examples" || folder == "benches"
}

type blanker struct {
	core  string // the path of the crate `core`
	tests map[*syntax.Node]bool
}

func (b blanker) setAside(s *scope) {
	for i := range s.tests {
		for _, node := range s.members[i].nodes {
			b.tests[node] = true
		}
	}
	for _, below := range s.below {
		b.setAside(below)
	}
}

func scopeOf(node *syntax.Node) (string, *syntax.Node) {
	if body := node.Field("body"); body.Kind() == "declaration_list" {
		return labelOf(node), body
	}
	return "", nil
}

// inertAttributes make no code of their own. What `cfg` and `derive` do to an old item is for termsChanged.
var inertAttributes = strings.Fields(`allow cfg cfg_attr cold deny deprecated derive doc expect forbid inline macro_use must_use non_exhaustive rustfmt::skip warn`)

// isInertAttribute looks under a `cfg_attr` too, unless that holds only where no test is run.
func isInertAttribute(node *syntax.Node) bool {
	inert := true
	configuration{"docsrs": no}.each([]meta{attributeOf(node)}, func(attribute meta, _ truth) {
		inert = inert && slices.Contains(inertAttributes, attribute.name)
	})
	return inert
}

func (b blanker) isInert(node *syntax.Node) bool {
	switch node.Kind() {
	case "use_declaration", "extern_crate_declaration", "type_item", "function_signature_item", "associated_type", "empty_statement":
		return true
	case "attribute_item", "inner_attribute_item":
		// On a statement, a condition is part of what its function does.
		isItem := node.Parent().Kind() == "source_file" || strings.HasSuffix(node.Parent().Kind(), "_list")
		return b.tests[node] || isItem && isInertAttribute(node)
	case "mod_item":
		return b.tests[node] || !slices.ContainsFunc(node.Field("body").Named(), func(member *syntax.Node) bool { return !b.isInert(member) })
	case "struct_item", "enum_item", "union_item":
		// What a derive macro is told of a type becomes code, and a discriminant is a value.
		inert := true
		node.Walk(func(part *syntax.Node) bool {
			inert = inert && (part.Kind() != "attribute_item" || b.isInert(part)) && (part.Kind() != "enum_variant" || part.Field("value") == nil)
			return inert
		})
		return inert || b.tests[node]
	}
	return b.tests[node]
}

var alreadyZero = regexp.MustCompile(`^\{ ?(|0(\.0)?|false|None|""|\(\)|self|Ok\(\(\)\)|vec!\[\]|(Default|Self)::default\(\)|(String|Vec)::new\(\)) ?\}$`)

// function empties by returning early. What follows still compiles, so an
// `impl Trait` keeps its type, and nothing becomes unused.
func (b blanker) function(node *syntax.Node) (syntax.Function, bool) {
	body := node.Field("body")
	if node.Kind() != "function_item" || strings.HasPrefix(onOneLine(body), "{ naked_asm!") {
		return syntax.Function{}, false
	}
	mark := blankMark
	if hasModifier(node, "const") {
		mark = constBlankMark
	}
	statement := strings.NewReplacer("CORE::", b.core+"::").Replace(earlyReturn(node))
	statement = strings.Replace(statement, "RETURNED", onOneLine(node.Field("return_type")), 1)
	return syntax.Function{
		Name:         node.Field("name").Text(),
		Edits:        []stack.Edit{stack.Insert(firstStatement(body), " "+mark+" "+always+" { "+statement+"; }")},
		AlreadyBlank: alreadyZero.MatchString(onOneLine(body)),
	}, true
}

func earlyReturn(function *syntax.Node) string {
	returned := function.Field("return_type")
	switch kind := onOneLine(returned); {
	case returned == nil || kind == "()":
		return "return"
	case holdsKind(returned, "abstract_type", "macro_invocation") || kind == "!":
		return noValue
	case kind == "Self" && receiverOf(function) == "self", kind == "&mut Self" && receiverOf(function) == "&mut self":
		return "return self"
	case hasModifier(function, "const"):
		return constantZero(kind)
	case function.Field("name").Text() == "default":
		return noValue
	}
	return "return " + strings.Replace(zeroValue, "NO_VALUE", noValue, 1)
}

func receiverOf(function *syntax.Node) string {
	if parameters := function.Field("parameters").Named(); len(parameters) > 0 {
		return strings.TrimPrefix(onOneLine(parameters[0]), "mut ")
	}
	return ""
}

var constantZeros = []struct {
	kind *regexp.Regexp
	zero string
}{
	{regexp.MustCompile(`^[iu](8|16|32|64|128|size)$`), "0"},
	{regexp.MustCompile(`^f(32|64)$`), "0.0"},
	{regexp.MustCompile(`^bool$`), "false"},
	{regexp.MustCompile(`^char$`), `'\0'`},
	{regexp.MustCompile(`^&('\w+ )?str$`), `""`},
	{regexp.MustCompile(`^Option<.*>$`), "CORE::option::Option::None"},
}

// constantZero goes by how a type is spelled, as a `const fn` cannot call a trait's method.
func constantZero(kind string) string {
	for _, known := range constantZeros {
		if known.kind.MatchString(kind) {
			return "return " + known.zero
		}
	}
	return noValue
}
