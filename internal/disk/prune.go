package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"
)

// Free returns how many bytes this user can still write on a folder's file system.
func Free(dir string) (int64, error) {
	var system syscall.Statfs_t
	err := syscall.Statfs(dir, &system)
	return int64(system.Bavail) * int64(system.Bsize), err //nolint:unconvert // its type differs between systems
}

// Find lists what lies in dir at a path that matches, name by name, the patterns. It follows no links.
func Find(dir string, patterns ...*regexp.Regexp) (paths []string) {
	if len(patterns) == 0 {
		return []string{dir}
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed cannot be removed
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 && patterns[0].MatchString(entry.Name()) {
			paths = append(paths, Find(filepath.Join(dir, entry.Name()), patterns[1:]...)...)
		}
	}
	return paths
}

// Sweep removes those of paths that nobody holds, and returns how many that was.
func Sweep(paths []string) (removed int, err error) {
	for _, path := range paths {
		gone, failure := Remove(path)
		if err = errors.Join(err, failure); gone {
			removed++
		}
	}
	return removed, err
}

// Pruner keeps a set of folders and files within a size. It is not safe for concurrent use.
type Pruner struct {
	// Unchanging matches the names of folders that stay as they were made, and so are measured only once. It may be nil.
	Unchanging *regexp.Regexp
	known      map[string]entry
}

type entry struct {
	path string
	used time.Time
	size int64
}

// Prune removes paths, the least recently held first, until they fit in limit
// or only held ones are left. It returns the size of those that stay.
func (p *Pruner) Prune(paths []string, limit int64) (size int64, err error) {
	var entries []entry
	known := map[string]entry{}
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err != nil {
			continue // another process has removed it
		}
		e, measured := p.known[path]
		unchanging := info.IsDir() && p.Unchanging != nil && p.Unchanging.MatchString(info.Name())
		if !measured || !unchanging && !e.used.Equal(info.ModTime()) {
			e = entry{path: path, size: Size(path)}
		}
		e.used = info.ModTime()
		entries, known[path], size = append(entries, e), e, size+e.size
	}
	p.known = known
	slices.SortFunc(entries, func(a, b entry) int { return a.used.Compare(b.used) })
	for _, e := range entries {
		if size <= limit {
			break
		}
		gone, failure := Remove(e.path)
		if err = errors.Join(err, failure); gone {
			size -= e.size
		}
	}
	return size, err
}

// Size returns the room that a folder or a file takes on its disk.
func Size(path string) (size int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return nil
	})
	return size
}
