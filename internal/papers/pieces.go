package papers

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/manifest"
)

// The steps that a piece can come from.
const (
	writeStep  = "write"  // a script: the writer added, changed or removed it
	suiteStep  = "suite"  // a file of a suite that was given apart from the base, and travels with the scripts
	recordStep = "record" // the record and the account
)

// changePieces returns a piece for each path in which delivery differs from base.
func changePieces(ctx context.Context, repo *git.Repo, base, frozen, delivery string) ([]manifest.Piece, error) {
	changes, err := repo.Diff(ctx, base, delivery)
	if err != nil {
		return nil, err
	}
	scripts, err := repo.Diff(ctx, frozen, delivery)
	if err != nil {
		return nil, err
	}
	written, entries := map[string]bool{}, git.Listing{}
	for _, script := range scripts {
		written[script.Path] = true
	}
	for _, change := range changes {
		entries[change.Path] = change.After
	}
	described, err := describe(ctx, repo, entries)
	if err != nil {
		return nil, err
	}
	pieces := make([]manifest.Piece, len(changes))
	for i, change := range changes {
		pieces[i] = described[change.Path]
		pieces[i].Step = suiteStep
		if written[change.Path] {
			pieces[i].Step = writeStep
		}
	}
	return pieces, nil
}

// describe gives each entry's piece, with no step. Signing and tracing both use it, so they cannot disagree.
func describe(ctx context.Context, repo *git.Repo, entries git.Listing) (map[string]manifest.Piece, error) {
	var ids []string
	for _, entry := range entries {
		if entry.IsFile() || entry.Mode == git.Link {
			ids = append(ids, entry.ID)
		}
	}
	slices.Sort(ids)
	blobs, err := repo.ReadBlobs(ctx, slices.Compact(ids))
	if err != nil {
		return nil, err
	}
	pieces := make(map[string]manifest.Piece, len(entries))
	for path, entry := range entries {
		piece := pieceOf(nameOf(path), entry, blobs[entry.ID])
		if entry.IsFile() && piece.Name == path && manifest.IsPath(path) {
			piece.Path = &path // the format's readers would lay out anything with a path as a plain file
		}
		pieces[path] = piece
	}
	return pieces, nil
}

const removedRef = "git:removed"

// pieceOf puts the mode in the ref, so that a change of mode alone is neither reuse nor a match.
func pieceOf(name string, entry git.Entry, content []byte) manifest.Piece {
	piece := manifest.Piece{
		Name: name, MediaType: "application/octet-stream", Ref: "git:" + string(entry.Mode) + ":" + entry.ID,
		Size: int64(len(content)), Digest: manifest.Digest(content),
	}
	switch {
	case entry.Mode == git.Absent:
		piece.Ref = removedRef
	case entry.Mode == git.Link:
		piece.MediaType = "inode/symlink"
	case entry.IsFile() && utf8.Valid(content) && !bytes.Contains(content, []byte{0}):
		piece.MediaType = "text/plain"
	}
	return piece
}

// nameOf quotes a path that JSON cannot hold, and one that would be taken for such a quoted path.
func nameOf(path string) string {
	if !utf8.ValidString(path) || strings.HasPrefix(path, `"`) {
		return strconv.QuoteToASCII(path)
	}
	return path
}

func pathOf(piece manifest.Piece) string {
	if path, err := strconv.Unquote(piece.Name); err == nil && piece.Name[0] == '"' {
		return path
	}
	return piece.Name
}

// origin is the commit that a job started from, and the tree that the host verified.
type origin struct{ base, tree string }

const baseInput, treeInput = "git:base:", "git:tree:"

func paperPiece(name, blob string, content []byte, from origin) manifest.Piece {
	piece := pieceOf(name, git.Entry{Mode: git.File, ID: blob}, content)
	piece.Step, piece.MediaType = recordStep, "text/markdown"
	if name == RecordFile {
		piece.MediaType, piece.ProducedFrom = "application/json", []string{baseInput + from.base, treeInput + from.tree}
	}
	return piece
}

func originOf(m *manifest.Manifest) (from origin) {
	for _, piece := range m.Pieces {
		if piece.Step != recordStep {
			continue
		}
		for _, input := range piece.ProducedFrom {
			if base, ok := strings.CutPrefix(input, baseInput); ok {
				from.base = base
			} else if tree, ok := strings.CutPrefix(input, treeInput); ok {
				from.tree = tree
			}
		}
	}
	return from
}
