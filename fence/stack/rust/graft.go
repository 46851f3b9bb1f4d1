package rust

import (
	"maps"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
)

func (p *project) WithTestsOf(name string, text, other []byte) []byte {
	from := readScript(name, other)
	into := readScript(name, text)
	g := graft{into: text, from: other}
	g.scopes([]*scope{into.top}, []*scope{from.top})
	text = readScript(name, stack.Apply(text, g.edits)).replaceDoctests(from)
	return readScript(name, text).addDoctests(from)
}

// graft gathers the edits that give one script the test items of another.
type graft struct {
	into, from []byte
	edits      []stack.Edit
}

// scopes grafts between those that have one label; there are several where a type has several impls.
func (g *graft) scopes(into, from []*scope) {
	old := map[string][]item{}
	for _, s := range into {
		for _, i := range slices.Sorted(maps.Keys(s.tests)) {
			old[s.members[i].key()] = append(old[s.members[i].key()], s.members[i])
		}
	}
	for _, s := range from {
		for _, i := range slices.Sorted(maps.Keys(s.tests)) {
			test, key := s.members[i], s.members[i].key()
			text := string(g.from[test.start():test.end()])
			if len(old[key]) == 0 {
				g.add(into[0], s, i, text)
				continue
			}
			if was := old[key][0]; was.code() != test.code() {
				g.edits = append(g.edits, stack.Edit{Offset: was.start(), Length: was.end() - was.start(), Text: text})
			}
			old[key] = old[key][1:]
		}
	}
	for _, gone := range old {
		for _, test := range gone {
			g.edits = append(g.edits, stack.Edit{Offset: test.start(), Length: test.end() - test.start()})
		}
	}

	intoBelow, fromBelow := byLabel(into), byLabel(from)
	for label, below := range intoBelow {
		g.scopes(below, fromBelow[label])
	}
	for _, label := range slices.Sorted(maps.Keys(fromBelow)) {
		for _, s := range fromBelow[label] {
			if text := g.shell(s); intoBelow[label] == nil && text != "" {
				g.append(into[0], text)
			}
		}
	}
}

func byLabel(scopes []*scope) map[string][]*scope {
	labelled := map[string][]*scope{}
	for _, s := range scopes {
		for _, i := range slices.Sorted(maps.Keys(s.below)) {
			labelled[s.below[i].label()] = append(labelled[s.below[i].label()], s.below[i])
		}
	}
	return labelled
}

// add puts a new test item ahead of the item that follows it in its own
// script, because a macro can be used only below its definition.
func (g *graft) add(into, from *scope, index int, text string) {
	isInner := from.members[index].node().Kind() == "inner_attribute_item"
	for _, follower := range from.members[index+1:] {
		key := follower.key()
		if i := slices.IndexFunc(into.members, func(it item) bool { return it.key() == key }); i >= 0 && !isInner {
			g.insertBefore(into.members[i], text)
			return
		}
	}
	if isInner && len(into.members) > 0 {
		g.insertBefore(into.members[0], text)
		return
	}
	g.append(into, text)
}

func (g *graft) insertBefore(it item, text string) {
	// Of edits at one offset, an insertion must come first.
	at := slices.IndexFunc(g.edits, func(edit stack.Edit) bool { return edit.Offset == it.start() && edit.Length > 0 })
	if at < 0 {
		at = len(g.edits)
	}
	g.edits = slices.Insert(g.edits, at, stack.Insert(it.start(), text+"\n"+indentAt(g.into, it.start())))
}

func (g *graft) append(into *scope, text string) {
	switch {
	case into.nodes == nil && len(g.into) == 0 && len(g.edits) == 0:
		g.edits = append(g.edits, stack.Insert(0, text+"\n"))
	case into.nodes == nil:
		g.edits = append(g.edits, stack.Insert(len(g.into), "\n"+text+"\n"))
	case into.macro() != "":
		g.edits = append(g.edits, stack.Insert(into.members[len(into.members)-1].end(), "\n"+text))
	default:
		indent := indentAt(g.into, into.node().Start())
		g.edits = append(g.edits, stack.Insert(into.end()-1, "\n"+indent+"    "+text+"\n"+indent))
	}
}

// shell returns a scope with nothing in it but its tests, or "" if it has none.
func (g *graft) shell(s *scope) string {
	if len(s.testCode()) == 0 {
		return ""
	}
	if s.macro() != "" {
		return string(g.from[s.start():s.end()]) // its tests mean nothing without the rest
	}
	text := string(g.from[s.node().Start():s.body().Start()]) + "{\n"
	for i, member := range s.members {
		if s.tests[i] {
			text += "    " + string(g.from[member.start():member.end()]) + "\n"
		} else if below := s.below[i]; below != nil {
			text += g.shell(below) + "\n"
		}
	}
	return text + "}"
}
