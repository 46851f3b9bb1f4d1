// Package syntax reads source through tree-sitter, for the stacks whose
// languages Go cannot parse itself.
package syntax

import (
	"strings"
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
)

// Node is a node of a parsed file, in plain Go memory. Every method is safe on
// a nil Node, so that a path through optional fields needs one check.
type Node struct {
	kind, field string
	named       bool
	unread      bool // the grammar skipped it, or made it up to go on
	start, end  int
	line, last  int
	parent      *Node
	children    []*Node
	source      []byte
}

// Parse always returns a tree. What a grammar cannot read, which may only be
// newer than it, becomes nodes of the kind ERROR; the package step says whether
// a script really compiles.
func Parse(grammar unsafe.Pointer, source []byte) *Node {
	parser := sitter.NewParser()
	defer parser.Close()
	if err := parser.SetLanguage(sitter.NewLanguage(grammar)); err != nil {
		panic(err) // the grammar and the library were built together
	}
	tree := parser.Parse(source, nil)
	defer tree.Close()
	cursor := tree.Walk()
	defer cursor.Close()

	top := &Node{}
	for parent := top; ; {
		at := cursor.Node()
		node := &Node{
			kind: at.Kind(), field: cursor.FieldName(), named: at.IsNamed(), unread: at.IsError() || at.IsMissing(), parent: parent, source: source,
			start: int(at.StartByte()), end: int(at.EndByte()),
			line: int(at.StartPosition().Row) + 1, last: int(at.EndPosition().Row) + 1,
		}
		parent.children = append(parent.children, node)
		if cursor.GotoFirstChild() {
			parent = node
			continue
		}
		for !cursor.GotoNextSibling() {
			if !cursor.GotoParent() {
				top.children[0].parent = nil
				return top.children[0]
			}
			parent = parent.parent
		}
	}
}

var nothing Node

func (n *Node) orNothing() *Node {
	if n == nil {
		return &nothing
	}
	return n
}

// Kind is the grammar's name for the node; for a keyword or a mark, its text.
func (n *Node) Kind() string { return n.orNothing().kind }

// Start is the offset of the node's first byte.
func (n *Node) Start() int { return n.orNothing().start }

// End is the offset just past the node.
func (n *Node) End() int { return n.orNothing().end }

// Text is the node's source.
func (n *Node) Text() string { return string(n.orNothing().source[n.Start():n.End()]) }

// Parent is nil for the root.
func (n *Node) Parent() *Node { return n.orNothing().parent }

// Children includes keywords, marks and comments.
func (n *Node) Children() []*Node { return n.orNothing().children }

// Named returns the children but for keywords, marks and comments.
func (n *Node) Named() []*Node {
	var named []*Node
	for _, child := range n.Children() {
		if child.named && !child.isComment() {
			named = append(named, child)
		}
	}
	return named
}

// Field returns the first child that the grammar gives a name, or nil.
func (n *Node) Field(name string) *Node {
	for _, child := range n.Children() {
		if child.field == name {
			return child
		}
	}
	return nil
}

// Walk visits the node and, wherever visit returns true, what is below it.
func (n *Node) Walk(visit func(*Node) bool) {
	if n != nil && visit(n) {
		for _, child := range n.children {
			child.Walk(visit)
		}
	}
}

// UnreadLine returns the first line that the grammar could not read, or 0.
func (n *Node) UnreadLine() (line int) {
	n.Walk(func(node *Node) bool {
		if line == 0 && node.unread {
			line = node.line
		}
		return line == 0
	})
	return line
}

func (n *Node) isComment() bool { return strings.HasSuffix(n.kind, "comment") }

// Code returns a text that differs exactly when the node's structure or tokens
// do, leaving out comments, layout, and the nodes for which omit, if set, is true.
func (n *Node) Code(omit func(*Node) bool) string {
	return coder{omit: omit}.of(n.orNothing(), n.orNothing().field)
}

// coder writes nodes as Code describes. For parts, see Language.
type coder struct {
	omit  func(*Node) bool
	parts func(*Node) ([]*Node, bool)
}

func (c coder) of(n *Node, field string) string {
	var code strings.Builder
	c.write(&code, n, field)
	return code.String()
}

func (c coder) write(code *strings.Builder, n *Node, field string) {
	// The structure says all that separators do, and formatters add and drop them.
	// A macro's tokens have no structure, so there they count.
	separator := !n.named && (n.kind == "," || n.kind == ";") && !strings.HasPrefix(n.parent.Kind(), "token_")
	if n.isComment() || separator || c.omit != nil && c.omit(n) || c.writeParts(code, n, field) {
		return
	}
	code.WriteString("(" + field + ":" + n.kind)
	done := n.start
	// A grammar may leave text, such as a string's between its escapes, in no child.
	between := func(upTo int) {
		text := strings.ReplaceAll(string(n.source[done:max(done, upTo)]), "\r\n", "\n")
		if len(n.children) == 0 || strings.TrimSpace(text) != "" || strings.Contains(n.kind, "string_content") {
			code.WriteString(" " + text)
		}
	}
	for _, child := range n.children {
		between(child.start)
		c.write(code, child, child.field)
		done = child.end
	}
	between(n.end)
	code.WriteString(")")
}

// writeParts writes a node as its parts, if it has any. A lone part stands for the whole.
func (c coder) writeParts(code *strings.Builder, n *Node, field string) bool {
	if c.parts == nil {
		return false
	}
	parts, ok := c.parts(n)
	var written []string
	for _, part := range parts {
		if text := c.of(part, field); text != "" {
			written = append(written, text)
		}
	}
	if len(written) == 1 {
		code.WriteString(written[0])
	} else if ok {
		code.WriteString("(" + strings.Join(written, "") + ")")
	}
	return ok
}
