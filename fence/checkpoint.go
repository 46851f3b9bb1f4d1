package fence

import (
	"context"
	"slices"

	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/writ"
)

// Forbidden says what a path is, such as "a test", if the writer must leave it alone.
func (w *Workspace) Forbidden(name string) string { return w.fence.offLimits(name) }

func (f *Fence) offLimits(name string) string {
	if class, _ := f.classify(f.visible, name); class.Role.Fenced() {
		return class.What
	}
	for _, c := range f.conditions {
		if c.binding() && c.forbids(name) != "" {
			return c.forbids(name)
		}
	}
	return ""
}

// overreach returns what in the checkout would count against the writ if it were handed in now.
func (w *Workspace) overreach(d *delivery) []Breach {
	j := &judgement{Fence: w.fence, delivery: d}
	for _, c := range w.fence.conditions {
		switch {
		case c.binding():
			j.Verdict.Fence.Breaches = append(j.Verdict.Fence.Breaches, j.forbidden(c)...)
		case c.exceeds != nil && c.exceeds(len(d.permitted), d.lines()) != "":
			j.Verdict.Fence.Breaches = append(j.Verdict.Fence.Breaches, Breach{Path: "the delivery", What: c.exceeds(len(d.permitted), d.lines()), OfWrit: true})
		}
	}
	return j.Verdict.Fence.Breaches
}

func (f *Fence) checksEachEdit() bool {
	return slices.ContainsFunc(f.conditions, func(c condition) bool { return c.when == writ.EachEdit })
}

// Checkpoint checks the invariants that are due at each edit. It returns nil
// when there are none, or when nothing has changed since it last looked.
func (w *Workspace) Checkpoint(ctx context.Context) (*Verdict, error) {
	if !w.fence.checksEachEdit() {
		return nil, nil
	}
	d, err := w.deliver(ctx)
	if d == nil || d.tree == w.checked {
		return nil, err
	}
	w.checked = d.tree
	verdict, err := w.fence.judge(ctx, d, func(j *judgement) []step { return []step{j.checkEdit} })
	return &verdict, err
}

// Revert makes the checkout hold a tree that was built on the frozen one, such as an earlier verdict's.
func (w *Workspace) Revert(ctx context.Context, tree string) error {
	w.checked = tree
	if tree == w.fence.frozen {
		return w.lay(ctx, w.origin)
	}
	repo := w.fence.terms.Repo
	changes, err := repo.Diff(ctx, w.fence.frozen, tree)
	if err != nil {
		return err
	}
	if tree, err = repo.Apply(ctx, w.origin, changes); err != nil {
		return err
	}
	return w.lay(ctx, tree)
}

// readable returns the visible tree less what the writ's read grant leaves out.
func (f *Fence) readable(ctx context.Context) (string, error) {
	var unread []git.Change
	if _, limited := f.terms.Writ.Grants.Patterns(writ.Read); limited {
		for name := range f.visible.source.Listing() {
			if !f.terms.Writ.Grants.Covers(writ.Read, name) {
				unread = append(unread, git.Change{Path: name})
			}
		}
	}
	return f.terms.Repo.Apply(ctx, f.visible.tree, unread)
}
