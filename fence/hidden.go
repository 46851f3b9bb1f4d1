package fence

import (
	"context"
	"maps"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
)

// Nothing in this file may put a hidden test's name, text or output in a
// verdict, a fault or a progress line: all three reach the writer or a comment.

func (f *Fence) setHiddenApart(ctx context.Context) error {
	for name, entry := range f.listing {
		if matchesAny(f.terms.Settings.Hidden, name) {
			f.concealed = append(f.concealed, git.Change{Path: name, Before: entry})
		}
	}
	if f.terms.Hidden == "" {
		return nil
	}
	changes, _, related, err := f.proposal(ctx, f.terms.Hidden)
	if f.revealed = withoutRemovals(changes); err == nil && related {
		f.revealed, err = f.testsOf(ctx, "hidden suite", f.terms.Hidden, false)
	}
	return withoutNames(err)
}

// withoutNames replaces a fault that may name a hidden file.
func withoutNames(err error) error {
	if _, isFault := err.(*fault.Fault); isFault {
		return fault.New("The hidden tests do not fit the base.").Then("Bring them up to date with it, and check that they run there.")
	}
	return err
}

func (f *Fence) openHidden(ctx context.Context) error {
	if len(f.concealed) == 0 && f.terms.Hidden == "" {
		return nil
	}
	// Of a script that is laid over the tree, only the tests are taken.
	for i, change := range f.revealed {
		class, owner := f.classify(f.visible, change.Path)
		if inline, ok := owner.(stack.InlineTests); ok && class.Role == stack.Script {
			entry, err := f.withTestsOf(ctx, inline, change.Path, f.listing[change.Path], change.After)
			if err != nil {
				return err
			}
			f.revealed[i].After = entry
		}
	}
	tree, err := f.terms.Repo.Apply(ctx, f.frozen, slices.Concat(f.filled, f.revealed))
	if err != nil {
		return err
	}
	s, err := f.openSuite(ctx, tree)
	if err != nil {
		return withoutNames(err)
	}
	seen := map[testID]string{}
	for _, u := range f.visible.units {
		for _, test := range u.Tests {
			seen[testID{u.name, test.Name}] = test.Digest
		}
	}
	// New data gives old tests new things to check, so then they all run.
	onlyTests := !slices.ContainsFunc(slices.Concat(f.concealed, f.revealed), func(change git.Change) bool {
		class, _ := f.classify(s, change.Path)
		return feedsTests(class)
	})
	var units []unit
	for _, u := range s.units {
		own := slices.DeleteFunc(slices.Clone(u.Tests), func(test stack.Declared) bool {
			digest, visible := seen[testID{u.name, test.Name}]
			return onlyTests && visible && digest == test.Digest
		})
		// A unit that declares no tests runs whole if it has a hidden file.
		if len(own) > 0 || u.Opaque && slices.ContainsFunc(slices.Concat(f.concealed, f.revealed), func(change git.Change) bool {
			return u.project.Classify(change.Path) == stack.ATest
		}) {
			u.partial, u.Tests = len(own) < len(u.Tests), own
			units = append(units, u)
		}
	}
	if len(units) == 0 || tree == f.visible.tree {
		return fault.New("The hidden tests hold no test that the suite lacks.").
			Then("Check that their files are named and placed as the stack's tests are, from the repository's root.")
	}
	s.units, s.stations, f.hidden = units, f.newStations("hidden tests"), s
	return nil
}

// surveyHidden returns how many hidden tests there are.
func (f *Fence) surveyHidden(ctx context.Context) (int, error) {
	if f.hidden == nil {
		return 0, nil
	}
	run, keep, err := f.surveySuite(ctx, f.hidden, "Running the hidden tests on the base")
	if err != nil {
		return 0, withoutNames(err)
	}
	keep()
	// The visible tests that run again beside hidden data keep their excuses.
	for name, e := range f.hidden.expectations {
		if visible := f.visible.expectations[name]; visible != nil {
			for test := range visible.excused {
				e.excused[test] = visible.digestOf(test) == e.digestOf(test)
			}
		}
	}
	maps.Copy(f.hidden.ownRewrites, f.visible.ownRewrites)
	return f.hidden.assess(run).Expected, nil
}

func (j *judgement) checkHidden(ctx context.Context) (Outcome, error) {
	s := j.hidden
	if s == nil {
		return "", nil
	}
	j.host.Progress("Running the hidden tests")
	tree, err := j.treeWithHidden(ctx, s)
	if err != nil {
		return "", err
	}
	run, err := j.try(ctx, s, variant{tree: tree, changed: j.tried.changed}, s.units, watch{patience: j.patience()})
	if err != nil {
		return "", withoutNames(err)
	}
	t := s.assess(run)
	if len(j.tampering(s, run, t)) > 0 {
		return j.breach([]Breach{{Path: "hidden tests", What: "results were forged or fenced files rewritten while they ran"}}), nil
	}
	j.Suite.Hidden = &HiddenFinding{Expected: t.Expected}
	if len(t.Failures) == 0 {
		return "", nil
	}
	j.Suite.State = Unmet
	j.Suite.Hidden.Failed = max(1, t.Expected-t.Passed-t.Skipped-len(t.Excused))
	return Failed, nil
}

// treeWithHidden lays the hidden tests over the delivery. Those inside a script join the delivered script.
func (j *judgement) treeWithHidden(ctx context.Context, s *suite) (string, error) {
	changes := slices.Clone(j.revealed)
	for _, delivered := range j.permitted {
		i := slices.IndexFunc(changes, func(c git.Change) bool { return c.Path == delivered.Path })
		if i < 0 {
			continue
		}
		if class, owner := j.classify(s, delivered.Path); class.Role == stack.Script {
			hidden := changes[i].After
			changes[i] = delivered
			if inline, ok := owner.(stack.InlineTests); ok {
				var err error
				if changes[i].After, err = j.withTestsOf(ctx, inline, delivered.Path, delivered.After, hidden); err != nil {
					return "", err
				}
			}
		}
	}
	return j.terms.Repo.Apply(ctx, j.tree, slices.Concat(j.filled, changes))
}
