package rust

import (
	"bytes"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// documentation is the Markdown on one item, which may be none, or in one file.
type documentation struct {
	owner string // the item's path in its script; "" for the script itself
	key   string // as item.key, with those of the items around it
	lines []docLine
	// next is where more can be added, on lines that start with marker.
	next   int
	marker string
	// attributes are those of the item and of the items around it.
	attributes []meta
	// conditions is the source of those that are `cfg`.
	conditions []string
	// unsure is set where only the compiler can tell what rustdoc is given.
	unsure bool
	// conditional is set when some of it lies under a `cfg_attr`.
	conditional bool
	// includes are the files named by `#[doc = include_str!(...)]`.
	includes []string
}

type docLine struct {
	text       string
	offset     int // of text in the script; -1 where escapes make the two differ
	start, end int // what to cut from the script to remove the line
	// marker is how the line starts if it is a comment by itself.
	marker string
}

func markdownFile(text []byte) documentation {
	d := documentation{next: len(text)}
	d.addLines(string(text), 0)
	return d
}

func (d *documentation) addLines(text string, offset int) {
	for line := range strings.Lines(text) {
		d.lines = append(d.lines, docLine{text: strings.TrimRight(line, "\r\n"), offset: offset, start: offset, end: offset + len(line)})
		offset += len(line)
	}
}

// documentationOf returns that of a script and of everything in it, tests aside.
func documentationOf(root *syntax.Node) []*documentation {
	top := &documentation{marker: "//!", attributes: innerAttributes(root)}
	if onlyForTests(top.attributes) {
		return nil
	}
	return append([]*documentation{top}, top.within(root)...)
}

// within adds a container's inner documentation to d, and returns that of its members.
func (d *documentation) within(container *syntax.Node) []*documentation {
	var found []*documentation
	if kind := container.Kind(); kind == "token_tree" || kind == "token_repetition" {
		return d.inMacro(container)
	}
	outer := len(d.lines) > 0
	for _, node := range container.Children() {
		if (node.Kind() == "inner_attribute_item" || node.Field("inner") != nil) && d.add(node) {
			if d.unsure = d.unsure || outer; d.marker == "//!" {
				d.next = node.End()
			}
		}
	}
	for _, it := range itemsOf(container) {
		if it.isTest() {
			continue
		}
		member := d.member(it)
		if len(member.lines)+len(member.includes) > 0 || labelOf(it.node()) != "" && !member.unsure {
			found = append(found, member)
		}
		if body := it.body(); strings.HasSuffix(body.Kind(), "_list") {
			found = append(found, member.within(body)...)
		} else {
			below := *member
			below.unsure = true
			found = append(found, below.within(it.node())...)
		}
	}
	return found
}

func (d *documentation) member(it item) *documentation {
	label := labelOf(it.node())
	member := &documentation{
		owner: strings.Trim(d.owner+"::"+label, ":"), key: d.key + "/" + it.node().Kind() + " " + label,
		next: it.start(), marker: "///", unsure: d.unsure || label == "" || it.node().Kind() == "mod_item" && it.body() == nil,
		attributes: slices.Concat(d.attributes, it.attributes), conditions: slices.Clone(d.conditions),
	}
	for i, node := range it.nodes[:len(it.nodes)-1] {
		if member.add(node) {
			member.next = it.nodes[i+1].Start()
		} else if node.Kind() == "attribute_item" && attributeOf(node).name == "cfg" {
			member.conditions = append(member.conditions, onOneLine(node))
		}
	}
	return member
}

// inMacro returns each run of documentation comments among a macro's tokens.
func (d *documentation) inMacro(tree *syntax.Node) []*documentation {
	var found []*documentation
	var run *documentation
	for _, token := range tree.Children() {
		if token.Field("doc") == nil {
			if run = nil; len(token.Children()) > 0 {
				found = append(found, d.inMacro(token)...)
			}
			continue
		}
		if run == nil {
			run = &documentation{owner: d.owner, key: d.key + "/macro", marker: "///", unsure: true}
			found = append(found, run)
		}
		run.add(token)
		run.next = token.End()
	}
	return found
}

// add takes in a comment or an attribute, and reports whether it is documentation.
func (d *documentation) add(node *syntax.Node) (is bool) {
	switch doc := node.Field("doc"); {
	case node.Kind() == "line_comment":
		marker := node.Text()[:min(3, len(node.Text()))]
		text := strings.TrimRight(node.Text()[len(marker):], "\r\n")
		d.lines = append(d.lines, docLine{text, node.Start() + len(marker), node.Start(), node.End(), marker})
		return true
	case node.Kind() == "block_comment":
		first := len(d.lines)
		d.addLines(doc.Text(), doc.Start())
		withoutStars(d.lines[first:])
		return true
	}
	configuration{}.each([]meta{attributeOf(node)}, func(attribute meta, applies truth) {
		if attribute.name == "doc" && attribute.value != nil {
			d.addAttribute(node, attribute)
			is, d.conditional = true, d.conditional || applies != yes
		}
	})
	return is
}

func (d *documentation) addAttribute(node *syntax.Node, attribute meta) {
	text, isLiteral := attribute.text()
	if at := strings.Index(node.Text(), text); isLiteral && at >= 0 && strings.Contains(text, "\n") {
		d.addLines(text, node.Start()+at)
	} else if isLiteral {
		for line := range strings.SplitSeq(text, "\n") {
			d.lines = append(d.lines, docLine{text: line, offset: -1, start: node.Start(), end: node.End()})
		}
	} else {
		d.unsure = true
		if name := includedFile(node); name != "" {
			d.includes = append(d.includes, name)
		}
	}
}

func includedFile(attribute *syntax.Node) (name string) {
	if strings.Contains(attribute.Text(), "include_str") {
		attribute.Walk(func(node *syntax.Node) bool {
			if text, ok := stringOf(node); ok && strings.HasSuffix(strings.ToLower(text), ".md") {
				name = text
			}
			return true
		})
	}
	return name
}

// withoutStars drops the column of stars that may run down a block comment.
func withoutStars(lines []docLine) {
	starred := func(line docLine) bool { return strings.HasPrefix(strings.TrimSpace(line.text), "*") }
	if len(lines) < 2 || slices.ContainsFunc(lines[1:], func(line docLine) bool { return strings.TrimSpace(line.text) != "" && !starred(line) }) {
		return
	}
	for i := range lines {
		if starred(lines[i]) {
			lines[i].drop(strings.IndexByte(lines[i].text, '*') + 1)
		}
	}
}

func (l *docLine) drop(count int) {
	count = min(count, len(l.text))
	if l.text = l.text[count:]; l.offset >= 0 {
		l.offset += count
	}
}

// unindented returns the lines as rustdoc reads them.
func (d *documentation) unindented() []docLine {
	indent := -1
	for _, line := range d.lines {
		if text := strings.TrimLeft(line.text, " \t"); text != "" && (indent < 0 || len(line.text)-len(text) < indent) {
			indent = len(line.text) - len(text)
		}
	}
	lines := slices.Clone(d.lines)
	for i := range lines {
		lines[i].drop(max(indent, 0))
	}
	return lines
}

// indentAt returns the blanks that the line holding offset starts with.
func indentAt(text []byte, offset int) string {
	line := text[bytes.LastIndexByte(text[:offset], '\n')+1 : offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}
