package rust

import (
	"maps"
	"path"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// script is a source file, or Markdown that one includes, sorted into tests and the rest.
type script struct {
	text []byte
	root *syntax.Node // nil for Markdown
	top  *scope
	docs []*documentation
}

// scope is a file, module, impl, trait or macro, which may hold tests.
type scope struct {
	item           // unset for a file
	members []item // in a macro, only its tests
	tests   map[int]bool
	below   map[int]*scope
}

// recentScripts holds scripts by their text, as one verdict reads each changed one about
// ten times. They are never written to. A script takes some fifty times its size in memory.
var recentScripts, _ = lru.New[string, *script](16) // the size is valid

const maxRecentScript = 128 << 10

func readScript(name string, text []byte) *script {
	if path.Ext(name) != ".rs" {
		doc := markdownFile(text)
		return &script{text: text, top: &scope{}, docs: []*documentation{&doc}}
	}
	s, known := recentScripts.Get(string(text))
	if !known {
		text = slices.Clone(text)
		root := parse(text)
		s = &script{text, root, newScope(item{}, root), documentationOf(root)}
	}
	if !known && len(text) <= maxRecentScript {
		recentScripts.Add(string(text), s)
	}
	return s
}

func newScope(owner item, container *syntax.Node) *scope {
	s := &scope{item: owner, members: itemsOf(container), tests: map[int]bool{}, below: map[int]*scope{}}
	all := onlyForTests(innerAttributes(container))
	for i, member := range s.members {
		var inMacro []item
		if member.macro() != "" {
			inMacro = testsInMacro(member.node())
		}
		switch {
		case all || member.isTest() || member.isAllTests(inMacro):
			s.tests[i] = true
		case member.members() != nil:
			s.below[i] = newScope(member, member.members())
		case len(inMacro) > 0:
			s.below[i] = &scope{item: member, members: inMacro, tests: map[int]bool{}}
			for k := range inMacro {
				s.below[i].tests[k] = true
			}
		}
	}
	return s
}

// label names a scope among those beside it. Impls of one type share a label.
func (s *scope) label() string {
	if name := s.macro(); name != "" {
		return name + "!"
	}
	return s.node().Kind() + " " + labelOf(s.node())
}

// testCode returns a text for each test item, in an order that moving them does not change.
func (s *scope) testCode() []string {
	var code []string
	for i := range s.tests {
		code = append(code, s.members[i].code())
	}
	for _, below := range s.below {
		for _, inner := range below.testCode() {
			code = append(code, below.label()+"/"+inner)
		}
	}
	slices.Sort(code)
	return code
}

func (s *script) doctestCounts() map[string]int {
	counts := map[string]int{}
	for _, test := range doctestsOf(s.docs) {
		counts[test.digest()]++
	}
	return counts
}

func (p *project) TestPart(name string, text []byte) string {
	s := readScript(name, text)
	parts, counts := s.top.testCode(), s.doctestCounts()
	for _, digest := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, strings.Repeat(digest, counts[digest]))
	}
	return strings.Join(parts, "\n")
}

// KeepsTestsOf lets a writer document its work with doctests of its own. They
// must pass, but they are no part of the suite, and so notice no blank.
func (p *project) KeepsTestsOf(name string, text, other []byte) bool {
	now, before := readScript(name, text), readScript(name, other)
	kept := now.doctestCounts()
	for digest, count := range before.doctestCounts() {
		if kept[digest] < count {
			return false
		}
	}
	return slices.Equal(now.top.testCode(), before.top.testCode())
}
