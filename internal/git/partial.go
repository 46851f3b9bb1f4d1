package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
)

// complete has a partial clone fetch a commit's files, which a repository that borrows from it cannot.
// A merge also reads those of the point where the commit parted from each earlier one.
func (l *Local) complete(ctx context.Context, commit string) error {
	promised, _ := fs.Glob(os.DirFS(filepath.Join(l.commonDir, "objects", "pack")), "*.promisor")
	if len(promised) == 0 {
		return nil
	}
	wanted := []string{commit}
	for _, earlier := range l.completed {
		forks, _ := l.git(ctx, "merge-base", "--all", earlier, commit) // a shallow clone may have none
		wanted = append(wanted, strings.Fields(forks)...)
	}
	empty, err := l.git(ctx, "hash-object", "-t", "tree", "--stdin")
	if err != nil {
		return err
	}
	for _, each := range wanted {
		if slices.Contains(l.completed, each) {
			continue
		}
		// To count every line, git fetches all that is missing in one request.
		if _, err := l.git(ctx, "diff-tree", "-r", "--shortstat", empty, each); err != nil {
			return fault.New("`%s` is a partial clone, and git could not fetch the files of %.12s.", l.dir, each).
				Then("Clone it without a filter; with actions/checkout, leave out `filter` and `sparse-checkout`.").With(err.Error())
		}
		l.completed = append(l.completed, each)
	}
	return nil
}
