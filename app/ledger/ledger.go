// Package ledger replays a pull request's pushes, to learn what its fenced files should hold.
//
// It starts from the frozen tree, follows the merge base, and takes in what a
// maintainer's push itself changed: how the new head differs from the old one
// brought onto the new merge base. So a merge or a rebase, whoever makes it,
// changes nothing here. The ledger knows nothing of what is fenced, and keeps
// every path; the fence reads only its own.
package ledger

import (
	"context"
	"maps"
	"slices"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/templates"
)

// Push is one move of the head. By is empty when nobody knows who made it.
type Push struct {
	Before     string `json:"before"`
	After      string `json:"after"`
	By         string `json:"by,omitempty"`
	Maintainer bool   `json:"maintainer,omitempty"`
}

// Assent is a maintainer's word for exactly these changes to fenced files.
type Assent struct {
	By      string
	Changes []git.Change
}

// Ledger is the state of one replay.
type Ledger struct {
	Mirror  *git.Repo
	Target  string // the tip of the target branch
	Suite   string // the host's commit of the suite, or ""
	Floor   string // the base that was frozen
	Assents []Assent

	Head, HeadBase string // where the replay stands, and its merge base

	Base   string      // the commit that the two trees are built on
	Plain  string      // the frozen tree
	Wanted string      // and the same with maintainers' changes
	files  git.Listing // of Wanted

	Joined []fence.Joining
	// Blamed holds the paths that someone else has changed. No maintainer's change to one counts, as it may carry theirs.
	Blamed map[string]templates.Blame
	// Doubted holds what a path may have been meant to become, so that it cannot go back to Wanted unasked.
	Doubted map[string]git.Entry
}

// MergeBase returns the one commit at which head left the target branch.
func (g *Ledger) MergeBase(ctx context.Context, head string) (string, error) {
	bases, err := g.Mirror.MergeBases(ctx, g.Target, head)
	switch {
	case err != nil:
		return "", err
	case len(bases) == 0:
		return "", fault.New("The head has no history in common with the target branch.").Then("Rebase it on that branch.")
	case len(bases) > 1:
		return "", fault.New("The head and the target branch have each merged the other, so they have no single merge base.").
			Then("Merge the target branch into the head again.")
	}
	return bases[0], nil
}

// Behind reports whether the head left the target branch before the frozen base, and so may lack that base's tests.
func (g *Ledger) Behind(ctx context.Context) (bool, error) {
	if holds, err := g.Mirror.Holds(ctx, g.HeadBase, g.Floor); holds || err != nil {
		return false, err
	}
	return g.Mirror.Holds(ctx, g.Target, g.Floor)
}

// Rebase brings both trees onto another commit.
func (g *Ledger) Rebase(ctx context.Context, base string) (err error) {
	if base == g.Base {
		return nil
	}
	if g.Plain, _, err = g.Mirror.Replay(ctx, g.Base, base, g.Plain); err != nil {
		return err
	}
	wanted, conflicted, err := g.Mirror.Replay(ctx, g.Base, base, g.Wanted)
	if err != nil {
		return err
	}
	if g.Base = base; len(conflicted) > 0 {
		theirs, err := g.Mirror.List(ctx, base)
		if err != nil {
			return err
		}
		for _, path := range conflicted {
			g.Doubted[path] = theirs[path]
		}
	}
	return g.Want(ctx, wanted)
}

// Want sets the tree that the fenced files should be those of.
func (g *Ledger) Want(ctx context.Context, tree string) (err error) {
	g.Wanted = tree
	g.files, err = g.Mirror.List(ctx, tree)
	return err
}

// Replay takes in one push, which starts at the ledger's head.
func (g *Ledger) Replay(ctx context.Context, p Push) error {
	base, err := g.MergeBase(ctx, p.After)
	if err != nil {
		return err
	}
	changes, err := g.changesOf(ctx, p.After, base)
	if err != nil {
		return err
	}
	if err := g.Rebase(ctx, base); err != nil {
		return err
	}
	g.Head, g.HeadBase = p.After, base
	if p.Maintainer {
		err = g.takeOwn(ctx, p, changes)
	} else {
		for _, change := range changes {
			if _, blamed := g.Blamed[change.Path]; !blamed || p.By != "" {
				g.Blamed[change.Path] = templates.Blame{By: p.By}
			}
			if p.By == "" && change.After != g.files[change.Path] {
				g.Doubted[change.Path] = change.After
			}
		}
	}
	if err != nil {
		return err
	}
	return g.TakeAssents(ctx)
}

// changesOf returns what a push changed besides the merge base. To settle a conflict is a change, whichever side is kept.
func (g *Ledger) changesOf(ctx context.Context, after, base string) ([]git.Change, error) {
	expected, conflicted, err := g.Mirror.Replay(ctx, g.HeadBase, base, g.Head)
	if err != nil {
		return nil, err
	}
	changes, err := g.Mirror.Diff(ctx, expected, after)
	if err != nil || len(conflicted) == 0 {
		return changes, err
	}
	files, err := g.Mirror.List(ctx, after)
	for _, path := range conflicted {
		if !slices.ContainsFunc(changes, func(c git.Change) bool { return c.Path == path }) {
			changes = append(changes, git.Change{Path: path, Before: files[path], After: files[path]})
		}
	}
	return changes, err
}

