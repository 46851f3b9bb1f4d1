package papers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/manifest"
)

// The reasons to refuse what a sound manifest is held against.
const (
	MissingPiece manifest.Reason = "missing_piece"
	ChangedPiece manifest.Reason = "changed_piece"
	UnlistedFile manifest.Reason = "unlisted_file"
)

// mostAncestors bounds the search for the commit that a delivery was put on.
const mostAncestors = 50

// Trace is how a commit stands to a manifest. It is that delivery when there are no gaps.
type Trace struct {
	Rev     string   `json:"rev"`
	Commit  string   `json:"commit"`
	Scripts []string `json:"scripts"` // those that are as signed
	// Exact is set when the commit's whole tree is the one that the host verified.
	Exact bool `json:"exact"`
	// Onto is the commit against which nothing but the manifest's files changed, when the tree is not exact.
	Onto string `json:"onto,omitempty"`
	Gaps []Gap  `json:"gaps,omitempty"`
	// Elsewhere is another revision that is the delivery, when this one is not.
	Elsewhere string `json:"elsewhere,omitempty"`
}

// Gap is one file that keeps a commit from being the delivery.
type Gap struct {
	Reason manifest.Reason `json:"reason"`
	Path   string          `json:"path"`
	What   string          `json:"what"` // a phrase that follows the path
}

// tracer goes by content, as a delivery's commit is remade when GitHub signs, rebases or squashes it.
type tracer struct {
	repo    *git.Repo
	from    origin
	pieces  map[string]manifest.Piece // by path
	paths   []string                  // in the manifest's order
	scripts []string
}

func newTracer(repo *git.Repo, m *manifest.Manifest) *tracer {
	t := &tracer{repo: repo, from: originOf(m), pieces: map[string]manifest.Piece{}}
	for _, piece := range m.Pieces {
		if piece.Step == recordStep {
			continue
		}
		path := pathOf(piece)
		t.pieces[path], t.paths = piece, append(t.paths, path)
		if piece.Step != suiteStep {
			t.scripts = append(t.scripts, path)
		}
	}
	return t
}

func (t *tracer) trace(ctx context.Context, rev, commit string) (*Trace, error) {
	trace := &Trace{Rev: rev, Commit: commit, Scripts: []string{}}
	if err := t.compare(ctx, trace); err != nil || len(trace.Gaps) > 0 {
		return trace, err
	}
	tree, err := t.repo.TreeOf(ctx, commit)
	if err != nil {
		return nil, err
	}
	trace.Exact = tree == t.from.tree
	return trace, t.findUnlisted(ctx, trace)
}

// compare holds each piece against the commit's own bytes.
func (t *tracer) compare(ctx context.Context, trace *Trace) error {
	listing, err := t.repo.List(ctx, trace.Commit)
	if err != nil {
		return err
	}
	entries := git.Listing{}
	for path := range t.pieces {
		entries[path] = listing[path]
	}
	found, err := describe(ctx, t.repo, entries)
	if err != nil {
		return err
	}
	for _, path := range t.paths {
		switch signed, have := t.pieces[path], found[path]; {
		case have.Ref == removedRef && signed.Ref != removedRef:
			trace.gap(MissingPiece, path, "is not there")
		case signed.Ref == removedRef && have.Ref != removedRef:
			trace.gap(ChangedPiece, path, "is there, and the delivery removes it")
		case have.Digest != signed.Digest || have.Size != signed.Size:
			trace.gap(ChangedPiece, path, "has other bytes than were signed")
		case have.Ref != signed.Ref:
			trace.gap(ChangedPiece, path, fmt.Sprintf("has mode %s, which is not the one signed", entries[path].Mode))
		case signed.Step != suiteStep:
			trace.Scripts = append(trace.Scripts, path)
		}
	}
	return nil
}

func (t *Trace) gap(reason manifest.Reason, path, what string) {
	t.Gaps = append(t.Gaps, Gap{reason, path, what})
}

// findUnlisted looks for a commit that the delivery was put on: the job's base,
// or an ancestor from which every script changed. Nothing else may have changed since.
func (t *tracer) findUnlisted(ctx context.Context, trace *Trace) error {
	base, err := t.repo.Resolve(ctx, t.from.base)
	var candidates []string
	switch {
	case err == nil:
		candidates = []string{base}
	case !errors.Is(err, git.ErrNotFound):
		return err
	case trace.Exact:
		return nil // the clone is shallow, and the signed tree is all that it can be held against
	}
	if !trace.Exact {
		ancestors, err := t.repo.Ancestors(ctx, trace.Commit, mostAncestors)
		if err != nil {
			return err
		}
		candidates = append(candidates, ancestors...)
	}
	fewest := []Gap{{UnlistedFile, ".", "is not the verified tree, and the history shows no commit that the delivery was put on"}}
	compared := false
	for _, onto := range candidates {
		unlisted, bringsAll, err := t.changesSince(ctx, onto, trace.Commit)
		switch {
		case err != nil:
			return err
		case !bringsAll && onto != base:
		case len(unlisted) == 0:
			if !trace.Exact {
				trace.Onto = onto
			}
			return nil
		case !compared || len(unlisted) < len(fewest):
			fewest, compared = unlisted, true
		}
	}
	trace.Gaps = fewest
	return nil
}

// changesSince returns the changes that the manifest lacks, and whether all of its scripts are among the rest.
func (t *tracer) changesSince(ctx context.Context, onto, commit string) (unlisted []Gap, bringsAll bool, err error) {
	changes, err := t.repo.Diff(ctx, onto, commit)
	changed := map[string]bool{}
	for _, change := range changes {
		changed[change.Path] = true
		if _, listed := t.pieces[change.Path]; !listed {
			unlisted = append(unlisted, Gap{UnlistedFile, change.Path, fmt.Sprintf("changed since %.7s, and the manifest does not list it", onto)})
		}
	}
	return unlisted, len(t.scripts) > 0 && !slices.ContainsFunc(t.scripts, func(path string) bool { return !changed[path] }), err
}
