package git

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
)

// Traces is what has been done to a checkout since its last Sync.
type Traces struct {
	Touched []string // the tree's files that were written or removed, even if put back since
	Moved   []string // the tree's folders that were renamed, even if back again
	Created []string // files and links that the tree does not hold
}

// Traces compares the folder with what the host wrote there.
func (c *Checkout) Traces() (Traces, error) {
	var traces Traces
	if exact, err := c.voidOpened(); !exact {
		return traces, unwatchable(cmp.Or(err, errors.New("too many files were written in the checkout")))
	}
	unseen := maps.Clone(c.laid.Files)
	err := walk(c.dir, func(name string, info fs.FileInfo) error {
		switch now := stampOf(info); {
		case name == ".":
		case strings.EqualFold(info.Name(), ".git") || c.listing[name].Mode == Submodule:
			return fs.SkipDir
		case info.IsDir():
			// Writing in a folder sets both of its times alike; renaming it sets only one.
			if c.folders[name] && now != c.laid.Folders[name] && now.Changed != info.ModTime().UnixNano() {
				traces.Moved = append(traces.Moved, name)
			}
		case c.laid.Files[name].Stamp == now:
			delete(unseen, name)
		case c.listing[name].Mode == Absent:
			traces.Created = append(traces.Created, name)
		}
		return nil
	})
	traces.Touched = slices.Sorted(maps.Keys(unseen))
	slices.Sort(traces.Moved)
	slices.Sort(traces.Created)
	return traces, err
}

// voidOpened spoils the stamps of the files that may have been written without a trace, and reports whether it knows just which.
func (c *Checkout) voidOpened() (exact bool, err error) {
	if c.openings == nil {
		return true, nil
	}
	names, exact, err := c.openings.take()
	if !exact {
		names = slices.Collect(maps.Keys(c.laid.Files))
	}
	for _, name := range names {
		if file, known := c.laid.Files[name]; known {
			c.laid.Files[name] = written{Entry: file.Entry}
		}
	}
	return exact, err
}

func unwatchable(cause error) error {
	return fault.New("The cache is on a file system whose times can miss a write, and the kernel cannot watch so much of it.").
		Then("Have the operator put `cache_dir` on a local disk, or raise the `fs.inotify` limits.").With(cause.Error())
}
