package git

import (
	"io/fs"
	"os"
	"syscall"
	"time"
)

// stamp changes whenever a file or a folder does: no program can set a change time back.
type stamp struct {
	Inode   uint64
	Changed int64
}

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{stat.Ino, changeTime(stat)}
}

func stampAt(path string) (stamp, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}, err
	}
	return stampOf(info), nil
}

func touch(path string) error {
	now := time.Now()
	return os.Chtimes(path, now, now)
}

// awaitTick returns once the clock of a path's file system has moved on.
// Until then a write would leave the same stamp as the one before it.
func awaitTick(path string) error {
	var first stamp
	for {
		if err := touch(path); err != nil {
			return err
		}
		switch now, err := stampAt(path); {
		case err != nil:
			return err
		case first == stamp{}:
			first = now
		case now != first:
			return nil
		default:
			time.Sleep(time.Millisecond)
		}
	}
}
