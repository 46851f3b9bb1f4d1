package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll removes a folder that a step wrote, whatever modes the step left in
// it. It follows no links.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
