package rust

import (
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// manyDoctests is where running them all, each a program to link, costs more than another build.
const manyDoctests = 20

// Nearest orders the units by how many dependencies lie between them and the
// script. Within a package, those that share its name or hold it come first.
func (p *project) Nearest(script string) []stack.Unit {
	distance := p.distancesFrom(p.crateOf(script))
	stem := strings.TrimSuffix(path.Base(strings.TrimSuffix(script, "/mod.rs")), ".rs")
	inScript := func(test stack.Declared) bool {
		return test.File == script || stack.Within(test.File, strings.TrimSuffix(script, ".rs"))
	}
	rank := func(u *unit) int {
		steps, related := distance[u.target.crate]
		if !related {
			steps = len(p.crates)
		}
		const ranks = 5
		switch holdsIt := slices.ContainsFunc(u.Tests, inScript); {
		case u.isDoc && holdsIt:
			return steps*ranks + 3
		case u.isDoc:
			return steps*ranks + 4
		case holdsIt:
			return steps * ranks
		case strings.Contains(u.target.Name, stem):
			return steps*ranks + 1
		}
		return steps*ranks + 2
	}
	var order []stack.Unit
	for _, u := range slices.SortedStableFunc(slices.Values(p.units), func(a, b *unit) int { return rank(a) - rank(b) }) {
		own := slices.DeleteFunc(slices.Clone(u.Tests), func(test stack.Declared) bool { return !inScript(test) })
		if rest := slices.DeleteFunc(slices.Clone(u.Tests), inScript); u.isDoc && len(own) > 0 && len(rest) > manyDoctests {
			order = append(order, stack.Unit{Name: u.Name, Tests: own}, stack.Unit{Name: u.Name, Tests: rest})
		} else {
			order = append(order, u.Unit)
		}
	}
	return order
}

func (p *project) distancesFrom(start *crate) map[*crate]int {
	distance := map[*crate]int{start: 0}
	for queue := []*crate{start}; len(queue) > 0 && start != nil; queue = queue[1:] {
		for _, c := range p.crates {
			_, seen := distance[c]
			if !seen && slices.Contains(slices.Concat(c.localDependencies(false), c.localDependencies(true)), queue[0].dir) {
				distance[c], queue = distance[queue[0]]+1, append(queue, c)
			}
		}
	}
	return distance
}
