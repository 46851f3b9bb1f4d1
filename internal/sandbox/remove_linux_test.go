package sandbox_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/fencepost/fencepost/internal/sandbox"
)

func TestRemoveAll(t *testing.T) {
	dir, work := workFolder(t)
	outside := t.TempDir()
	kept := filepath.Join(outside, "kept")
	must(t, os.Mkdir(kept, 0o500))
	succeed(t, shell(`set -e; cd /work
		mkdir -p modules/a hidden/b; touch modules/a/file hidden/b/file; ln -s `+outside+` hidden/link; ln -s `+kept+` link
		deep=$(printf 'folder/%.0s' $(seq 400)); mkdir -p one/$deep two/$deep; chmod 000 two/$deep; mv two one/$deep
		chmod -R a-w modules; chmod 000 hidden/b/file hidden/b hidden /work`, work))
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(outside, link))

	for _, path := range []string{dir, dir, link + "/", ""} {
		must(t, sandbox.RemoveAll(path))
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if info, err := os.Stat(kept); err != nil || info.Mode().Perm() != 0o500 {
		t.Errorf("a link was followed: %v, %v", info, err)
	}
}
