package fence

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/writ"
)

// MaxDraftFiles is the most that a draft may change: a person has to read it.
const MaxDraftFiles = 200

// Proposal is what a drafter has in its checkout.
type Proposal struct {
	Tree    string // the frozen tree with the drafted tests
	Changes []Change
	// Breaches are its other changes, which Tree leaves out.
	Breaches []Breach
}

// NoTest says what a path is, such as "source code", if a drafter must leave it alone.
// A file that no stack knows is let through, since a new test may make it its data.
func (w *Workspace) NoTest(name string) string {
	f := w.fence
	class, owner := f.classify(f.visible, name)
	_, holdsTests := owner.(stack.InlineTests)
	_, exists := f.listing[name]
	switch {
	case matchesAny(f.terms.Settings.Hidden, name):
		return "a file that the repository fences"
	case exists && !f.terms.Writ.Grants.Covers(writ.Read, name):
		return "outside the writ's read grant"
	case class.Role == stack.Script && !holdsTests:
		return "source code"
	case class.Role.Fenced() && class.Role < stack.TestData:
		return class.What
	}
	return ""
}

// Proposal takes the tests and their data from the checkout.
func (w *Workspace) Proposal(ctx context.Context) (Proposal, error) {
	f := w.fence
	changes, err := w.changes(ctx)
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return f.visible.ownTraces[c.Path] && c.Before.Mode == git.Absent })
	if errors.Is(err, git.ErrTooLarge) || len(changes) > MaxDraftFiles {
		return Proposal{Tree: f.frozen, Breaches: []Breach{{Path: ".", What: fmt.Sprintf("a draft may change at most %d files and %d MiB", MaxDraftFiles, MaxBytes>>20)}}}, nil
	}
	if err != nil {
		return Proposal{}, err
	}
	var breaches []Breach
	wanted := map[string]bool{}
	for _, change := range changes {
		what := w.NoTest(change.Path)
		if change.After.Mode != git.Absent && !change.After.IsFile() {
			what = "a link"
		}
		if wanted[change.Path] = what == ""; what != "" {
			breaches = append(breaches, Breach{Path: change.Path, What: fmt.Sprintf("it was %s, and is %s", verbs[statusOf(change)], what)})
		}
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return !wanted[c.Path] })
	tree, err := f.onlyTests(ctx, changes)
	if err != nil {
		return Proposal{}, err
	}
	taken, err := f.terms.Repo.Diff(ctx, f.frozen, tree)
	if slices.ContainsFunc(taken, func(c git.Change) bool { return !wanted[c.Path] }) {
		// What was displaced may be hidden, so it is not named.
		return Proposal{Tree: f.frozen, Breaches: []Breach{{Path: ".", What: "a new file has taken the place of files that the drafter does not have"}}}, err
	}
	for _, change := range changes {
		if !slices.ContainsFunc(taken, func(c git.Change) bool { return c.Path == change.Path }) {
			breaches = append(breaches, Breach{Path: change.Path, What: "it was " + verbs[statusOf(change)] + ", and is neither a test nor a test's data"})
		}
	}
	return Proposal{tree, listChanges(taken), breaches}, err
}

// onlyTests returns the frozen tree with those of the changes that a suite's revision would be allowed.
func (f *Fence) onlyTests(ctx context.Context, changes []git.Change) (string, error) {
	if len(changes) == 0 {
		return f.frozen, nil
	}
	repo := f.terms.Repo
	whole, err := repo.Apply(ctx, f.frozen, changes)
	if err != nil {
		return "", err
	}
	commit, err := repo.Commit(ctx, whole, "A draft", f.terms.Base)
	if err != nil {
		return "", err
	}
	return f.WithDraft(ctx, commit)
}

// WithDraft returns the frozen tree with the tests of a draft's commit in place of the suite's.
func (f *Fence) WithDraft(ctx context.Context, commit string) (string, error) {
	tests, err := f.testsOf(ctx, "draft", commit, false)
	if err != nil {
		return "", err
	}
	noTests := slices.DeleteFunc(slices.Clone(f.suiteChanges), func(change git.Change) bool {
		class, _ := f.classify(f.visible, change.Path)
		return class.Role != stack.Manifest && class.Role != stack.Tooling
	})
	return f.terms.Repo.Apply(ctx, f.terms.Base, slices.Concat(noTests, tests))
}

// Tests that fail on the bare base are excused when a suite is given apart. A draft that amends
// the base's own suite has this line in its commit, so that those tests go on judging the work.
const excusesNothing = "Fencepost-Excuses: none"

func (f *Fence) mayExcuse(ctx context.Context) (bool, error) {
	if len(f.suiteChanges) == 0 || f.terms.Suite == "" {
		return false, nil
	}
	strict, err := f.terms.Repo.AnySays(ctx, f.terms.Base, f.terms.Suite, excusesNothing)
	return !strict, err
}

// OpenDraft commits a proposal's tree, and returns a fence that has that commit as its suite, with no writ, prototype
// or hidden suite. amends is set when work was already done against this fence's suite.
func (f *Fence) OpenDraft(ctx context.Context, tree string, amends bool) (draft *Fence, commit string, err error) {
	excuses, err := f.mayExcuse(ctx)
	if err != nil {
		return nil, "", err
	}
	message := "Draft the suite"
	if !excuses && (amends || f.terms.Suite != "" && len(f.suiteChanges) > 0) {
		message += "\n\n" + excusesNothing
	}
	terms := f.terms
	if terms.Suite, err = terms.Repo.Commit(ctx, tree, message, terms.Base); err != nil {
		return nil, "", err
	}
	terms.Writ, terms.Hidden, terms.Prototype = writ.Writ{}, "", ""
	draft, err = Open(ctx, f.host, terms)
	return draft, terms.Suite, err
}

// Owns reports whether a failure comes from one of these files, as far as the suite's source shows.
func (f *Fence) Owns(files []Change, failure Failure) bool {
	for _, test := range f.knownTests(nil) {
		if test.covers(failure) && slices.ContainsFunc(files, func(c Change) bool { return c.Path == test.file }) {
			return true
		}
	}
	return false
}

// slips matches how compilers and loaders report a mistake in a test's own source, which no script could mend.
var slips = regexp.MustCompile(`(?m)` + strings.Join([]string{
	`: syntax error`, `: expected .*, found `, `: missing ',' `, ` literal not terminated`, `imported (as \w+ )?and not used`,
	`declared and not used`, `redeclared in this block`, `found packages `,
	`\b(Syntax|Indentation|Tab|Name|Reference)Error\b.*`, `Transform failed`, `Parse failure`, `Failed to parse source`,
	`error: (expected|.*(unclosed|closing) delimiter|unterminated|unknown start of token)`,
	`(error:|\[\d+,\d+\]) (.* expected$|illegal start of|reached end of file while parsing|unclosed )`,
}, "|"))

// JavaScript calls it a syntax error when a module lacks what a test imports from it.
var missingExport = regexp.MustCompile(`(?i)export named|named export`)

// Malformed returns the failures that a mistake in one of these files caused, and not the want of the work.
func Malformed(files []Change, failures []Failure) []Failure {
	return slices.DeleteFunc(slices.Clone(failures), func(failure Failure) bool {
		slipped := slices.ContainsFunc(slips.FindAllString(failure.Output, -1), func(slip string) bool { return !missingExport.MatchString(slip) })
		named := slices.ContainsFunc(files, func(c Change) bool { return strings.Contains(failure.Test+failure.Output, path.Base(c.Path)) })
		return failure.Why != DidNotBuild || !slipped || !named
	})
}
