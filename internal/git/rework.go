package git

import (
	"context"
	"strings"
)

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
