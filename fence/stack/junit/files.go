package junit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fencepost/fencepost/fence/stack"
)

// ErrNoReport means that no file matches.
var ErrNoReport = errors.New("there is none")

var errTooLarge = fmt.Errorf("the reports are over %d MiB", MaxBytes>>20)

// Read returns the cases of the reports that match a pattern in dir, where no
// step may be running. Its errors name nothing of the host.
func Read(dir, pattern string) ([]Case, error) {
	names, err := find(dir, pattern)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, ErrNoReport
	}
	r := reader{room: MaxBytes}
	for _, name := range names {
		if err := r.read(filepath.Join(dir, name)); err != nil {
			return nil, about(name, err)
		}
	}
	return r.cases, nil
}

// Clear removes what Read would take for a report, so that only a new one counts.
func Clear(dir, pattern string) error {
	names, err := find(dir, pattern)
	for _, name := range names {
		if err := os.Remove(filepath.Join(dir, name)); err != nil {
			return about(name, err)
		}
	}
	return err
}

func (r *reader) read(name string) error {
	switch info, err := os.Lstat(name); {
	case err != nil || !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case info.Size() > r.room:
		return errTooLarge
	default:
		r.room -= info.Size()
	}
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return r.parse(file)
}

// find lists all that matches but folders. It follows no link.
func find(dir, pattern string) ([]string, error) {
	base, _ := doublestar.SplitPattern(pattern)
	var names []string
	err := filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(dir, file)
		switch {
		case err != nil:
			return about(name, err)
		case entry.IsDir() && !stack.Within(name, base) && !stack.Within(base, name):
			return fs.SkipDir
		case entry.IsDir() || !doublestar.MatchUnvalidated(pattern, name):
		case len(names) == MaxFiles:
			return fmt.Errorf("over %d files match", MaxFiles)
		default:
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

func about(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%.200s: %w", name, err)
}
