// Package yamlfile reads the YAML files that people write for Fencepost.
//
// It is strict, because a setting that is silently dropped or misread can lift
// a limit. Every error is a *fault.Fault that names the file, line and column.
// Text values are never repeated in an error, since one may be a pasted secret.
package yamlfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

// Node is a value and the place where it was written. Aliases and merge keys
// are already expanded.
type Node struct {
	kind     kind
	text     string
	children []*Node

	key     string // under which its mapping holds it
	name    string // for messages: limits.cost, mounts[2]
	place   string // file:line:column, or an environment variable
	keyAt   string // the place of its key
	missing bool
}

// Get returns the value under a key. A key that is not there gives an absent
// node, whose faults point at the mapping that lacks it.
func (n *Node) Get(key string) *Node {
	if i := n.index(key); i >= 0 {
		return n.children[i]
	}
	return &Node{key: key, name: n.nameOf(key), place: n.place, keyAt: n.place, missing: true}
}

// Present reports whether the node was written at all.
func (n *Node) Present() bool { return !n.missing }

// Key returns the key that the node stands under, or "" outside a mapping.
func (n *Node) Key() string { return n.key }

// Children returns the items of a list or the values of a mapping, as ordered in the file.
func (n *Node) Children() []*Node { return n.children }

// Fault returns a fault about the value. The format finishes a sentence that
// starts with the value's name: "is not a port."
func (n *Node) Fault(format string, args ...any) *fault.Fault {
	return n.faultAt(n.place, format, args...)
}

// KeyFault is like Fault, and points at the value's key.
func (n *Node) KeyFault(format string, args ...any) *fault.Fault {
	return n.faultAt(n.keyAt, format, args...)
}

func (n *Node) faultAt(place, format string, args ...any) *fault.Fault {
	subject := "the file"
	if n.name != "" {
		subject = Quote(n.name)
	}
	return fault.New("%s: %s %s", place, subject, fmt.Sprintf(format, args...))
}

// Set replaces the value at a path of keys with text from outside the file.
// Faults about it name source as their place.
func (n *Node) Set(source string, path []string, text string) {
	if to := n.replace(source, path); to != nil {
		to.kind, to.text = scalar, text
	}
}

// SetList is like Set, for a list.
func (n *Node) SetList(source string, path, items []string) {
	if to := n.replace(source, path); to != nil {
		to.kind = list
		for i, item := range items {
			to.children = append(to.children, &Node{kind: scalar, text: item, name: to.nameAt(i), place: source})
		}
	}
}

// replace empties the node at path. It returns nil if the file has something
// other than a mapping on the way, and leaves that for Decode to report.
func (n *Node) replace(source string, path []string) *Node {
	if len(path) == 0 {
		*n = Node{key: n.key, name: n.name, place: source, keyAt: source}
		return n
	}
	if n.kind != mapping && n.kind != null {
		return nil
	}
	n.kind = mapping
	if n.index(path[0]) < 0 {
		n.children = append(n.children, &Node{key: path[0], name: n.nameOf(path[0]), place: source, keyAt: source})
	}
	return n.Get(path[0]).replace(source, path[1:])
}

func (n *Node) index(key string) int {
	if n.kind != mapping {
		return -1
	}
	return slices.IndexFunc(n.children, func(c *Node) bool { return c.key == key })
}

func (n *Node) nameOf(key string) string {
	// In "{key:value}" the whole pair is one key, and its value may be a secret.
	if before, after, _ := strings.Cut(key, ":"); after != "" {
		key = before + ":…"
	}
	key = shorten(key)
	if n.name == "" {
		return key
	}
	return n.name + "." + key
}

func (n *Node) nameAt(i int) string { return fmt.Sprintf("%s[%d]", n.name, i) }

// Quote makes a short, one-line code span of text from a file, for use in a fault.
func Quote(text string) string {
	visible := strconv.Quote(shorten(text))
	return "`" + readable.Replace(visible[1:len(visible)-1]) + "`"
}

var readable = strings.NewReplacer("`", "'", `\"`, `"`, `\\`, `\`)

func shorten(text string) string {
	if short := fmt.Sprintf("%.80s", text); len(short) < len(text) {
		return short + "…"
	}
	return text
}
