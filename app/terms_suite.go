package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/app/shown"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
)

// givenSuite reports whether a ref or an assent has settled what the suite is.
func (t *terms) givenSuite() bool { return t.Suite != "" || t.Drafted.Commit != "" }

// suite returns the commit that the job takes its tests from, or "" for the base's own,
// and each titled code block as a file, whether or not it is a test.
func (j *job) suite(ctx context.Context, mirror *git.Repo) (string, []git.Change, error) {
	suite, files := j.Suite, j.Blocks
	if j.Drafted.Commit != "" { // which holds the other two
		suite, files = j.Drafted.Commit, j.Drafted.Files
	}
	if len(files) == 0 {
		return suite, nil, nil
	}
	changes := make([]git.Change, len(files))
	for i, file := range files {
		blob, err := mirror.WriteBlob(ctx, []byte(file.Code+"\n"))
		if err != nil {
			return "", nil, err
		}
		changes[i] = git.Change{Path: file.Path, After: git.Entry{Mode: git.File, ID: blob}}
	}
	suite, err := j.withTests(ctx, mirror, suite, files, slices.Clone(changes))
	return suite, changes, err
}

// withTests adds to a suite those of the blocks that are tests. The others are there to be read.
func (j *job) withTests(ctx context.Context, mirror *git.Repo, suite string, files []shown.File, changes []git.Change) (string, error) {
	under := cmp.Or(suite, j.Base)
	tests, err := j.runner.TestsAmong(ctx, fence.Terms{Repo: mirror, Base: under, Settings: j.Settings, FetchSubmodule: j.fetchSubmodule}, changes)
	if err != nil || len(tests) == 0 {
		return suite, err
	}
	for i, test := range tests {
		if err := j.checkBlock(files[slices.IndexFunc(files, func(f shown.File) bool { return f.Path == test.Path })], test); err != nil {
			return "", err
		}
		if test.Before.IsFile() {
			tests[i].After.Mode = test.Before.Mode
		}
	}
	tree, err := mirror.Apply(ctx, under, tests)
	if err != nil {
		return "", err
	}
	return mirror.Commit(ctx, tree, "Add the tests that were given in code blocks", under)
}

// checkCorrections refuses an assent whose files would not all be in the suite, while the draft can still have another.
func (j *job) checkCorrections(ctx context.Context, next *terms) error {
	if len(next.Drafted.Files) == 0 {
		return nil
	}
	trial := *j
	trial.terms = *next
	mirror, err := trial.mirror(ctx)
	if err != nil {
		return err
	}
	suite, blocks, err := trial.suite(ctx, mirror)
	if err != nil {
		return err
	}
	frozen, err := mirror.List(ctx, suite)
	if err != nil {
		return err
	}
	for _, file := range blocks {
		if frozen[file.Path].ID != file.After.ID {
			return fault.New("A code block is titled %s, which is not the path of a test or its data.", quote(file.Path)).
				Then("Correct the title, or take it off. Then write `/fencepost assent` again.")
		}
	}
	return nil
}

// checkBlock refuses a block that may not mean what its reader took it for.
func (j *job) checkBlock(file shown.File, change git.Change) error {
	kept, command := strings.Count(file.Code, "\n")+1, "assent"
	if j.Drafted.Commit == "" { // a correction to a draft is meant to replace it
		kept, command = kept-change.Added, "retry"
	}
	switch {
	case file.Unseen && j.Outside.Statement && j.Drafted.Commit == "":
		return fault.New("A code block is titled %s after its opening fence, where GitHub does not show it.", quote(file.Path)).
			Then("If it is meant as a test, put that path on the line above the block; if not, delete the path. Then write `/fencepost retry`.")
	case change.Removed > 2*kept:
		return fault.New("A code block is titled %s, and as that whole file it would remove most of what the file holds.", quote(file.Path)).
			Then("Give the file whole, title the block with a new file's name, or take the title off. Then write `/fencepost %s`.", command)
	}
	return nil
}
