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

	"github.com/fencepost/fencepost/internal/sandbox"
)

// Checkout is a folder of a tree's files that untrusted code may write to.
// Its methods must not be called while such code is running.
type Checkout struct {
	repo  *Repo
	place *place
	dir   string
	// These two lie outside dir, and so out of the sandbox's reach.
	index, plainFolder string

	tree     string
	listing  Listing
	folders  map[string]bool // the tree's, with "."
	openings *openings       // nil where stamps show every write
	laid     *laid           // nil until the first Sync
}

// laid is what the host has put in a checkout, and the marks that it left on disk.
type laid struct {
	Files   map[string]written
	Folders map[string]stamp
	Indexed string // the tree in the index
	// Attributes is the .gitattributes files, which decide the bytes that a blob is written as.
	Attributes Listing
}

type written struct {
	Entry Entry
	Stamp stamp
}

// Checkout returns a checkout that holds anything at all until its first Sync.
func (s Shelf) Checkout() (*Checkout, error) {
	p, err := s.claim("checkout")
	if err != nil {
		return nil, err
	}
	in := func(name string) string { return filepath.Join(p.home, name) }
	c := &Checkout{repo: s.Repo, place: p, dir: in("tree"), index: in("index"), plainFolder: in("plain")}
	if !p.kept && !stampsEveryWrite(p.home) {
		if c.openings, err = newOpenings(); err != nil {
			p.leave()
			return nil, err
		}
	}
	return c, nil
}

// Close gives the checkout back, with nothing in it that the host did not write.
func (c *Checkout) Close() {
	if c.place.kept && c.laid != nil && c.sweep() == nil {
		c.place.leaveNotes(c.laid)
	}
	if c.openings != nil {
		c.openings.close()
	}
	c.laid, c.openings = nil, nil
	c.place.leave()
}

// Dir is the folder that holds the files.
func (c *Checkout) Dir() string { return c.dir }

// Sync makes the folder hold exactly tree, rewriting only what differs.
func (c *Checkout) Sync(ctx context.Context, tree string) error {
	if err := c.adopt(); err != nil {
		return err
	}
	if _, err := c.voidOpened(); err != nil {
		return err
	}
	if err := c.load(ctx, tree); err != nil {
		return err
	}
	if err := c.sweep(); err != nil {
		return err
	}
	if err := c.write(ctx); err != nil {
		return err
	}
	for name := range c.folders {
		if _, unchanged := c.laid.Folders[name]; unchanged {
			continue
		}
		var err error
		if c.laid.Folders[name], err = stampAt(filepath.Join(c.dir, name)); err != nil {
			return err
		}
	}
	if c.openings != nil {
		if err := c.openings.watch(c.dir, c.folders); err != nil {
			return err
		}
	}
	return awaitTick(c.plainFolder)
}

// adopt takes over what the last user left, or starts from nothing.
func (c *Checkout) adopt() error {
	if c.laid != nil {
		return nil
	}
	var left laid
	found, err := c.place.takeNotes(&left)
	if err == nil && !found {
		left, err = laid{}, errors.Join(os.Mkdir(c.plainFolder, 0o755), os.Mkdir(c.dir, 0o755))
	}
	if err == nil {
		c.laid = &left
	}
	return err
}

func (c *Checkout) load(ctx context.Context, tree string) error {
	if tree == c.tree {
		return nil
	}
	listing, err := c.repo.List(ctx, tree)
	if err != nil {
		return err
	}
	c.tree, c.listing, c.folders = tree, listing, listing.Folders()
	if attributes := listing.attributes(); !maps.Equal(attributes, c.laid.Attributes) {
		c.laid.Files, c.laid.Attributes = nil, attributes
	}
	return nil
}

// sweep removes all but the tree's files and folders as the host made them.
func (c *Checkout) sweep() error {
	plain, err := traitsOf(c.plainFolder)
	if err != nil {
		return err
	}
	files, folders := make(map[string]written, len(c.listing)), make(map[string]stamp, len(c.folders))
	err = walk(c.dir, func(name string, info fs.FileInfo) error {
		now := written{c.listing[name], stampOf(info)}
		switch isOwn := info.IsDir() && c.folders[name]; {
		case isOwn && c.laid.Folders[name] == now.Stamp:
			folders[name] = now.Stamp
			return nil
		case isOwn:
			if traits, err := traitsOf(filepath.Join(c.dir, name)); err == nil && traits == plain {
				return touch(filepath.Join(c.dir, name))
			}
		case c.laid.Files[name] == now:
			files[name] = now
			return nil
		}
		delete(folders, path.Dir(name))
		if err := sandbox.RemoveAll(filepath.Join(c.dir, name)); err != nil {
			return err
		}
		return fs.SkipDir
	})
	c.laid.Files, c.laid.Folders = files, folders
	return errors.Join(err, os.MkdirAll(c.dir, 0o755))
}

// write checks out what is missing. By now the folder holds nothing but the tree's own files.
func (c *Checkout) write(ctx context.Context) error {
	if c.laid.Indexed != c.tree {
		c.laid.Indexed = ""
		// This keeps what the index knows of unchanged files, so that `git status` need not read them.
		if err := c.onIndex(ctx, nil, "read-tree", "-i", "--reset", "--end-of-options", c.tree); err != nil {
			return err
		}
		c.laid.Indexed = c.tree
	}
	if len(c.laid.Files) == len(c.listing) {
		return nil
	}
	var missing []string
	for name := range c.listing {
		if _, there := c.laid.Files[name]; !there {
			missing = append(missing, name)
		}
	}
	slices.Sort(missing)
	for folder := range foldersOf(slices.Values(missing)) {
		delete(c.laid.Folders, folder)
	}
	if err := c.onIndex(ctx, missing, "checkout-index", "--index", "--force", "-z", "--stdin"); err != nil {
		return err
	}
	for _, name := range missing {
		stamp, err := stampAt(filepath.Join(c.dir, name))
		if err != nil {
			return err
		}
		if c.listing[name].Mode != Submodule {
			c.laid.Files[name] = written{c.listing[name], stamp}
		}
	}
	return nil
}

func (c *Checkout) onIndex(ctx context.Context, paths []string, args ...string) error {
	_ = os.Remove(c.index + ".lock") // a git that was cancelled leaves it
	_, err := c.repo.run(ctx, call{args: args, dir: c.dir, env: []string{"GIT_INDEX_FILE=" + c.index, "GIT_WORK_TREE=" + c.dir}, stdin: nulJoined(paths)})
	return err
}