// takeOwn takes in the changes of a maintainer's push.
func (g *Ledger) takeOwn(ctx context.Context, p Push, changes []git.Change) error {
	dropped, err := g.droppedBy(ctx, p, changes)
	if err != nil {
		return err
	}
	bringsSuite, err := g.bringsSuite(ctx, p)
	if err != nil {
		return err
	}
	var whole, partial []git.Change
	for _, change := range changes {
		_, blamed := g.Blamed[change.Path]
		switch wanted := g.files[change.Path]; {
		case change.After == wanted && (blamed || change.Before != change.After):
			delete(g.Blamed, change.Path)
			delete(g.Doubted, change.Path)
		case blamed || dropped[change.Path]:
		case change.Before == wanted || bringsSuite:
			whole = append(whole, change)
		default:
			partial = append(partial, change)
		}
	}
	if err := g.join(ctx, whole, fence.Joining{By: p.By}); err != nil || len(partial) == 0 {
		return err
	}
	return g.mergeIn(ctx, p, partial)
}

// droppedBy returns the suite's files that a forced push left as the base has
// them. Whoever starts a branch afresh has not thereby asked for less of a suite.
func (g *Ledger) droppedBy(ctx context.Context, p Push, changes []git.Change) (map[string]bool, error) {
	if forward, err := g.Mirror.Holds(ctx, p.After, p.Before); forward || err != nil {
		return nil, err
	}
	suite, err := g.Mirror.Diff(ctx, g.Base, g.Plain)
	dropped := map[string]bool{}
	for _, s := range suite {
		dropped[s.Path] = slices.ContainsFunc(changes, func(c git.Change) bool { return c.Path == s.Path && c.After == s.Before })
	}
	return dropped, err
}

// bringsSuite reports whether a push put the suite's commit on a branch that lacked it.
func (g *Ledger) bringsSuite(ctx context.Context, p Push) (bool, error) {
	if g.Suite == "" {
		return false, nil
	}
	if had, err := g.Mirror.Holds(ctx, p.Before, g.Suite); had || err != nil {
		return false, err
	}
	return g.Mirror.Holds(ctx, p.After, g.Suite)
}

// mergeIn takes in changes to files of which the branch lacked the suite's version.
func (g *Ledger) mergeIn(ctx context.Context, p Push, changes []git.Change) error {
	undone := make([]git.Change, len(changes))
	for i, change := range changes {
		undone[i] = git.Change{Path: change.Path, After: change.Before}
	}
	before, err := g.Mirror.Apply(ctx, p.After, undone)
	if err != nil {
		return err
	}
	merged, conflicted, err := g.Mirror.Replay(ctx, before, p.After, g.Wanted)
	if err != nil {
		return err
	}
	for _, path := range conflicted {
		g.Blamed[path] = templates.Blame{By: p.By, Clash: true}
	}
	if changes, err = g.Mirror.Diff(ctx, g.Wanted, merged); err != nil {
		return err
	}
	return g.join(ctx, changes, fence.Joining{By: p.By})
}

func (g *Ledger) join(ctx context.Context, changes []git.Change, by fence.Joining) error {
	if len(changes) == 0 {
		return nil
	}
	for _, change := range changes {
		if by.Path = change.Path; !slices.Contains(g.Joined, by) {
			g.Joined = append(g.Joined, by)
		}
		delete(g.Blamed, change.Path)
		delete(g.Doubted, change.Path)
	}
	tree, err := g.Mirror.Apply(ctx, g.Wanted, changes)
	if err != nil {
		return err
	}
	return g.Want(ctx, tree)
}

// TakeAssents takes in each set of changes that had assent, if the head makes exactly those changes to those files.
// Each counts once: what a maintainer has undone since, nobody may do again on the old word.
func (g *Ledger) TakeAssents(ctx context.Context) error {
	if len(g.Assents) == 0 {
		return nil
	}
	head, err := g.Mirror.List(ctx, g.Head)
	if err != nil {
		return err
	}
	var unused []Assent
	for _, a := range g.Assents {
		if slices.ContainsFunc(a.Changes, func(c git.Change) bool { return c != g.departure(c.Path, head) }) {
			unused = append(unused, a)
		} else if err := g.join(ctx, a.Changes, fence.Joining{By: a.By, Assent: true}); err != nil {
			return err
		}
	}
	g.Assents = unused
	return nil
}

// departure returns how the head differs at a path from what it should hold, or may have been meant to.
func (g *Ledger) departure(path string, head git.Listing) git.Change {
	change := git.Change{Path: path, Before: g.files[path], After: head[path]}
	if doubted, ok := g.Doubted[path]; ok && change.Before == change.After {
		change.Before = doubted
	}
	return change
}

// Departures lists the fenced files in which the head is not as it should be. f has frozen the wanted tree.
func (g *Ledger) Departures(ctx context.Context, f *fence.Fence) ([]fence.Departure, error) {
	found, err := f.Departures(ctx, g.Head)
	if err != nil || len(found)+len(g.Doubted) == 0 {
		return nil, err
	}
	head, err := g.Mirror.List(ctx, g.Head)
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(g.Doubted)) {
		if class := f.Class(path); class.Role.Fenced() && head[path] == g.files[path] && head[path] != g.Doubted[path] {
			found = append(found, fence.Departure{Change: git.Change{Path: path}, Class: class})
		}
	}
	for i := range found {
		found[i].Change = g.departure(found[i].Path, head)
	}
	return found, nil
}
