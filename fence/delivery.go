package fence

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/git"
)

// The limits on what one delivery adds or changes.
const (
	MaxFiles = 20_000
	MaxBytes = 256 << 20
)

// delivery is a set of changes, sorted into what the fence permits and what it does not.
type delivery struct {
	changes   []git.Change // all of them; Before is the frozen tree's entry
	permitted []git.Change
	breaches  []Breach
	// strays is test data that was added, which is fine only if the suite itself leaves it behind.
	strays []Breach
	tree   string // the frozen tree plus the permitted changes
}

// inspect sorts changes, and rebuilds the tree to be judged.
func (f *Fence) inspect(ctx context.Context, changes []git.Change, fromCheckout bool) (_ *delivery, err error) {
	frozen := f.listing
	d := &delivery{}
	texts, err := f.inlineTexts(ctx, changes)
	if err != nil {
		return nil, err
	}
	for i, change := range changes {
		class, owner := f.classify(f.visible, change.Path)
		if inline, ok := owner.(stack.InlineTests); ok && class.Role == stack.Script {
			if class, change.After, err = f.inspectInline(ctx, inline, change, texts[3*i:]); err != nil {
				return nil, err
			}
		}
		if change.Before = frozen[change.Path]; change.Before == change.After {
			continue // the head carries the suite's own change
		}
		if change.Before.Mode == git.Submodule || change.After.Mode == git.Submodule {
			class = stack.Class{Role: stack.Tooling, What: "a submodule"}
		}
		breach := Breach{Path: change.Path, What: fmt.Sprintf("%s was %s", class.What, verbs[statusOf(change)])}
		switch {
		case fromCheckout && f.visible.ownTraces[change.Path] && (class.Role.Fenced() || change.Before.Mode == git.Absent):
			continue // the writer ran the tests, and they write this
		case fromCheckout && class.Role == stack.TestData && change.Before.Mode == git.Absent:
			d.strays = append(d.strays, breach)
			continue
		case class.Role.Fenced():
			d.breaches = append(d.breaches, breach)
		default:
			d.permitted = append(d.permitted, change)
		}
		d.changes = append(d.changes, change)
	}
	if err := f.countUncounted(ctx, d.permitted); err != nil {
		return nil, err
	}
	if d.tree, err = f.terms.Repo.Apply(ctx, f.frozen, d.permitted); err != nil {
		return nil, err
	}
	return d, f.inspectShape(ctx, d)
}

// countUncounted gives the files that git takes for binary a count of lines, where a bound needs one.
func (f *Fence) countUncounted(ctx context.Context, changes []git.Change) error {
	for i, change := range changes {
		if f.terms.Writ.Bounds.ChangedLines == 0 || change.Added+change.Removed > 0 || change.Before.ID == change.After.ID {
			continue
		}
		texts, err := f.contents(ctx, change.Before, change.After)
		if err != nil {
			return err
		}
		changes[i].Removed, changes[i].Added = bytes.Count(texts[0], []byte("\n")), bytes.Count(texts[1], []byte("\n"))
	}
	return nil
}

var verbs = map[Status]string{Added: "added", Modified: "changed", Removed: "removed"}

// inlineTexts reads, for each change to a script that can hold tests, its new, old and frozen text.
func (f *Fence) inlineTexts(ctx context.Context, changes []git.Change) ([][]byte, error) {
	entries := make([]git.Entry, 3*len(changes))
	for i, change := range changes {
		class, owner := f.classify(f.visible, change.Path)
		if _, ok := owner.(stack.InlineTests); ok && class.Role == stack.Script {
			copy(entries[3*i:], []git.Entry{change.After, change.Before, f.listing[change.Path]})
		}
	}
	return f.contents(ctx, entries...)
}

// inspectInline fences the tests inside a script. A head that leaves them as
// its origin had them is given the suite's.
func (f *Fence) inspectInline(ctx context.Context, inline stack.InlineTests, change git.Change, texts [][]byte) (stack.Class, git.Entry, error) {
	delivered := inline.TestPart(change.Path, texts[0])
	switch {
	case delivered != inline.TestPart(change.Path, texts[1]) && inline.KeepsTestsOf(change.Path, texts[0], texts[2]):
		return stack.AScript, change.After, nil
	case !inline.KeepsTestsOf(change.Path, texts[0], texts[1]):
		return stack.Class{Role: stack.Test, What: "a test inside a script"}, change.After, nil
	case delivered == inline.TestPart(change.Path, texts[2]):
		return stack.AScript, change.After, nil
	}
	entry, err := f.withTestsOf(ctx, inline, change.Path, change.After, f.listing[change.Path])
	return stack.AScript, entry, err
}

// inspectShape finds the breaches that no single change shows: links that leave
// the tree, and files that a new file or link has displaced.
func (f *Fence) inspectShape(ctx context.Context, d *delivery) error {
	if d.tree == f.frozen {
		return nil
	}
	rebuilt, err := f.terms.Repo.List(ctx, d.tree)
	if err != nil {
		return err
	}
	before, err := f.linksOf(ctx, f.listing)
	if err != nil {
		return err
	}
	after, err := f.linksOf(ctx, rebuilt)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		_, inside := after.resolve(name)
		_, wasInside := before.resolve(name)
		if !inside && (wasInside || before[name] != after[name]) {
			d.breaches = append(d.breaches, Breach{Path: name, What: "a link leads out of the tree"})
		}
	}
	if len(d.breaches) > 0 {
		return nil
	}
	declared := map[string]bool{}
	for _, change := range d.permitted {
		declared[change.Path] = true
	}
	for name, entry := range f.listing {
		if rebuilt[name] != entry && !declared[name] {
			// What was displaced may be hidden, so it is not named.
			d.breaches = []Breach{{Path: ".", What: "a new file or link has taken the place of files that the writer does not have"}}
		}
	}
	return nil
}

// oversized reports whether the delivery is past the limits.
func (f *Fence) oversized(ctx context.Context, d *delivery) (bool, error) {
	var ids []string
	for _, change := range d.permitted {
		if change.After.Mode != git.Absent {
			ids = append(ids, change.After.ID)
		}
	}
	if len(ids) > MaxFiles {
		return true, nil
	}
	size, err := f.terms.Repo.Size(ctx, ids)
	return size > MaxBytes, err
}

func (d *delivery) paths() []string {
	paths := make([]string, len(d.permitted))
	for i, change := range d.permitted {
		paths[i] = change.Path
	}
	return paths
}

func (d *delivery) lines() (lines int) {
	for _, change := range d.permitted {
		lines += change.Added + change.Removed
	}
	return lines
}

func (d *delivery) present() []string {
	var paths []string
	for _, change := range d.permitted {
		if change.After.Mode != git.Absent {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

func statusOf(change git.Change) Status {
	switch {
	case change.Before.Mode == git.Absent:
		return Added
	case change.After.Mode == git.Absent:
		return Removed
	}
	return Modified
}

func listChanges(changes []git.Change) []Change {
	listed := make([]Change, len(changes))
	for i, change := range changes {
		listed[i] = Change{change.Path, statusOf(change), change.Added, change.Removed}
	}
	return listed
}
