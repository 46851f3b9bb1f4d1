package program

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fencepost/fencepost/runner/harness"
)

const (
	maxStateBytes   = 128 << 20 // before it is compressed
	maxStateEntries = 10_000
)

var errStateTooLarge = errors.New("the program's state is too large")

// State is the files that a program keeps between turns, such as its conversation. They are
// untrusted, and only ever go back into a sandbox.
type State struct {
	// Keep is a pattern for the files under StateDir that the next run gets.
	Keep    string
	archive []byte
}

// Empty reports whether there are no files.
func (s *State) Empty() bool { return len(s.archive) == 0 }

// Memory implements harness.Harness.
func (s *State) Memory() ([]byte, error) { return s.archive, nil }

// Recall implements harness.Harness.
func (s *State) Recall(memory []byte) error {
	if s.archive = memory; s.Empty() {
		return nil
	}
	files, err := s.files()
	if err == nil {
		if own, _ := doublestar.Glob(files, s.Keep, doublestar.WithFilesOnly()); len(own) > 0 {
			return nil
		}
	}
	s.archive = nil
	return errors.New("what was kept is another harness's")
}

func (s *State) files() (fs.FS, error) {
	return zip.NewReader(bytes.NewReader(s.archive), int64(len(s.archive)))
}

func (s *State) lay(dir string) error {
	if s.Empty() {
		return os.Mkdir(dir, 0o700)
	}
	files, err := s.files()
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		return fmt.Errorf("lay out the program's state: %w", err)
	}
	return nil
}

// take keeps nothing of a state that is too large or cannot be read. The program then starts afresh, with its work intact.
func (s *State) take(dir string) {
	archive, err := pack(os.DirFS(dir), s.Keep)
	if err != nil || len(archive) > harness.MaxMemory {
		archive = nil
	}
	s.archive = archive
}

// pack takes only regular files, and follows no link. Nothing that could swap one for the other is still running.
func pack(dir fs.FS, keep string) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	room, entries, kept := int64(maxStateBytes), 0, false
	err := fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if entries++; entries > maxStateEntries {
			return errStateTooLarge
		}
		if err != nil || !entry.Type().IsRegular() || !doublestar.MatchUnvalidated(keep, name) {
			return err
		}
		from, err := dir.Open(name)
		if err != nil {
			return err
		}
		defer func() { _ = from.Close() }()
		to, err := archive.Create(name)
		if err != nil {
			return err
		}
		n, err := io.Copy(to, io.LimitReader(from, room+1))
		if room, kept = room-n, true; room < 0 {
			return errStateTooLarge
		}
		return err
	})
	if err = errors.Join(err, archive.Close()); err != nil || !kept {
		return nil, err
	}
	return packed.Bytes(), nil
}
