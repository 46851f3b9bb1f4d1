package stack

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"sync"

	"github.com/fencepost/fencepost/internal/git"
)

// Source reads a frozen tree out of git, so that no link in it is followed on the host.
type Source struct {
	// Readings, if set, is the folder in which Recall keeps what it is told.
	Readings string
	// Whole identifies the tree, and which of its files are foreign.
	Whole func() string

	repo    *git.Repo
	listing git.Listing
	files   []string // the regular ones that are not foreign, in order
}

// NewSource lists a tree. Files never returns a foreign path, such as one in a
// submodule: another repository's tests are no part of this one's suite.
func NewSource(ctx context.Context, repo *git.Repo, tree string, foreign func(path string) bool) (*Source, error) {
	listing, err := repo.List(ctx, tree)
	s := &Source{repo: repo, listing: listing, files: make([]string, 0, len(listing))}
	for path, entry := range listing {
		if entry.IsFile() && !foreign(path) {
			s.files = append(s.files, path)
		}
	}
	slices.Sort(s.files)
	s.Whole = sync.OnceValue(func() string { return Digest(tree, Digest(s.files...)) })
	return s, err
}

// Listing returns every entry of the tree. It must not be changed.
func (s *Source) Listing() git.Listing { return s.listing }

// Has reports whether the tree holds a regular file at path.
func (s *Source) Has(path string) bool { return s.listing[path].IsFile() }

// Files returns, in order, the regular files that match.
func (s *Source) Files(match func(path string) bool) []string {
	var files []string
	for _, path := range s.files {
		if match(path) {
			files = append(files, path)
		}
	}
	return files
}

// Read returns the contents of those paths that are regular files.
func (s *Source) Read(ctx context.Context, paths ...string) (map[string][]byte, error) {
	var ids []string
	for _, path := range paths {
		if s.Has(path) {
			ids = append(ids, s.listing[path].ID)
		}
	}
	blobs, err := s.repo.ReadBlobs(ctx, ids)
	contents := make(map[string][]byte, len(ids))
	for _, path := range paths {
		if s.Has(path) {
			contents[path] = blobs[s.listing[path].ID]
		}
	}
	return contents, err
}

// Digest identifies the names and contents of paths.
func (s *Source) Digest(paths ...string) string {
	var parts []string
	for _, path := range paths {
		parts = append(parts, path, s.listing[path].ID)
	}
	return Digest(parts...)
}

// Digest identifies a list of strings.
func Digest(parts ...string) string {
	hash := sha256.New()
	var next []byte
	for _, part := range parts {
		next = append(append(strconv.AppendInt(next[:0], int64(len(part)), 10), ':'), part...)
		hash.Write(next)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
