package git

import (
	"context"
	"fmt"
	"strings"
)

// Ancestors returns at most that many of the commits before commit, its parents first.
func (r *Repo) Ancestors(ctx context.Context, commit string, most int) ([]string, error) {
	parents, err := r.git(ctx, "rev-parse", commit+"^@")
	if err != nil {
		return nil, err
	}
	earlier, err := r.git(ctx, "rev-list", "--first-parent", "--skip=2", fmt.Sprint("--max-count=", most), "--end-of-options", commit)
	all := strings.Fields(parents + earlier)
	return all[:min(most, len(all))], err
}

// LastChange returns the newest commit on the first-parent line of commit that changed path, or "".
func (r *Repo) LastChange(ctx context.Context, commit, path string) (string, error) {
	return trimmed(r.git(ctx, "rev-list", "--first-parent", "--max-count=1", "--end-of-options", commit, "--", ":(literal)"+path))
}

// RefWithTree returns the short name of a ref whose commit has that tree, a branch if there is one, or "".
func (l *Local) RefWithTree(ctx context.Context, tree string) (string, error) {
	for _, patterns := range [][]string{{"refs/heads", "refs/remotes"}, {"refs"}} {
		refs, err := l.git(ctx, append([]string{"for-each-ref", "--format=%(tree) %(refname:short)"}, patterns...)...)
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(refs) {
			if name, ok := strings.CutPrefix(line, tree+" "); ok {
				return strings.TrimSpace(name), nil
			}
		}
	}
	return "", nil
}

// Uncommitted returns the paths in which the working tree differs from HEAD.
func (l *Local) Uncommitted(ctx context.Context) ([]string, error) {
	status, err := l.run(ctx, call{args: []string{"--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"}})
	paths := fields(status)
	for i, line := range paths {
		paths[i] = line[len("XY "):]
	}
	return paths, err
}
