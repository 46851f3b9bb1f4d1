package stack

import (
	"cmp"
	"slices"
)

// Blank is what a parser made of one changed script. With no field set, the
// change needs no blanking: it is only deletions, types, comments or layout.
type Blank struct {
	// Bodies are the outermost functions that were added or changed, less those
	// that already do nothing but return zero values.
	Bodies []Body
	// PutBack is set when something else that bears on behaviour changed. It
	// counts only when there are no Bodies.
	PutBack bool
	// Tidy, if set, formats an emptied script, so that a test of the formatting does not notice it.
	Tidy func([]byte) []byte
	// SyntaxError is set when the script does not parse.
	SyntaxError string
}

// Body is a function and the edits that empty it. With any choice of a
// script's bodies emptied, the script still compiles.
type Body struct {
	Function
	Edits []Edit
}

// Function is a function in a delivered script.
type Function struct {
	Name    string `json:"name"`
	Line    int    `json:"line"`
	EndLine int    `json:"end_line"`
}

// Edit replaces Length bytes at Offset.
type Edit struct {
	Offset, Length int
	Text           string
}

// Insert returns an edit that only adds.
func Insert(offset int, text string) Edit { return Edit{Offset: offset, Text: text} }

// Apply returns text with edits, which must not overlap. Those at one offset keep their order.
func Apply(text []byte, edits []Edit) []byte {
	result := make([]byte, 0, len(text))
	done := 0
	for _, e := range slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int { return cmp.Compare(a.Offset, b.Offset) }) {
		result = append(append(result, text[done:e.Offset]...), e.Text...)
		done = e.Offset + e.Length
	}
	return append(result, text[done:]...)
}
