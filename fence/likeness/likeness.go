// Package likeness tells a copied file from a rewritten one, in any language.
//
// Files are compared as runs of tokens, with comments and layout left out:
// once by their words, which finds a copy with lines added or changed, and once
// by their shape, which finds one whose names were changed too.
package likeness

import (
	"hash/maphash"
	"regexp"
)

// view is one way of comparing.
type view struct {
	run int // tokens in a run
	// least is how many runs a file needs: below that, two honest solutions coincide.
	least int
	// percent is how much of the original a copy holds.
	percent int
	shaped  bool
}

var views = [...]view{
	{run: 5, least: 25, percent: 70},
	{run: 12, least: 40, percent: 80, shaped: true},
}

// leastExact is how many runs a file needs for a token-for-token copy to count.
const leastExact = 8

type runs map[uint64]bool

type original struct {
	name  string
	whole uint64
	sizes [len(views)]int
}

// Index holds originals. The zero value is empty and ready.
type Index struct {
	originals  []original
	holders    [len(views)]map[uint64][]int
	discounted [len(views)]runs
}

// Discount marks text that belongs to nobody. It must come before Add.
func (x *Index) Discount(name string, text []byte) {
	tokens := tokenise(name, text)
	for v, view := range views {
		if x.discounted[v] == nil {
			x.discounted[v] = runs{}
		}
		for run := range view.runsOf(tokens) {
			x.discounted[v][run] = true
		}
	}
}

// Add indexes an original.
func (x *Index) Add(name string, text []byte) {
	tokens := tokenise(name, text)
	o := original{name: name, whole: hashOf(tokens, false)}
	for v, view := range views {
		if x.holders[v] == nil {
			x.holders[v] = map[uint64][]int{}
		}
		for run := range view.runsOf(tokens) {
			if !x.discounted[v][run] {
				x.holders[v][run] = append(x.holders[v][run], len(x.originals))
				o.sizes[v]++
			}
		}
	}
	x.originals = append(x.originals, o)
}

// Match returns the original that text is a copy of, and how much of it text
// holds; or "". Only code is compared by shape.
func (x *Index) Match(name string, text []byte, isCode bool) (copyOf string, percent int) {
	tokens := tokenise(name, text)
	whole := hashOf(tokens, false)
	for v, view := range views {
		if view.shaped && !isCode {
			continue
		}
		shared := map[int]int{}
		for run := range view.runsOf(tokens) {
			for _, i := range x.holders[v][run] {
				shared[i]++
			}
		}
		for i, count := range shared {
			o := x.originals[i]
			held := 100 * count / o.sizes[v]
			copied := o.sizes[v] >= view.least && held >= view.percent || o.sizes[v] >= leastExact && o.whole == whole
			if copied && (held > percent || held == percent && o.name < copyOf) {
				copyOf, percent = o.name, held
			}
		}
	}
	return copyOf, percent
}

func (v view) runsOf(tokens [][]byte) runs {
	found := runs{}
	for i := 0; i+v.run <= len(tokens); i++ {
		found[hashOf(tokens[i:i+v.run], v.shaped)] = true
	}
	return found
}

var seed = maphash.MakeSeed()

// hashOf, when shaped, replaces each name by where it first stands among the
// tokens. A renaming keeps that pattern; another way of writing the code does not.
func hashOf(tokens [][]byte, shaped bool) uint64 {
	var hash maphash.Hash
	hash.SetSeed(seed)
	for i, token := range tokens {
		if shaped && isName(token) && (i == 0 || string(tokens[i-1]) != ".") {
			first := 0
			for string(tokens[first]) != string(token) {
				first++
			}
			token = []byte{1, byte(first)}
		}
		_, _ = hash.Write(token)
		_ = hash.WriteByte(0)
	}
	return hash.Sum64()
}

func isName(token []byte) bool {
	letter := token[0] | 0x20
	return (letter >= 'a' && letter <= 'z' || token[0] == '_' || token[0] == '$' || token[0] >= 0x80) && !keyword.Match(token)
}

var keyword = regexp.MustCompile(`^(if|else|elif|for|while|in|range|return|switch|case|match|break|continue|try|catch|except|throw|raise|and|or|not|new|func|function|def|fn|class)$`)
