package stack

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/fencepost/fencepost/internal/git"
)

// Source reads a frozen tree out of git, so that no link in it is followed on the host.
type Source struct {
	repo    *git.Repo
	listing git.Listing
	paths   []string
}

// NewSource lists a tree. Files never returns a foreign path, such as one in a
// submodule: another repository's tests are no part of this one's suite.
func NewSource(ctx context.Context, repo *git.Repo, tree string, foreign func(path string) bool) (*Source, error) {
	listing, err := repo.List(ctx, tree)
	return &Source{repo, listing, slices.DeleteFunc(slices.Sorted(maps.Keys(listing)), foreign)}, err
}

// Listing returns every entry of the tree. It must not be changed.
func (s *Source) Listing() git.Listing { return s.listing }

// Has reports whether the tree holds a regular file at path.
func (s *Source) Has(path string) bool { return s.listing[path].IsFile() }

// Files returns, in order, the regular files that match.
func (s *Source) Files(match func(path string) bool) []string {
	var files []string
	for _, path := range s.paths {
		if s.Has(path) && match(path) {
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
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}
