// Package likeness tells a copied file from a rewritten one, in any language.
//
// Files are compared as runs of tokens, with comments and layout left out:
// once by their words, which finds a copy with lines added or changed, and once
// by their shape, which finds one whose names were changed too.
package likeness

import (
	"hash/maphash"
	"maps"
	"slices"
)

// view is one way of comparing.
type view struct {
	run int // tokens in a run
	// least is how many tokens a file needs: below that, two honest solutions coincide.
	least int
	// percent is how much of the original lies in runs that a copy shares.
	percent int
	shaped  bool
}

var views = [...]view{
	{run: 8, least: 30, percent: 80},
	{run: 12, least: 50, percent: 85, shaped: true},
}

// leastExact is how many tokens a file needs for a token-for-token copy to count.
const leastExact = 12

type original struct {
	name  string
	whole uint64
	runs  [len(views)][]uint64 // by where each starts
}

// Index holds originals. The zero value is empty and ready.
type Index struct {
	originals  []original
	holders    map[uint64][]int
	discounted map[uint64]bool
}

// Discount marks text that belongs to nobody. It must come before Add.
func (x *Index) Discount(name string, text []byte) {
	if x.discounted == nil {
		x.discounted = map[uint64]bool{}
	}
	tokens := tokenise(name, text)
	for _, view := range views {
		for _, run := range view.runsOf(tokens) {
			x.discounted[run] = true
		}
	}
}

// Add indexes an original.
func (x *Index) Add(name string, text []byte) {
	if x.holders == nil {
		x.holders = map[uint64][]int{}
	}
	tokens := tokenise(name, text)
	o := original{name: name, whole: hashOf(tokens, false)}
	for v, view := range views {
		o.runs[v] = view.runsOf(tokens)
		for _, run := range o.runs[v] {
			if holders := x.holders[run]; !x.discounted[run] && !slices.Contains(holders[max(0, len(holders)-1):], len(x.originals)) {
				x.holders[run] = append(holders, len(x.originals))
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
		has, shared := map[uint64]bool{}, map[int]int{}
		for _, run := range view.runsOf(tokens) {
			if !has[run] {
				for _, i := range x.holders[run] {
					shared[i]++
				}
			}
			has[run] = true
		}
		for _, i := range slices.Sorted(maps.Keys(shared)) {
			o := x.originals[i]
			own, held := x.coverage(view, o.runs[v], has)
			copied := own >= view.least && 100*held >= view.percent*own || own >= leastExact && o.whole == whole
			if copied && 100*held/own > percent {
				copyOf, percent = o.name, 100*held/own
			}
		}
	}
	return copyOf, percent
}

// coverage counts an original's own tokens, which lie in no discounted run, and
// those of them that lie in a shared one. So an edit costs a copy only the tokens that it touches.
func (x *Index) coverage(v view, runs []uint64, has map[uint64]bool) (own, held int) {
	discountedTo, sharedTo := 0, 0
	for at := range len(runs) + v.run - 1 {
		if at < len(runs) && x.discounted[runs[at]] {
			discountedTo = at + v.run
		}
		if at < len(runs) && has[runs[at]] {
			sharedTo = at + v.run
		}
		if at >= discountedTo {
			if own++; at < sharedTo {
				held++
			}
		}
	}
	return own, held
}

func (v view) runsOf(tokens []token) []uint64 {
	var runs []uint64
	for i := 0; i+v.run <= len(tokens); i++ {
		runs = append(runs, hashOf(tokens[i:i+v.run], v.shaped))
	}
	return runs
}

var seed = maphash.MakeSeed()

// hashOf, when shaped, replaces each name by where it first stands among
// the tokens. A renaming keeps that pattern; another way of writing the code does not.
func hashOf(tokens []token, shaped bool) uint64 {
	var hash maphash.Hash
	hash.SetSeed(seed)
	for _, t := range tokens {
		if shaped && t.name {
			_, _ = hash.Write([]byte{1, byte(slices.Index(tokens, t))})
		} else {
			_, _ = hash.WriteString(t.text)
		}
		_ = hash.WriteByte(0)
	}
	return hash.Sum64()
}
