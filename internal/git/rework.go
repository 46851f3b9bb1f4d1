package git

import (
	"context"
	"slices"
	"strings"
)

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
	output, err := r.git(ctx, "merge-tree", "--write-tree", "--no-messages", "--name-only", "-z", ours, theirs)
	parts := fields(output)
	if err != nil && (!saidNo(err) || len(parts) == 0) {
		return "", nil, err
	}
	return parts[0], slices.Compact(parts[1:]), nil
}

// Hunks returns how one path differs between two trees, with no header. It is empty for a binary file.
func (r *Repo) Hunks(ctx context.Context, before, after, path string) (string, error) {
	patch, err := r.git(ctx, "diff-tree", "-r", "--patch", "--no-renames", "--end-of-options", before, after, "--", ":(literal)"+path)
	if _, hunks, found := strings.Cut(patch, "\n@@"); found {
		return strings.ToValidUTF8("@@"+hunks, "\uFFFD"), err
	}
	return "", err
}

// AnySays reports whether a commit that tip has, and base lacks, holds text in its message.
func (r *Repo) AnySays(ctx context.Context, base, tip, text string) (bool, error) {
	found, err := r.git(ctx, "rev-list", "--max-count=1", "--fixed-strings", "--grep="+text, "--end-of-options", tip, "^"+base)
	return found != "", err
}
