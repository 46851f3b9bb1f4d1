package git

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Merge returns the tree of two commits merged. It fails on a conflict.
func (r *Repo) Merge(ctx context.Context, a, b string) (string, error) {
	tree, _, clean, err := r.merge(ctx, a, b)
	if err == nil && !clean {
		return "", fmt.Errorf("%s and %s conflict", a, b)
	}
	return tree, err
}

// MergeTrees applies to ours what theirs changed in ancestor. Where the two
// conflict it leaves git's markers, as a merge by hand would, and names the paths.
func (r *Repo) MergeTrees(ctx context.Context, ancestor, ours, theirs string) (tree string, conflicted []string, err error) {
	root, err := r.Commit(ctx, ancestor, "ancestor")
	if err != nil {
		return "", nil, err
	}
	if ours, err = r.Commit(ctx, ours, "ours", root); err != nil {
		return "", nil, err
	}
	if theirs, err = r.Commit(ctx, theirs, "theirs", root); err != nil {
		return "", nil, err
	}
	tree, conflicted, _, err = r.merge(ctx, ours, theirs)
	return tree, conflicted, err
}

// Replay returns the tree that onto becomes with the changes that lead from before to after.
// A path at which they conflict stays as onto has it, and is named.
func (r *Repo) Replay(ctx context.Context, before, after, onto string) (tree string, conflicted []string, err error) {
	if before == after {
		tree, err = r.TreeOf(ctx, onto)
		return tree, nil, err
	}
	ids, err := r.git(ctx, "rev-parse", before+"^{tree}", after+"^{tree}", onto+"^{tree}")
	if err != nil {
		return "", nil, err
	}
	trees := strings.Fields(ids)
	switch before, after, onto = trees[0], trees[1], trees[2]; before {
	case after:
		return onto, nil, nil
	case onto:
		return after, nil, nil
	}
	if tree, conflicted, err = r.MergeTrees(ctx, before, onto, after); err != nil || len(conflicted) == 0 {
		return tree, nil, err
	}
	kept, err := r.List(ctx, onto)
	if err != nil {
		return "", nil, err
	}
	undo := make([]Change, len(conflicted))
	for i, path := range conflicted {
		undo[i] = Change{Path: path, After: kept[path]}
	}
	tree, err = r.Apply(ctx, tree, undo)
	return tree, conflicted, err
}

// merge can be unclean and name no path, as when a folder is renamed in two ways.
func (r *Repo) merge(ctx context.Context, ours, theirs string) (tree string, conflicted []string, clean bool, err error) {
	const usageError = 129
	output, err := r.git(ctx, "merge-tree", "--write-tree", "--no-messages", "--name-only", "-z", ours, theirs)
	switch parts := fields(output); {
	case exitedWith(err, usageError):
		return r.mergeInFolder(ctx, ours, theirs)
	case err == nil, saidNo(err) && len(parts) > 0:
		return parts[0], slices.Compact(parts[1:]), err == nil, nil
	}
	return "", nil, false, err
}

// mergeInFolder is merge for a git from before 2.38, which needs a working tree. That starts empty, and gets only the files that change.
func (r *Repo) mergeInFolder(ctx context.Context, ours, theirs string) (tree string, conflicted []string, clean bool, err error) {
	bases, err := r.MergeBases(ctx, ours, theirs)
	if err != nil {
		return "", nil, false, err
	}
	dir, err := os.MkdirTemp("", "fencepost-merge-")
	if err != nil {
		return "", nil, false, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	tree, err = r.withIndex(ctx, ours, func(index string) error {
		run := func(paths []string, args ...string) (string, error) {
			return r.run(ctx, call{args: args, dir: dir, env: []string{index, "GIT_WORK_TREE=" + dir}, stdin: nulJoined(paths)})
		}
		if _, err := run(nil, slices.Concat([]string{"merge-recursive"}, bases, []string{"--", ours, theirs})...); !saidNo(err) {
			clean = err == nil
			return err
		}
		unmerged, err := run(nil, "ls-files", "--unmerged", "-z")
		if err != nil {
			return err
		}
		for _, line := range fields(unmerged) {
			_, path, _ := strings.Cut(line, "\t")
			conflicted = slices.Compact(append(conflicted, path))
		}
		// Where theirs removed a file, ours is expected to be there already. This fails for the files that are.
		_, _ = run(conflicted, "checkout-index", "--stage=2", "-z", "--stdin")
		_, err = run(conflicted, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
		return err
	})
	return tree, conflicted, clean, err
}
