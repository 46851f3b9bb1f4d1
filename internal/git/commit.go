package git

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrNotFound means that a revision or a path does not exist.
var ErrNotFound = errors.New("not found")

// Resolve returns the commit that rev names, or ErrNotFound.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	return r.resolve(ctx, rev+"^{commit}")
}

// TreeOf returns the tree of a commit.
func (r *Repo) TreeOf(ctx context.Context, commit string) (string, error) {
	return r.memo.recall([]string{commit}, "tree", func() (string, error) { return r.resolve(ctx, commit+"^{tree}") })
}

func (r *Repo) resolve(ctx context.Context, name string) (string, error) {
	id, err := trimmed(r.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name))
	if saidNo(err) {
		return "", fmt.Errorf("%s: %w", name, ErrNotFound)
	}
	return id, err
}

// Commit records a tree, given as anything that names one, and returns the new commit.
func (r *Repo) Commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", tree + "^{tree}"}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	message = strings.ReplaceAll(message, "\x00", "")
	return trimmed(r.run(ctx, call{args: args, stdin: strings.NewReader(message + "\n")}))
}

// MergeBase returns the best common ancestor of two commits, or ErrNotFound.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	id, err := trimmed(r.about(ctx, []string{a, b}, "merge-base"))
	if saidNo(err) {
		return "", ErrNotFound
	}
	return id, err
}

// MergeBases returns every best common ancestor of two commits. There are several where each has merged the other.
func (r *Repo) MergeBases(ctx context.Context, a, b string) ([]string, error) {
	ids, err := r.about(ctx, []string{a, b}, "merge-base", "--all")
	if saidNo(err) {
		return nil, nil
	}
	return strings.Fields(ids), err
}

// Holds reports whether commit is tip or one of its ancestors.
func (r *Repo) Holds(ctx context.Context, tip, commit string) (bool, error) {
	_, err := r.about(ctx, []string{commit, tip}, "merge-base", "--is-ancestor")
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// Ahead lists at most so many of the commits that head has and base lacks.
func (r *Repo) Ahead(ctx context.Context, base, head string, most int) ([]string, error) {
	ids, err := r.git(ctx, "rev-list", fmt.Sprint("--max-count=", most), "--end-of-options", head, "^"+base)
	return strings.Fields(ids), err
}

// Message returns a commit's message.
func (r *Repo) Message(ctx context.Context, commit string) (string, error) {
	return trimmed(r.git(ctx, "rev-list", "--max-count=1", "--no-commit-header", "--format=%B", "--end-of-options", commit))
}

// SetRef points a fully named ref at a commit.
func (r *Repo) SetRef(ctx context.Context, ref, commit string) error {
	_, err := r.git(ctx, "update-ref", "--end-of-options", ref, commit)
	return err
}
