package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Selection says what a snapshot takes.
type Selection struct {
	// Leftover reports whether a new file, which starts with head, is to be left behind.
	Leftover func(name string, head []byte) bool
	MaxFiles int
	MaxBytes int64
}

// ErrTooLarge means that the changes are past a Selection's limits.
var ErrTooLarge = errors.New("the changes are too large")

// Snapshot stores the folder's changes on top of the synced tree and returns
// the result. New files that the folder's .gitignore files name are left out.
//
// Git is shown only plain copies, in a folder of the host's: in the checkout
// itself it could meet a pipe that never ends or a nested repository's hooks.
func (c *Checkout) Snapshot(ctx context.Context, selection Selection) (string, error) {
	traces, err := c.Traces()
	if err != nil {
		return "", err
	}
	if len(traces.Touched)+len(traces.Created) == 0 {
		return c.repo.TreeOf(ctx, c.tree)
	}
	stage, err := c.newStage(selection.MaxBytes)
	if err != nil {
		return "", err
	}
	defer stage.close()

	created, err := c.unignored(ctx, stage, traces.Created)
	if err != nil {
		return "", err
	}
	created = slices.DeleteFunc(created, func(name string) bool { return selection.Leftover(name, stage.head(name, 16)) })
	changed := slices.Concat(traces.Touched, created)
	if len(created) > selection.MaxFiles {
		return "", ErrTooLarge
	}
	var removed, present []string
	var settings []Change
	for _, name := range changed {
		// Git would obey a new .gitattributes while storing the rest, and refuses some forms of these two.
		if base := strings.ToLower(path.Base(name)); (base == ".gitattributes" || base == ".gitmodules") && stage.stat(name) != nil {
			id, err := c.repo.WriteBlob(ctx, stage.head(name, 1<<20))
			if err != nil {
				return "", err
			}
			settings = append(settings, Change{Path: name, After: Entry{File, id}})
			continue
		}
		copied, err := stage.copy(name)
		switch {
		case err != nil:
			return "", err
		case copied:
			present = append(present, name)
		case c.listing[name].Mode != Absent:
			removed = append(removed, name)
		}
	}
	// Removals go first, and by force, as a folder or a link may have taken a file's place.
	tree := c.tree
	if len(removed) > 0 {
		if tree, err = c.repo.editTree(ctx, tree, stage.call(removed, "update-index", "--force-remove", "-z", "--stdin")); err != nil {
			return "", err
		}
	}
	if tree, err = c.repo.editTree(ctx, tree, stage.call(present, "update-index", "--add", "--replace", "-z", "--stdin")); err != nil {
		return "", err
	}
	return c.repo.Apply(ctx, tree, settings)
}

func (c *Checkout) unignored(ctx context.Context, stage *stage, created []string) ([]string, error) {
	if len(created) == 0 {
		return nil, nil
	}
	for folder := range foldersOf(slices.Values(created)) {
		if _, err := stage.copy(path.Join(folder, ".gitignore")); err != nil {
			return nil, err
		}
	}
	asked := make([]string, len(created))
	for i, name := range created {
		asked[i] = "./" + name // a leading colon would read as pathspec magic
	}
	output, err := c.repo.run(ctx, stage.call(asked, "check-ignore", "--no-index", "-z", "--stdin"))
	if err != nil && !saidNo(err) {
		return nil, err
	}
	ignored := map[string]bool{}
	for _, name := range fields(output) {
		ignored[strings.TrimPrefix(name, "./")] = true
	}
	return slices.DeleteFunc(created, func(name string) bool { return ignored[name] }), nil
}

// stage is the host's folder of copies.
type stage struct {
	from   *os.Root
	dir    string
	room   int64
	copied map[string]bool
}

func (c *Checkout) newStage(room int64) (*stage, error) {
	dir, err := os.MkdirTemp(c.place.home, "stage-")
	if err != nil {
		return nil, err
	}
	from, err := os.OpenRoot(c.dir)
	return &stage{from: from, dir: dir, room: room, copied: map[string]bool{}}, err
}

func (s *stage) close() {
	_ = s.from.Close()
	_ = os.RemoveAll(s.dir)
}

func (s *stage) call(paths []string, args ...string) call {
	return call{args: args, dir: s.dir, env: []string{"GIT_WORK_TREE=" + s.dir}, stdin: nulJoined(paths)}
}

// stat describes name, or returns nil when it is missing or lies behind a link.
func (s *stage) stat(name string) fs.FileInfo {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := s.from.Lstat(dir); err != nil || !info.IsDir() {
			return nil
		}
	}
	info, _ := s.from.Lstat(name)
	return info
}

func (s *stage) head(name string, size int64) []byte {
	if info := s.stat(name); info == nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := s.from.Open(name)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, size))
	return head
}

// copy stages a file or a link, and reports false for anything else.
func (s *stage) copy(name string) (bool, error) {
	info := s.stat(name)
	if info == nil || info.Mode().Type()&^fs.ModeSymlink != 0 {
		return false, nil
	}
	if s.copied[name] {
		return true, nil
	}
	s.copied[name] = true
	if s.room -= info.Size(); s.room < 0 {
		return false, ErrTooLarge
	}
	target := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return false, err
	}
	if !info.Mode().IsRegular() {
		link, err := s.from.Readlink(name)
		if err != nil {
			return false, err
		}
		return true, os.Symlink(link, target)
	}
	mode := info.Mode().Perm() | 0o600
	if mode != info.Mode().Perm() {
		if err := s.from.Chmod(name, mode); err != nil {
			return false, err
		}
	}
	data, err := s.from.ReadFile(name)
	if err != nil {
		return false, fmt.Errorf("read the checkout: %w", err)
	}
	return true, os.WriteFile(target, data, mode)
}
