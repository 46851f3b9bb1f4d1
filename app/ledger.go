package app

import (
	"context"
	"maps"
	"slices"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/templates"
)

// ledger replays a pull request's pushes, to learn what its fenced files should hold.
//
// It starts from the frozen tree, follows the merge base, and takes in what a
// maintainer's push itself changed: how the new head differs from the old one
// brought onto the new merge base. So a merge or a rebase, whoever makes it,
// changes nothing here. The ledger knows nothing of what is fenced, and keeps
// every path; the fence reads only its own.
type ledger struct {
	mirror  *git.Repo
	target  string // the tip of the target branch
	suite   string // the host's commit of the suite, or ""
	floor   string // the base that was frozen
	assents []assent

	head, headBase string // where the replay stands, and its merge base

	base   string      // the commit that the two trees are built on
	plain  string      // the frozen tree
	wanted string      // and the same with maintainers' changes
	files  git.Listing // of wanted

	joined []fence.Joining
	// blamed holds the paths that someone else has changed. No maintainer's change to one counts, as it may carry theirs.
	blamed map[string]templates.Blame
	// doubted holds what a path may have been meant to become, so that it cannot go back to wanted unasked.
	doubted map[string]git.Entry
}

// mergeBase returns the one commit at which head left the target branch.
func (g *ledger) mergeBase(ctx context.Context, head string) (string, error) {
	bases, err := g.mirror.MergeBases(ctx, g.target, head)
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

// behind reports whether the head left the target branch before the frozen base, and so may lack that base's tests.
func (g *ledger) behind(ctx context.Context) (bool, error) {
	if holds, err := g.mirror.Holds(ctx, g.headBase, g.floor); holds || err != nil {
		return false, err
	}
	return g.mirror.Holds(ctx, g.target, g.floor)
}

// rebase brings both trees onto another commit.
func (g *ledger) rebase(ctx context.Context, base string) (err error) {
	if base == g.base {
		return nil
	}
	if g.plain, _, err = g.mirror.Replay(ctx, g.base, base, g.plain); err != nil {
		return err
	}
	wanted, conflicted, err := g.mirror.Replay(ctx, g.base, base, g.wanted)
	if err != nil {
		return err
	}
	if g.base = base; len(conflicted) > 0 {
		theirs, err := g.mirror.List(ctx, base)
		if err != nil {
			return err
		}
		for _, path := range conflicted {
			g.doubted[path] = theirs[path]
		}
	}
	return g.want(ctx, wanted)
}

func (g *ledger) want(ctx context.Context, tree string) (err error) {
	g.wanted = tree
	g.files, err = g.mirror.List(ctx, tree)
	return err
}

// replay takes in one push, which starts at the ledger's head.
func (g *ledger) replay(ctx context.Context, p push) error {
	base, err := g.mergeBase(ctx, p.After)
	if err != nil {
		return err
	}
	changes, err := g.changesOf(ctx, p.After, base)
	if err != nil {
		return err
	}
	if err := g.rebase(ctx, base); err != nil {
		return err
	}
	g.head, g.headBase = p.After, base
	if p.Maintainer {
		err = g.takeOwn(ctx, p, changes)
	} else {
		for _, change := range changes {
			if _, blamed := g.blamed[change.Path]; !blamed || p.By != "" {
				g.blamed[change.Path] = templates.Blame{By: p.By}
			}
			if p.By == "" && change.After != g.files[change.Path] {
				g.doubted[change.Path] = change.After
			}
		}
	}
	if err != nil {
		return err
	}
	return g.takeAssents(ctx)
}

// changesOf returns what a push changed besides the merge base. To settle a conflict is a change, whichever side is kept.
func (g *ledger) changesOf(ctx context.Context, after, base string) ([]git.Change, error) {
	expected, conflicted, err := g.mirror.Replay(ctx, g.headBase, base, g.head)
	if err != nil {
		return nil, err
	}
	changes, err := g.mirror.Diff(ctx, expected, after)
	if err != nil || len(conflicted) == 0 {
		return changes, err
	}
	files, err := g.mirror.List(ctx, after)
	for _, path := range conflicted {
		if !slices.ContainsFunc(changes, func(c git.Change) bool { return c.Path == path }) {
			changes = append(changes, git.Change{Path: path, Before: files[path], After: files[path]})
		}
	}
	return changes, err
}

// takeOwn takes in the changes of a maintainer's push.
func (g *ledger) takeOwn(ctx context.Context, p push, changes []git.Change) error {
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
		_, blamed := g.blamed[change.Path]
		switch wanted := g.files[change.Path]; {
		case change.After == wanted && (blamed || change.Before != change.After):
			delete(g.blamed, change.Path)
			delete(g.doubted, change.Path)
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
func (g *ledger) droppedBy(ctx context.Context, p push, changes []git.Change) (map[string]bool, error) {
	if forward, err := g.mirror.Holds(ctx, p.After, p.Before); forward || err != nil {
		return nil, err
	}
	suite, err := g.mirror.Diff(ctx, g.base, g.plain)
	dropped := map[string]bool{}
	for _, s := range suite {
		dropped[s.Path] = slices.ContainsFunc(changes, func(c git.Change) bool { return c.Path == s.Path && c.After == s.Before })
	}
	return dropped, err
}

// bringsSuite reports whether a push put the suite's commit on a branch that lacked it.
func (g *ledger) bringsSuite(ctx context.Context, p push) (bool, error) {
	if g.suite == "" {
		return false, nil
	}
	if had, err := g.mirror.Holds(ctx, p.Before, g.suite); had || err != nil {
		return false, err
	}
	return g.mirror.Holds(ctx, p.After, g.suite)
}

// mergeIn takes in changes to files of which the branch lacked the suite's version.
func (g *ledger) mergeIn(ctx context.Context, p push, changes []git.Change) error {
	undone := make([]git.Change, len(changes))
	for i, change := range changes {
		undone[i] = git.Change{Path: change.Path, After: change.Before}
	}
	before, err := g.mirror.Apply(ctx, p.After, undone)
	if err != nil {
		return err
	}
	merged, conflicted, err := g.mirror.Replay(ctx, before, p.After, g.wanted)
	if err != nil {
		return err
	}
	for _, path := range conflicted {
		g.blamed[path] = templates.Blame{By: p.By, Clash: true}
	}
	if changes, err = g.mirror.Diff(ctx, g.wanted, merged); err != nil {
		return err
	}
	return g.join(ctx, changes, fence.Joining{By: p.By})
}

func (g *ledger) join(ctx context.Context, changes []git.Change, by fence.Joining) error {
	if len(changes) == 0 {
		return nil
	}
	for _, change := range changes {
		if by.Path = change.Path; !slices.Contains(g.joined, by) {
			g.joined = append(g.joined, by)
		}
		delete(g.blamed, change.Path)
		delete(g.doubted, change.Path)
	}
	tree, err := g.mirror.Apply(ctx, g.wanted, changes)
	if err != nil {
		return err
	}
	return g.want(ctx, tree)
}

// takeAssents takes in each set of changes that had assent, if the head makes exactly those changes to those files.
// Each counts once: what a maintainer has undone since, nobody may do again on the old word.
func (g *ledger) takeAssents(ctx context.Context) error {
	if len(g.assents) == 0 {
		return nil
	}
	head, err := g.mirror.List(ctx, g.head)
	if err != nil {
		return err
	}
	var unused []assent
	for _, a := range g.assents {
		if slices.ContainsFunc(a.Changes, func(c git.Change) bool { return c != g.departure(c.Path, head) }) {
			unused = append(unused, a)
		} else if err := g.join(ctx, a.Changes, fence.Joining{By: a.By, Assent: true}); err != nil {
			return err
		}
	}
	g.assents = unused
	return nil
}

// departure returns how the head differs at a path from what it should hold, or may have been meant to.
func (g *ledger) departure(path string, head git.Listing) git.Change {
	change := git.Change{Path: path, Before: g.files[path], After: head[path]}
	if doubted, ok := g.doubted[path]; ok && change.Before == change.After {
		change.Before = doubted
	}
	return change
}

// departures lists the fenced files in which the head is not as it should be. f has frozen the wanted tree.
func (g *ledger) departures(ctx context.Context, f *fence.Fence) ([]fence.Departure, error) {
	found, err := f.Departures(ctx, g.head)
	if err != nil || len(found)+len(g.doubted) == 0 {
		return nil, err
	}
	head, err := g.mirror.List(ctx, g.head)
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(g.doubted)) {
		if class := f.Class(path); class.Role.Fenced() && head[path] == g.files[path] && head[path] != g.doubted[path] {
			found = append(found, fence.Departure{Change: git.Change{Path: path}, Class: class})
		}
	}
	for i := range found {
		found[i].Change = g.departure(found[i].Path, head)
	}
	return found, nil
}
