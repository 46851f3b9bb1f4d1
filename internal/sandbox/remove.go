package sandbox

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
)

// longestRelativePath keeps a removal far from the kernel's limits on the length
// of a path and on open files.
const longestRelativePath = 512

// RemoveAll removes a folder that a step wrote, whatever modes and depth the step
// left in it. It follows no links. No step may still be running in the folder.
func RemoveAll(dir string) error {
	if dir == "" {
		return nil
	}
	dir = filepath.Clean(dir)
	for pending := []string{dir}; len(pending) > 0; pending = pending[1:] {
		// Whatever fails here and matters fails again below, with its cause.
		_ = filepath.WalkDir(pending[0], func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return nil
			}
			_ = os.Chmod(path, 0o700)
			if len(path)-len(dir) <= longestRelativePath {
				return nil
			}
			if shallow := filepath.Join(dir, rand.Text()); os.Rename(path, shallow) == nil {
				pending = append(pending, shallow)
			}
			return fs.SkipDir
		})
	}
	return os.RemoveAll(dir)
}
