package gh

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/go-github/v62/github"
)

// DefaultBranch stands for the tip of the default branch, where a commit is asked for.
const DefaultBranch = ""

// maxEntries is where GitHub cuts a folder's list, without saying so.
const maxEntries = 1000

// Entry is a file or a folder in a commit.
type Entry struct {
	Path   string
	Object string // the same for the same content
	Size   int
}

// Folder lists what a folder of a commit holds, which is nothing if there is no such folder. It lists all or fails.
func (r *Repo) Folder(ctx context.Context, commit, path string) ([]Entry, error) {
	_, listed, err := r.contents(ctx, commit, path)
	if len(listed) >= maxEntries {
		return nil, &RefusalError{fmt.Sprintf("%s has more than %d entries.", path, maxEntries-1)}
	}
	entries := make([]Entry, len(listed))
	for i, entry := range listed {
		entries[i] = Entry{Path: entry.GetPath(), Object: entry.GetSHA(), Size: entry.GetSize()}
	}
	return entries, err
}

// File returns a file of a commit, or nil if there is none.
func (r *Repo) File(ctx context.Context, commit, path string) ([]byte, error) {
	file, folder, err := r.contents(ctx, commit, path)
	if file == nil && folder == nil {
		return nil, err
	}
	if file.GetType() != "file" || file.GetEncoding() != "base64" {
		return nil, &RefusalError{path + " is not a regular file of at most 1 MB."}
	}
	text, err := file.GetContent()
	return []byte(text), err
}

// contents returns nothing for a path that is missing, and an error for a commit that is.
func (r *Repo) contents(ctx context.Context, commit, path string) (*github.RepositoryContent, []*github.RepositoryContent, error) {
	file, folder, _, err := r.client().Repositories.GetContents(ctx, r.Owner, r.Name, path, &github.RepositoryContentGetOptions{Ref: commit})
	if errors.Is(err, github.ErrPathForbidden) {
		return nil, nil, &RefusalError{path + " has two dots in a row."}
	}
	if words, _ := Refused(err); notFound(err) && (commit == DefaultBranch || !strings.Contains(words, "No commit found")) {
		return nil, nil, nil
	}
	return file, folder, err
}
