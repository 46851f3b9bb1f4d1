package git

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Mode is the kind of a tree's entry.
type Mode string

// The modes that git stores.
const (
	Absent     Mode = ""
	File       Mode = "100644"
	Executable Mode = "100755"
	Link       Mode = "120000"
	Submodule  Mode = "160000"
)

// Entry is what a tree holds at one path. The zero value is nothing.
type Entry struct {
	Mode Mode
	ID   string
}

// IsFile reports whether the entry is a regular file.
func (e Entry) IsFile() bool { return e.Mode == File || e.Mode == Executable }

// Listing maps each path of a tree to its entry. Folders are implied.
type Listing map[string]Entry

// Folders returns the tree's folders, with "." for its root.
func (l Listing) Folders() map[string]bool { return foldersOf(maps.Keys(l)) }

// attributes returns the tree's .gitattributes files.
func (l Listing) attributes() Listing {
	found := Listing{}
	for name, entry := range l {
		if strings.HasSuffix(name, ".gitattributes") {
			found[name] = entry
		}
	}
	return found
}

func foldersOf(names iter.Seq[string]) map[string]bool {
	folders := map[string]bool{".": true}
	for name := range names {
		for end := strings.LastIndexByte(name, '/'); end > 0 && !folders[name[:end]]; end = strings.LastIndexByte(name[:end], '/') {
			folders[name[:end]] = true
		}
	}
	return folders
}

// List returns every path of a tree or commit.
func (r *Repo) List(ctx context.Context, tree string) (Listing, error) {
	output, err := r.about(ctx, []string{tree}, "ls-tree", "-r", "-z", "--full-tree")
	lines := fields(output)
	listing := make(Listing, len(lines))
	for _, line := range lines {
		meta, path, _ := strings.Cut(line, "\t")
		listing[path] = Entry{Mode(meta[:len(File)]), meta[strings.LastIndexByte(meta, ' ')+1:]}
	}
	return listing, err
}

// Change is one path that differs between two trees.
type Change struct {
	Path           string
	Before, After  Entry
	Added, Removed int // lines
}

// Diff compares two trees or commits. A rename is a removal and an addition.
func (r *Repo) Diff(ctx context.Context, before, after string) ([]Change, error) {
	output, err := r.about(ctx, []string{before, after}, "diff-tree", "-r", "-z", "--raw", "--numstat", "--no-renames", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	// Each change has two raw fields, and then, after all of those, one line of counts.
	parts := fields(output)
	changes := make([]Change, len(parts)/3)
	for i := range changes {
		raw := strings.Fields(strings.TrimPrefix(parts[2*i], ":"))
		counts := strings.SplitN(parts[2*len(changes)+i], "\t", 3)
		added, _ := strconv.Atoi(counts[0]) // "-" for a binary file
		removed, _ := strconv.Atoi(counts[1])
		changes[i] = Change{parts[2*i+1], rawEntry(raw[0], raw[2]), rawEntry(raw[1], raw[3]), added, removed}
	}
	return changes, nil
}

// Patch returns the difference between two trees as a person would read it.
// Every file is shown as text: one NUL byte would otherwise hide a whole script.
func (r *Repo) Patch(ctx context.Context, before, after string) (string, error) {
	patch, err := r.about(ctx, []string{before, after}, "diff-tree", "-r", "--patch", "--text", "--unified=10", "--find-renames")
	return strings.ToValidUTF8(strings.ReplaceAll(patch, "\x00", "\uFFFD"), "\uFFFD"), err
}

// Renames maps each path that git takes for a renamed one to its old name.
func (r *Repo) Renames(ctx context.Context, before, after string) (map[string]string, error) {
	output, err := r.about(ctx, []string{before, after}, "diff-tree", "-r", "-z", "--name-status", "--find-renames", "--diff-filter=R")
	renames := map[string]string{}
	for parts := fields(output); len(parts) >= 3; parts = parts[3:] {
		renames[parts[2]] = parts[1]
	}
	return renames, err
}

func rawEntry(mode, id string) Entry {
	if mode == "000000" {
		return Entry{}
	}
	return Entry{Mode(mode), id}
}

// Apply returns the tree that base becomes when each change's path takes its After entry.
func (r *Repo) Apply(ctx context.Context, base string, changes []Change) (string, error) {
	tree, err := r.TreeOf(ctx, base)
	if err != nil || len(changes) == 0 {
		return tree, err
	}
	lines := make([]string, len(changes))
	for i, change := range changes {
		if change.After.Mode == Absent {
			lines[i] = fmt.Sprintf("0 %s\t%s", tree, change.Path) // mode 0 removes; the id only has to be well formed
		} else {
			lines[i] = fmt.Sprintf("%s %s\t%s", change.After.Mode, change.After.ID, change.Path)
		}
	}
	return r.memo.recall([]string{tree}, "apply\x00"+strings.Join(lines, "\x00"), func() (string, error) {
		return r.editTree(ctx, tree, call{args: []string{"update-index", "-z", "--index-info"}, stdin: nulJoined(lines)})
	})
}

// WriteTree stores files, by path, as a tree of their own.
func (r *Repo) WriteTree(ctx context.Context, files map[string][]byte) (string, error) {
	var changes []Change
	for path, data := range files {
		id, err := r.WriteBlob(ctx, data)
		if err != nil {
			return "", err
		}
		changes = append(changes, Change{Path: path, After: Entry{File, id}})
	}
	return r.NewTree(ctx, changes)
}

// NewTree returns a tree of nothing but the changes' After entries.
func (r *Repo) NewTree(ctx context.Context, changes []Change) (string, error) {
	empty, err := trimmed(r.git(ctx, "mktree"))
	if err != nil {
		return "", err
	}
	return r.Apply(ctx, empty, changes)
}

// Import stores a folder of the user's own as a tree, less what its .gitignore files name.
func (r *Repo) Import(ctx context.Context, dir string) (string, error) {
	empty, err := r.NewTree(ctx, nil)
	if err != nil {
		return "", err
	}
	return r.editTree(ctx, empty, call{args: []string{"add", "--all"}, dir: dir, env: []string{"GIT_WORK_TREE=."}})
}

// editTree runs edit on a private index that holds base, and returns the resulting tree.
func (r *Repo) editTree(ctx context.Context, base string, edit call) (string, error) {
	return r.withIndex(ctx, base, func(index string) error {
		edit.env = append(edit.env, index)
		_, err := r.run(ctx, edit)
		return err
	})
}

// withIndex is editTree for an edit of several steps, which is given the variable that names the index.
func (r *Repo) withIndex(ctx context.Context, base string, edit func(index string) error) (string, error) {
	dir, err := os.MkdirTemp("", "fencepost-index-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(dir, "index")}
	if _, err := r.run(ctx, call{args: []string{"read-tree", "--end-of-options", base}, env: index}); err != nil {
		return "", err
	}
	if err := edit(index[0]); err != nil {
		return "", err
	}
	return trimmed(r.run(ctx, call{args: []string{"write-tree"}, env: index}))
}
