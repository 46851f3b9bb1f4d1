// Package disk keeps the folders that Fencepost can make again within bounds.
//
// Whoever uses such a folder holds it, with a lock that the kernel drops when
// the process dies. A folder that nobody holds may be removed at any moment, by
// any process, so pruning is safe beside running jobs and a crash leaves nothing for good.
package disk

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// Holds is a set of folders in use. The zero value is empty. It is safe for concurrent use.
type Holds struct {
	mu   sync.Mutex
	held map[string]*os.File
}

// Hold keeps dir from being removed until Release, and notes that it was used.
// If dir is not there, the error is fs.ErrNotExist.
func (h *Holds) Hold(dir string) error { return h.hold(dir, syscall.LOCK_SH) }

func (h *Holds) hold(dir string, how int) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.held[dir] != nil {
		return nil
	}
	folder, err := lock(dir, how)
	if err != nil {
		return err
	}
	if h.held == nil {
		h.held = map[string]*os.File{}
	}
	h.held[dir] = folder
	noteUse(dir)
	return nil
}

// noteUse has a Pruner measure dir again, and remove it later than others. Nothing else depends on it.
func noteUse(dir string) { _ = os.Chtimes(dir, time.Time{}, time.Now()) }

// Make holds dir, and creates it if need be.
func (h *Holds) Make(dir string) error { return h.make(dir, syscall.LOCK_SH) }

// Claim is Make for a folder that nobody else may have at the same time. It reports false if someone has.
func (h *Holds) Claim(dir string) (bool, error) {
	err := h.make(dir, syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

func (h *Holds) make(dir string, how int) error {
	for {
		if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
			return err
		}
		// One that was there may be removed again before it is held.
		if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		if err := h.hold(dir, how); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
}

// MakeTemp makes and holds a new folder in parent, whose name starts with prefix.
func (h *Holds) MakeTemp(parent, prefix string) (string, error) {
	dir := filepath.Join(parent, prefix+rand.Text()[:10])
	return dir, h.Make(dir)
}

// Release lets go of every folder.
func (h *Holds) Release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for dir, folder := range h.held {
		noteUse(dir) // it may have grown since it was last measured
		unlock(folder)
	}
	h.held = nil
}

func lock(dir string, how int) (*os.File, error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(folder.Fd()), how)
	if err == nil && !stillAt(folder, dir) {
		err = fs.ErrNotExist
	}
	if err != nil {
		unlock(folder)
		return nil, err
	}
	return folder, nil
}

func stillAt(folder *os.File, dir string) bool {
	locked, err := folder.Stat()
	there, missing := os.Stat(dir)
	return err == nil && missing == nil && os.SameFile(locked, there)
}

func unlock(folder *os.File) {
	// Closing alone is not enough while a child that is being started shares the descriptor.
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_UN)
	_ = folder.Close()
}

// Remove removes a folder or a file unless someone holds it, and reports whether it did.
func Remove(path string) (bool, error) {
	folder, err := lock(path, syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer unlock(folder)
	// Under its own name it is whole or absent, even if this process dies here.
	doomed := filepath.Join(filepath.Dir(path), Partial+rand.Text()[:10])
	if err := os.Rename(path, doomed); err != nil {
		return false, err
	}
	return true, sandbox.RemoveAll(doomed)
}

// Partial starts the name of a folder that is being filled or removed.
const Partial = "partial-"
