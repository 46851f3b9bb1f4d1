package yamlfile

import (
	"encoding/json"
	"strconv"
	"strings"
)

// JSON returns the node as a JSON Schema validator takes it. As in Decode,
// quotes do not matter: what looks like a number is one, and the rest is text.
func (n *Node) JSON() any {
	switch n.kind {
	case mapping:
		object := make(map[string]any, len(n.children))
		for _, child := range n.children {
			object[child.key] = child.JSON()
		}
		return object
	case list:
		items := make([]any, len(n.children))
		for i, child := range n.children {
			items[i] = child.JSON()
		}
		return items
	case scalar:
		const longestNumber = 40
		if text := strings.TrimSpace(n.text); len(text) <= longestNumber && (wholeNumber.MatchString(text) || bareNumber.MatchString(text)) {
			return json.Number(strings.ReplaceAll(text, "_", ""))
		}
		return n.text
	}
	return nil
}

// At returns the node that a path of keys and indexes into the value of JSON leads to.
func (n *Node) At(path ...string) *Node {
	for _, step := range path {
		if i, err := strconv.Atoi(step); err == nil && n.kind == list {
			n = n.children[i]
		} else {
			n = n.Get(step)
		}
	}
	return n
}

// Text returns a single value as it was written, or "" for any other node.
func (n *Node) Text() string { return n.text }

// IsList reports whether the node is a list.
func (n *Node) IsList() bool { return n.kind == list }
