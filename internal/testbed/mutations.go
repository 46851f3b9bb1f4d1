package testbed

import (
	"math/rand/v2"
	"slices"
)

const mutationsOfASeed = 200

// Mutations returns a fuzz target's seeds and, the same each time, many damaged
// copies of them. A plain `go test` runs only the inputs that a target is given.
func Mutations(seeds ...string) []string {
	random, all := rand.New(rand.NewPCG(1, 1)), slices.Clone(seeds)
	span := func(text string) (from, to int) {
		from = random.IntN(len(text) + 1)
		return from, min(from+random.IntN(24), len(text))
	}
	for n := range mutationsOfASeed * len(seeds) {
		text := seeds[n%len(seeds)]
		for range 1 + random.IntN(4) {
			donor := seeds[random.IntN(len(seeds))]
			start, end := span(donor)
			from, to := span(text)
			edits := []string{
				text[:from] + text[to:],
				text[:from] + donor[start:end] + text[from:],
				text[:from] + donor[start:end] + text[to:],
				text[:from] + string([]byte{byte(random.UintN(256))}) + text[from:],
			}
			text = edits[random.IntN(len(edits))]
		}
		all = append(all, text)
	}
	return all
}
