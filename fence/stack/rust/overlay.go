package rust

import (
	"bytes"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// placedDoctest is a doctest in the tree that is built. One that the delivery added has no name.
type placedDoctest struct {
	frozenDoctest
	lines []int
}

// instrument writes the copies of the units' files that are compiled in their place.
func (b *build) instrument(units []*unit, changed []string) error {
	ids, roots, names := map[string]bool{}, map[string]*target{}, map[string]bool{}
	for _, name := range changed {
		names[name] = isRust(name) || stack.IsProse(name)
	}
	for _, u := range units {
		roots[u.target.root] = u.target
		for _, name := range u.files {
			names[name] = true
		}
		for _, test := range u.declared {
			ids[test.id] = true
		}
	}
	copies := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !names[name] {
			continue
		}
		text, f, t := stack.ReadRegular(b.checkout, name), b.files[name], roots[name]
		isThere := text != nil
		text = stack.Apply(text, b.switches[name])
		if hasConst := bytes.Contains(text, []byte(constBlankMark)); hasConst || bytes.Contains(text, []byte(blankMark)) {
			b.blanked[name] = hasConst
		}
		if f == nil {
			f = &file{}
		}
		s := readScript(name, text)
		in := &instrumenter{secrets: b.secrets, name: name, crate: f.crate, ids: ids, watchesMain: t != nil && !isOn(t.Harness, true)}
		in.watchesExits = slices.ContainsFunc(units, func(u *unit) bool { return !u.hasHarness() && slices.Contains(u.files, name) })
		b.placeDoctests(in, s, f)
		if s.root != nil && f.crate != nil {
			in.items(s.root, "", f.isTestCode())
		}
		if t != nil {
			in.canaries(t, len(text))
		}
		if isThere && len(in.edits)+len(b.switches[name]) > 0 {
			copies[name] = stack.Apply(text, in.edits)
			b.overlay = append(b.overlay, sandbox.Mount{Source: filepath.Join(b.dir, "overlay", name), Target: path.Join(stack.Checkout, name)})
		}
	}
	return stack.WriteFiles(filepath.Join(b.dir, "overlay"), copies)
}

// placeDoctests finds where the frozen tree's doctests are now.
func (b *build) placeDoctests(in *instrumenter, s *script, f *file) {
	unplaced := slices.Clone(f.doctests)
	for _, test := range doctestsOf(s.docs) {
		placed, digest := placedDoctest{lines: test.lineNumbers(s.text)}, test.digest()
		if i := slices.IndexFunc(unplaced, func(frozen frozenDoctest) bool { return frozen.digest == digest }); i >= 0 {
			placed.frozenDoctest, unplaced = unplaced[i], slices.Delete(slices.Clone(unplaced), i, i+1)
		}
		if placed.watched && test.canBeInstrumented() {
			in.doctest(test, placed.name)
		}
		b.doctests[in.name] = append(b.doctests[in.name], placed)
	}
}
