package main

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
)

const (
	modulus = 1<<31 - 1
	// A package's scripts each import one script from the tier below.
	scriptsInAPackage, tiers = 3, 3
	// One script in heavyShare has a test that does heavyWork times the work.
	heavyShare, heavyWork = 10, 30
)

// workload is the shape of a generated repository.
type workload struct {
	language *language
	packages int
	scripts  int  // how many are stubs at the base, each in a package of its own
	endToEnd bool // one more stub is reached only by a test that first waits for some seconds
}

// The tags of a generated repository. Each but the first is a delivery on the base.
const (
	base      = "base"
	right     = "right"
	wrong     = "wrong"     // one script is off by one
	unnoticed = "unnoticed" // it adds a script that nothing calls
	hanging   = "hanging"   // it adds a script without which a loop never ends
)

// affine is the function x*Factor + Term, modulo modulus.
type affine struct{ Factor, Term uint64 }

func (f affine) of(x uint64) uint64 { return (x*f.Factor + f.Term) % modulus }

// repeated is f applied n times.
func (f affine) repeated(n int) affine {
	if n == 0 {
		return affine{Factor: 1}
	}
	rest := affine{f.Factor * f.Factor % modulus, f.of(f.Term)}.repeated(n / 2)
	if n%2 == 0 {
		return rest
	}
	return affine{f.Factor * rest.Factor % modulus, f.of(rest.Term)}
}

// script is what the languages' templates draw: a function that mixes a number, and one that churns it in a loop.
type script struct {
	affine
	Package string
	Number  int
	Below   *script
	Tests   []example
	Stub    bool
	Counted bool // its loop goes on only by the helper in another script
	Slow    bool // its one test is the end-to-end test
}

// example is a test of the loop.
type example struct {
	Input uint64
	Turns int
	Want  uint64
}

// MixOfOne is what the test of the mixing function expects.
func (s script) MixOfOne() uint64 { return s.of(1) }

func newScript(random *rand.Rand, pkg string, number int, below []*script, turns ...int) *script {
	draw := func() uint64 { return 2 + random.Uint64N(modulus-3) }
	s := &script{affine: affine{draw(), draw()}, Package: pkg, Number: number}
	if len(below) > 0 {
		s.Below = below[random.IntN(len(below))]
	}
	for _, n := range turns {
		input := draw()
		start := input
		if s.Below != nil {
			start = s.Below.of(input)
		}
		s.Tests = append(s.Tests, example{input, n, s.repeated(n).of(start)})
	}
	return s
}

// plan returns every script, and those that are to be written.
func (w workload) plan(seed uint64) (all, stubs []*script) {
	random := rand.New(rand.NewPCG(seed, 0))
	names, weights, places := random.Perm(w.packages), random.Perm(w.packages*scriptsInAPackage), random.Perm(w.packages)
	var byTier [tiers + 1][]*script // the first stays empty
	for i := range w.packages {
		tier := i * tiers / w.packages
		for number := range scriptsInAPackage {
			turns := []int{w.language.turns, w.language.turns}
			if weights[len(all)]%heavyShare == 0 {
				turns[1] *= heavyWork
			}
			s := newScript(random, fmt.Sprintf("part%03d", names[i]), number, byTier[tier], turns...)
			all, byTier[tier+1] = append(all, s), append(byTier[tier+1], s)
		}
	}
	for _, i := range places[:w.scripts] {
		stubs = append(stubs, all[i*scriptsInAPackage+random.IntN(scriptsInAPackage)])
	}
	if w.endToEnd {
		s := newScript(random, "flow", 0, byTier[tiers], w.language.turns)
		s.Slow = true
		all, stubs = append(all, s), append(stubs, s)
	}
	return all, stubs
}

// trees returns the base's files, and what each delivery changes in them.
func (w workload) trees(seed uint64) map[string]map[string]string {
	l := w.language
	all, stubs := w.plan(seed)
	trees := map[string]map[string]string{base: maps.Clone(l.manifests), right: {}}
	for _, s := range all {
		l.draw(trees[base], *s, "script", "test")
	}
	for _, s := range stubs {
		stub := *s
		stub.Stub = true
		l.draw(trees[base], stub, "script")
		l.draw(trees[right], *s, "script")
	}
	for _, tag := range []string{wrong, unnoticed, hanging} {
		trees[tag] = maps.Clone(trees[right])
	}
	offByOne, counted := *stubs[0], *stubs[0]
	offByOne.Term++
	counted.Counted = true
	l.draw(trees[wrong], offByOne, "script")
	l.draw(trees[unnoticed], *stubs[0], "helper")
	l.draw(trees[hanging], counted, "script", "helper")
	return trees
}

// generate makes the repository in an empty folder.
func (w workload) generate(ctx context.Context, dir string, seed uint64) error {
	const commit = `git add --all && git -c user.name=bench -c user.email=bench@example.invalid commit --quiet --message "$0" &&
		git tag "$0" && git checkout --quiet --detach ` + base
	repo, trees := shell{dir: dir}, w.trees(seed)
	if _, err := repo.run(ctx, "git", "init", "--quiet"); err != nil {
		return err
	}
	for _, tag := range []string{base, right, wrong, unnoticed, hanging} {
		if err := writeFiles(dir, trees[tag]); err != nil {
			return err
		}
		if _, err := repo.run(ctx, "sh", "-c", commit, tag); err != nil {
			return err
		}
	}
	return nil
}
