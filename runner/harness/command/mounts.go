package command

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/runner/harness/program"
)

// cover lays an empty folder or file over each of the host's private paths that a mount would show,
// as `~/.local` shows the database with the signing key.
func (c *command) cover(l *program.Launch, emptyDir string) {
	for _, mount := range c.mounts {
		shown, err := filepath.EvalSymlinks(mount.Source)
		if err != nil {
			continue // the sandbox refuses it
		}
		var covered []string
		for _, path := range realPaths(c.private) {
			below, inside := strings.CutPrefix(path, shown+"/")
			info, err := os.Stat(path)
			if !inside || err != nil || slices.ContainsFunc(covered, func(dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }) {
				continue
			}
			if target := filepath.Join(mount.Target, below); info.IsDir() {
				covered, l.Mounts = append(covered, path), append(l.Mounts, sandbox.Mount{Source: emptyDir, Target: target})
			} else {
				l.AddFile(target, nil)
			}
		}
	}
}

// realPaths returns those that exist, with links resolved, and each folder before what it holds.
func realPaths(paths []string) (found []string) {
	for _, path := range paths {
		if path, err := filepath.EvalSymlinks(path); err == nil {
			found = append(found, path)
		}
	}
	slices.Sort(found)
	return found
}
