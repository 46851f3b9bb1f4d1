package fence

import (
	"context"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/git"
)

// Joined is what maintainers have changed in fenced files since an earlier job
// froze its suite. Only fenced files are taken from its commits, each of which
// stands for what it changes in its first parent.
type Joined struct {
	// Whole is Suite with those changes. It takes the place of a suite that is still that one.
	Whole string `json:"whole"`
	Suite string `json:"suite,omitempty"`
	// Edits are the changes alone, the oldest first, for any other suite. Where one conflicts with that suite, the suite wins.
	Edits []string  `json:"edits,omitempty"`
	By    []Joining `json:"by,omitempty"`
	// Owed is what the earlier job had to put right. It is never excused, even once the base holds it.
	Owed []Failure `json:"owed,omitempty"`
	// Excused is what the earlier job excused, also in a unit that is owed as a whole.
	Excused []string `json:"excused,omitempty"`
}

// Joining names the person on whose word a change to a fenced file joined the base.
type Joining struct {
	Path   string `json:"path"`
	By     string `json:"by"`
	Assent bool   `json:"assent,omitempty"` // the change is someone else's
}

// People returns who joined what. j may be nil.
func (j *Joined) People() []Joining {
	if j == nil {
		return nil
	}
	return j.By
}

func (f *Fence) owed(id testID) bool {
	joined := f.terms.Joined
	return joined != nil && !slices.Contains(joined.Excused, TestName(id.unit, id.test)) && slices.ContainsFunc(joined.Owed, id.covers)
}

// join returns the changes that take the base to the frozen tree, given the suite's.
func (f *Fence) join(ctx context.Context, suite []git.Change, commits ...string) ([]git.Change, error) {
	repo, base := f.terms.Repo, f.terms.Base
	tree, err := repo.Apply(ctx, base, suite)
	if err != nil {
		return nil, err
	}
	var disputed []string
	for _, commit := range commits {
		var conflicted []string
		if tree, conflicted, err = repo.Replay(ctx, commit+"^", commit, tree); err != nil {
			return nil, err
		}
		disputed = append(disputed, conflicted...)
	}
	if f.listing, err = repo.List(ctx, base); err != nil {
		return nil, err
	}
	f.fenceWritScripts()
	changes, err := repo.Diff(ctx, base, tree)
	if err != nil {
		return nil, err
	}
	proposed, err := f.openSuite(ctx, tree)
	if err != nil {
		return nil, err
	}
	for _, name := range disputed {
		if class, _ := f.classify(proposed, name); class.Role.Fenced() && !slices.ContainsFunc(suite, func(c git.Change) bool { return c.Path == name }) {
			return nil, bothChanged("pull request", name)
		}
	}
	// A file that was removed may have been fenced only by what went with it.
	before := proposed
	if slices.ContainsFunc(changes, func(c git.Change) bool { return c.After.Mode == git.Absent }) {
		if before, err = f.openSuite(ctx, base); err != nil {
			return nil, err
		}
	}
	return f.taking(ctx, proposed, changes, func(change git.Change, class stack.Class) bool {
		if change.After.Mode == git.Absent {
			class, _ = f.classify(before, change.Path)
		}
		return class.Role.Fenced() || change.Before.Mode == git.Submodule || change.After.Mode == git.Submodule
	})
}

// Class says what a path is in the frozen tree.
func (f *Fence) Class(name string) stack.Class {
	class, _ := f.classify(f.visible, name)
	return class
}

// OffLimits reports whether the fence or the writ keeps a writer from changing a path.
func (f *Fence) OffLimits(name string) bool { return f.offLimits(name) != "" }

// Departure is a fenced file in which a tree differs from the frozen one.
type Departure struct {
	git.Change
	Class stack.Class
}

// Departures lists the fenced files in which a head differs from the frozen tree, with
// those that would be fenced once they had joined it. It runs none of the repository's code.
func (f *Fence) Departures(ctx context.Context, head string) ([]Departure, error) {
	changes, err := f.terms.Repo.Diff(ctx, f.frozen, head)
	if err != nil {
		return nil, err
	}
	d, err := f.inspect(ctx, changes, false)
	if err != nil || len(d.permitted) == len(changes) {
		return nil, err
	}
	permitted := map[string]bool{}
	for _, change := range d.permitted {
		permitted[change.Path] = true
	}
	proposed, err := f.openSuite(ctx, head)
	if err != nil {
		proposed = f.visible // a manifest that does not parse is a departure like any other
	}
	var departures []Departure
	for _, change := range changes {
		class := f.Class(change.Path)
		if !class.Role.Fenced() {
			class, _ = f.classify(proposed, change.Path)
		}
		switch {
		case class.Role.Fenced():
		case permitted[change.Path]:
			continue
		case class.Role == stack.Script:
			class = stack.Class{Role: stack.Test, What: "a test inside a script"}
		default:
			class = stack.Class{Role: stack.Tooling, What: "a submodule"}
		}
		departures = append(departures, Departure{change, class})
	}
	return departures, ctx.Err()
}

// JudgeSuite runs only the suite and the hidden tests on what a commit would change in the base.
// It is for a commit that holds several people's work, which no one writ binds.
func (f *Fence) JudgeSuite(ctx context.Context, head string) (Verdict, error) {
	changes, err := f.terms.Repo.Diff(ctx, f.frozen, head)
	if err != nil {
		return Verdict{}, err
	}
	d, err := f.inspect(ctx, changes, false)
	if err != nil {
		return Verdict{}, err
	}
	return f.judge(ctx, d, func(j *judgement) []step {
		return []step{j.checkFence, j.checkSuite, j.checkHidden, func(context.Context) (Outcome, error) { return Done, nil }}
	})
}
