package rust

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// Names are written with their namespace: `name!` is a macro, `name::` a crate or a module, and `name` a value.
var namespaces = map[string][]string{
	"macro_rules!": {"!"}, "as": {"!", "::", ""}, "fn": {""}, "const": {""}, "static": {""},
	"mod": {"::"}, "struct": {"::"}, "enum": {"::"}, "trait": {"::"}, "type": {"::"},
}

var preludeValues = []string{"Some", "None", "Ok", "Err"}

// vocabulary is the names that a package's tests take from around them, where the delivery could give them a new meaning.
type vocabulary struct {
	// used holds what the tests use and do not bind beside that use; true if they share a crate with the product.
	used map[string]bool
	// lent holds the macros that test code defines, or imports from another crate, for the tests in a library or a program.
	lent map[string]bool
	// wholesale holds the crates whose macros are all brought in.
	wholesale map[string]bool
	// bound holds what the frozen product binds itself.
	bound map[string]bool
}

func newVocabulary() vocabulary {
	return vocabulary{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
}

// learn reads a script of the frozen tree.
func (v vocabulary) learn(s *script, at place) {
	for _, it := range itemsOf(s.root) {
		if it.node().Kind() == "extern_crate_declaration" && inTests.has(it.attributes, named("macro_use")) != no {
			v.wholesale[it.name()] = true
		}
	}
	if at.isTest {
		v.learnTests(s.root, at)
		return
	}
	v.learnScope(s.top, at)
	for _, name := range bindingsOf(s.root, inProduct) {
		v.bound[name] = true
	}
}

func (v vocabulary) learnScope(s *scope, at place) {
	for i := range s.tests {
		v.learnTests(s.members[i].node(), at)
	}
	for _, below := range s.below {
		v.learnScope(below, at)
	}
}

// learnTests reads a stretch of test code, inside which the delivery can put nothing.
func (v vocabulary) learnTests(code *syntax.Node, at place) {
	own, used := map[string]bool{}, map[string]bool{}
	code.Walk(func(node *syntax.Node) bool {
		switch node.Kind() {
		case "macro_definition":
			own[node.Field("name").Text()+"!"] = true
		case "use_declaration":
			if words := wordsOf(node.Field("argument").Text()); len(words) > 0 && at.crate.dependsOn(words[0]) {
				v.wholesale[words[0]] = v.wholesale[words[0]] || holdsKind(node, "use_wildcard")
				for _, name := range words[1:] {
					own[name+"!"] = true
				}
			}
		}
		children := node.Children()
		for i := 1; i < len(children); i++ {
			isFirst := children[i-1].Kind() == "identifier" && (i == 1 || children[i-2].Kind() != "::")
			if mark := children[i].Kind(); isFirst && (mark == "!" || mark == "::") {
				used[children[i-1].Text()+mark] = true
			}
		}
		return true
	})
	sharesCrate := at.target.kind != "test"
	for name := range used {
		if !own[name] {
			v.used[name] = v.used[name] || sharesCrate
		}
	}
	if sharesCrate {
		maps.Copy(v.lent, own)
	}
}

// bindingsOf returns the names that a script's items take, also among a macro's tokens.
func bindingsOf(root *syntax.Node, c configuration) []string {
	var names []string
	absent := map[*syntax.Node]bool{}
	root.Walk(func(node *syntax.Node) bool {
		if kind := node.Kind(); absent[node] || kind == "impl_item" || kind == "block" {
			return false // nothing in these is seen from a test
		} else if kind == "source_file" || kind == "declaration_list" {
			for _, it := range itemsOf(node) {
				absent[it.node()] = c.compiles(it.attributes) == no
			}
		}
		children := node.Children()
		for i := 1; i < len(children); i++ {
			for _, namespace := range namespaces[children[i-1].Kind()] {
				names = append(names, strings.TrimPrefix(children[i].Text(), "r#")+namespace)
			}
		}
		return true
	})
	return names
}

// shadows words each name in a delivered script that takes the place of one that the tests rely on.
func (p *project) shadows(name string, s *script) []string {
	c := p.crateOf(name)
	var found []string
	for _, bound := range bindingsOf(s.root, onHost(c.features, false)) {
		if !c.vocabulary.bound[bound] && !slices.Contains(found, bound) && p.isRelied(c, bound) {
			found = append(found, bound)
		}
	}
	for i, bound := range found {
		found[i] = fmt.Sprintf("%s defines `%s`, which the tests take from elsewhere. Give it another name.", name, strings.TrimSuffix(bound, "::"))
	}
	return found
}

func (p *project) isRelied(c *crate, name string) bool {
	v := c.vocabulary
	inSameCrate, isUsed := v.used[name]
	if module, is := strings.CutSuffix(name, "::"); is {
		return inSameCrate && (module == "std" || c.dependsOn(module) && !namesCrate(c.Dependencies, module))
	}
	if macro, is := strings.CutSuffix(name, "!"); is {
		// Where the package has a macro of that name somewhere, the witness cannot bind it.
		isUnguarded := c.ownMacros[macro] && slices.Contains(guardedMacros, macro)
		return inSameCrate && (v.lent[name] || isUnguarded) || isUsed && p.exportsMacro(v.wholesale, macro)
	}
	return slices.Contains(preludeValues, name)
}

// exportsMacro reports whether one of the installed crates for which among is true exports a macro.
func (p *project) exportsMacro(among map[string]bool, macro string) (found bool) {
	root, err := os.OpenRoot(p.vendored)
	if err != nil {
		return false
	}
	defer func() { _ = root.Close() }()
	export := regexp.MustCompile(`#\[(macro_export|proc_macro\b)[^{]*?(macro_rules!|pub fn)\s*` + regexp.QuoteMeta(macro) + `\b`)
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path.Dir(name) == "." && name != "." && !among[crateName(versionSuffix.ReplaceAllString(name, ""))] {
			return fs.SkipDir
		}
		found = found || isRust(name) && export.Match(stack.ReadRegular(p.vendored, name))
		return nil
	})
	return found
}

var versionSuffix = regexp.MustCompile(`-\d+\.\d+\.\d+.*`)

// refusal words what in a delivery would make passing tests meaningless, or returns "".
func (p *project) refusal(tree stack.Tree) string {
	var reasons []string
	for _, name := range tree.Changed {
		if p.isBlanked(name) && p.crateOf(name) != nil {
			s := readScript(name, stack.ReadRegular(tree.Dir, name))
			reasons = slices.Concat(reasons, p.shadows(name, s), p.newBlindEqualities(name, s))
		}
	}
	return strings.Join(reasons, "\n")
}
