package git

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// Checkout is a folder of a tree's files that untrusted code may write to.
// Its methods must not be called while such code is running.
type Checkout struct {
	repo    *Repo
	dir     string
	index   string // outside dir, so out of the sandbox's reach
	tree    string
	listing Listing
	folders map[string]bool
	written map[string]written
	synced  time.Time
}

// written is what the host put at a path, and the marks it left on disk.
type written struct {
	entry Entry
	stamp stamp
}

// stamp changes whenever a file does: no program can set a change time back.
type stamp struct {
	inode   uint64
	changed int64
}

// clockTick is the coarsest step of the clock that Linux stamps files with.
const clockTick = 10 * time.Millisecond

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{stat.Ino, changeTime(stat)}
}

// NewCheckout returns an empty checkout that keeps its files and its state under parent.
func (r *Repo) NewCheckout(parent string) (*Checkout, error) {
	home, err := os.MkdirTemp(parent, "checkout-")
	if err != nil {
		return nil, err
	}
	c := &Checkout{repo: r, dir: filepath.Join(home, "tree"), index: filepath.Join(home, "index")}
	return c, os.Mkdir(c.dir, 0o755)
}

// Dir is the folder that holds the files.
func (c *Checkout) Dir() string { return c.dir }

// Sync makes the folder hold exactly tree, rewriting only what differs.
func (c *Checkout) Sync(ctx context.Context, tree string) error {
	if err := c.load(ctx, tree); err != nil {
		return err
	}
	kept := make(map[string]written, len(c.listing))
	err := c.walk(func(name string, info fs.FileInfo) error {
		if info.IsDir() && c.folders[name] {
			return nil
		}
		if was, ok := c.written[name]; ok && was == (written{c.listing[name], stampOf(info)}) {
			kept[name] = was
			return nil
		}
		if err := sandbox.RemoveAll(filepath.Join(c.dir, name)); err != nil || !info.IsDir() {
			return err
		}
		return fs.SkipDir
	})
	c.written = kept
	if err != nil {
		return err
	}
	var missing []string
	for name := range c.listing {
		if _, ok := kept[name]; !ok {
			missing = append(missing, name)
		}
	}
	slices.Sort(missing)
	err = c.write(ctx, missing)
	c.synced = time.Now().Add(-clockTick)
	return err
}

func (c *Checkout) load(ctx context.Context, tree string) error {
	if tree == c.tree {
		return nil
	}
	c.tree = ""
	listing, err := c.repo.List(ctx, tree)
	if err != nil {
		return err
	}
	if _, err := c.repo.run(ctx, call{args: []string{"read-tree", "--end-of-options", tree}, env: c.env()}); err != nil {
		return err
	}
	c.tree, c.listing, c.folders = tree, listing, map[string]bool{}
	for name := range listing {
		for dir := path.Dir(name); dir != "." && !c.folders[dir]; dir = path.Dir(dir) {
			c.folders[dir] = true
		}
	}
	return nil
}

func (c *Checkout) env() []string {
	return []string{"GIT_INDEX_FILE=" + c.index, "GIT_WORK_TREE=" + c.dir}
}

// write checks out paths. By now the folder holds nothing but the tree's own files.
func (c *Checkout) write(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	checkoutIndex := call{args: []string{"checkout-index", "--index", "--force", "-z", "--stdin"}, dir: c.dir, env: c.env(), stdin: nulJoined(paths)}
	if _, err := c.repo.run(ctx, checkoutIndex); err != nil {
		return err
	}
	var newest int64
	for _, name := range paths {
		info, err := os.Lstat(filepath.Join(c.dir, name))
		if err != nil {
			return err
		}
		if c.listing[name].Mode != Submodule {
			c.written[name] = written{c.listing[name], stampOf(info)}
			newest = max(newest, c.written[name].stamp.changed)
		}
	}
	// A write within the same tick would leave the same stamp.
	time.Sleep(min(2*clockTick, time.Until(time.Unix(0, newest).Add(2*clockTick))))
	return nil
}

// Traces is what has been done to a checkout since its last Sync.
type Traces struct {
	Touched []string // the tree's files that were written or removed, even if put back since
	Moved   []string // the tree's folders that were renamed, even if back again
	Created []string // files and links that the tree does not hold
}

// Traces compares the folder with what the host wrote there.
func (c *Checkout) Traces() (Traces, error) {
	var traces Traces
	unseen := maps.Clone(c.written)
	err := c.walk(func(name string, info fs.FileInfo) error {
		was, known := c.written[name]
		switch {
		case strings.EqualFold(info.Name(), ".git") || c.listing[name].Mode == Submodule:
			if info.IsDir() {
				return fs.SkipDir
			}
		case info.IsDir():
			// Writing in a folder sets both of its times alike; renaming it sets only one.
			if changed := stampOf(info).changed; c.folders[name] && changed > c.synced.UnixNano() && changed != info.ModTime().UnixNano() {
				traces.Moved = append(traces.Moved, name)
			}
		case known && was.stamp == stampOf(info):
			delete(unseen, name)
		case c.listing[name].Mode == Absent:
			traces.Created = append(traces.Created, name)
		}
		return nil
	})
	traces.Touched = slices.Sorted(maps.Keys(unseen))
	return traces, err
}

// walk visits everything below the folder without following links. Untrusted
// code may have taken the owner's access to a folder away, so it is given back.
func (c *Checkout) walk(visit func(name string, info fs.FileInfo) error) error {
	return filepath.WalkDir(c.dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil && info.IsDir() && info.Mode().Perm()&0o700 != 0o700 {
			err = os.Chmod(file, 0o755)
		}
		if errors.Is(err, syscall.ENAMETOOLONG) {
			return fs.SkipDir // too deep to belong to any tree, and removed with its parent
		}
		if err != nil || file == c.dir {
			return err
		}
		return visit(file[len(c.dir)+1:], info)
	})
}
