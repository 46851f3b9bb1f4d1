package papers

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/manifest"
)

// Clone is what to trace in a user's repository.
type Clone struct {
	Dir string
	// Rev defaults to HEAD with its working tree or, while HEAD is still the job's base, to the branch that holds the delivery.
	Rev string
	// Manifest is the manifest's own file. It and the papers beside it may lie in the working tree.
	Manifest string
}

// Trace traces the clone to a verified manifest, and writes nothing there.
func (c Clone) Trace(ctx context.Context, m *manifest.Manifest) (*Trace, error) {
	rev := c.Rev
	clone, err := git.OpenLocal(ctx, c.Dir)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "fencepost-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	repo, err := clone.Borrow(ctx, scratch)
	if err != nil {
		return nil, err
	}
	t := cloneTracer{newTracer(repo, m), clone}
	var holder string
	if t.from.tree != "" {
		if holder, err = clone.RefWithTree(ctx, t.from.tree); err != nil {
			return nil, err
		}
	}
	if head, _ := clone.Resolve(ctx, "HEAD"); rev == "" && head == t.from.base {
		rev = holder
	}
	trace, err := t.at(ctx, cmp.Or(rev, "HEAD"))
	switch {
	case err != nil:
		return nil, err
	case len(trace.Gaps) > 0:
		trace.Elsewhere, err = t.elsewhere(ctx, trace, holder)
	case rev == "":
		err = t.addUncommitted(ctx, trace, c.isPaper)
	}
	return trace, err
}

type cloneTracer struct {
	*tracer
	clone *git.Local
}

func (t cloneTracer) at(ctx context.Context, rev string) (*Trace, error) {
	commit, err := t.clone.Resolve(ctx, rev)
	if errors.Is(err, git.ErrNotFound) {
		return nil, fault.New("`%s` is no commit in that repository.", rev).Then("Give `--rev` a branch, tag or commit that is there; fetch it first if need be.")
	} else if err != nil {
		return nil, err
	}
	return t.trace(ctx, rev, commit)
}

// elsewhere returns the commit that merged the delivery, or else the ref that holds it, if it traces.
func (t cloneTracer) elsewhere(ctx context.Context, failed *Trace, holder string) (string, error) {
	var merged string
	if len(t.scripts) > 0 {
		commit, err := t.repo.LastChange(ctx, failed.Commit, t.scripts[0])
		if err != nil {
			return "", err
		}
		merged = commit[:min(12, len(commit))]
	}
	for _, rev := range []string{merged, holder} {
		if rev == "" {
			continue
		}
		if trace, err := t.at(ctx, rev); err != nil || len(trace.Gaps) == 0 {
			return rev, err
		}
	}
	return "", nil
}

// addUncommitted refuses what a package maker would pack from the working tree and not from the commit.
func (t cloneTracer) addUncommitted(ctx context.Context, trace *Trace, isPaper func(file string) bool) error {
	top := t.clone.Top(ctx)
	if top == "" {
		return nil
	}
	paths, err := t.clone.Uncommitted(ctx)
	for _, path := range paths {
		if _, listed := t.pieces[path]; listed {
			trace.gap(ChangedPiece, path, "has changes that are not committed")
		} else if !isPaper(filepath.Join(top, path)) {
			trace.gap(UnlistedFile, path, "has changes that are not committed, and the manifest does not list it")
		}
	}
	return err
}

func (c Clone) isPaper(file string) bool {
	found, err := os.Lstat(file)
	return err == nil && c.Manifest != "" && slices.ContainsFunc([]string{filepath.Base(c.Manifest), RecordFile, AccountFile}, func(name string) bool {
		paper, err := os.Stat(filepath.Join(filepath.Dir(c.Manifest), name))
		return err == nil && os.SameFile(found, paper)
	})
}

// CheckBeside holds the record and the account in dir, where they are present, against a manifest. It returns those that it read.
func CheckBeside(m *manifest.Manifest, dir string) (checked []string, err error) {
	for _, piece := range m.Pieces {
		if piece.Step != recordStep || piece.Name != RecordFile && piece.Name != AccountFile {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, piece.Name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, err
		case manifest.Digest(data) != piece.Digest:
			return nil, manifest.Refuse(ChangedPiece, "The %s beside it is not the one that was signed.", piece.Name)
		}
		checked = append(checked, piece.Name)
	}
	return checked, nil
}
