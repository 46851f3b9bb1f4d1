package git

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// openings learns from the kernel which files of a checkout were opened for
// writing. It is for file systems whose stamps can miss a write.
type openings struct {
	events  int
	folders map[int]string // by watch
}

func newOpenings() (*openings, error) {
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, unwatchable(err)
	}
	return &openings{events, map[int]string{}}, nil
}

// watch covers the files directly in folders, and forgets what has been opened so far.
func (o *openings) watch(root string, folders map[string]bool) error {
	clear(o.folders)
	for name := range folders {
		watch, err := unix.InotifyAddWatch(o.events, filepath.Join(root, name), unix.IN_CLOSE_WRITE|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
		if err != nil {
			return unwatchable(err)
		}
		o.folders[watch] = name
	}
	_, _, err := o.take()
	return err
}

// take returns the files that were opened since it was last called, and whether those are all.
func (o *openings) take() (names []string, all bool, err error) {
	all = true
	for buffer := make([]byte, 64<<10); ; {
		size, err := unix.Read(o.events, buffer)
		if errors.Is(err, unix.EAGAIN) {
			return names, all, nil
		} else if err != nil {
			return nil, false, err
		}
		for rest := buffer[:size]; len(rest) > 0; {
			var event unix.InotifyEvent
			start, err := binary.Decode(rest, binary.NativeEndian, &event)
			if err != nil {
				return nil, false, err
			}
			end := start + int(event.Len)
			if folder, watched := o.folders[int(event.Wd)]; watched && event.Mask&unix.IN_CLOSE_WRITE != 0 {
				names = append(names, path.Join(folder, string(bytes.TrimRight(rest[start:end], "\x00"))))
			}
			all, rest = all && event.Mask&unix.IN_Q_OVERFLOW == 0, rest[end:]
		}
	}
}

func (o *openings) close() { _ = unix.Close(o.events) }
