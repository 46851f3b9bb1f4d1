package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// walk visits a folder, as ".", and all below it, without following links. It
// reads on every core, and visits one name at a time, each after its folder.
// For fs.SkipDir it leaves out what is below the name visited.
func walk(dir string, visit func(name string, info fs.FileInfo) error) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	w := &walker{dir: dir, visit: visit}
	w.helpers.SetLimit(runtime.GOMAXPROCS(0))
	return errors.Join(w.through("", []fs.FileInfo{root{info}}), w.helpers.Wait())
}

type root struct{ fs.FileInfo }

func (root) Name() string { return "." }

type walker struct {
	dir      string
	visit    func(string, fs.FileInfo) error
	visiting sync.Mutex
	helpers  errgroup.Group
}

func (w *walker) through(prefix string, entries []fs.FileInfo) error {
	for _, info := range entries {
		name := prefix + info.Name()
		if info.IsDir() && info.Mode().Perm()&0o700 != 0o700 {
			_ = os.Chmod(filepath.Join(w.dir, name), 0o755) // untrusted code has taken the owner's access away
		}
		w.visiting.Lock()
		err := w.visit(name, info)
		w.visiting.Unlock()
		if enter := func() error { return w.enter(name) }; err == nil && info.IsDir() && !w.helpers.TryGo(enter) {
			err = enter()
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func (w *walker) enter(name string) error {
	// Unlike os.Open, this does not try the folder on the poller, which costs as much as listing it.
	fd, err := syscall.Open(filepath.Join(w.dir, name), syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0)
	if errors.Is(err, syscall.ENAMETOOLONG) {
		return nil // too deep to belong to any tree, and removed with its parent
	} else if err != nil {
		return &fs.PathError{Op: "open", Path: filepath.Join(w.dir, name), Err: err}
	}
	folder := os.NewFile(uintptr(fd), filepath.Join(w.dir, name))
	entries, err := folder.Readdir(0)
	if _ = folder.Close(); err != nil {
		return err
	}
	if name == "." {
		return w.through("", entries)
	}
	return w.through(name+"/", entries)
}
