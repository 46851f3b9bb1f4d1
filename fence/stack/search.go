package stack

import (
	"bytes"
	"index/suffixarray"
)

// scansPerIndex is about how many scans of a text cost as much as indexing it.
const scansPerIndex = 500

// Searcher returns a function that reports whether any of texts holds a string
// with no NUL in it. However often it is asked, its cost stays in proportion to their size.
func Searcher(texts [][]byte) func(string) bool {
	all, scans := bytes.Join(texts, []byte{0}), 0
	var index *suffixarray.Index
	return func(wanted string) bool {
		if scans++; scans <= scansPerIndex {
			return bytes.Contains(all, []byte(wanted))
		}
		if index == nil {
			index = suffixarray.New(all)
		}
		return len(index.Lookup([]byte(wanted), 1)) > 0
	}
}
