package sandbox

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// fileOverhead is charged for each file, so that empty ones are not free.
const fileOverhead = 4096

type fileID struct{ device, inode uint64 }

func idOf(stat unix.Stat_t) fileID { return fileID{stat.Dev, stat.Ino} }

func spaceOf(stat unix.Stat_t) int64 { return stat.Blocks*512 + fileOverhead }

// usedSpace sums what is in use on the file systems that the files are on.
func usedSpace(files ...*os.File) (used int64, err error) {
	for _, file := range files {
		var stat unix.Statfs_t
		if err := unix.Fstatfs(int(file.Fd()), &stat); err != nil {
			return 0, &fs.PathError{Op: "statfs", Path: file.Name(), Err: err}
		}
		used += int64(stat.Blocks-stat.Bfree)*int64(stat.Frsize) + int64(stat.Files-stat.Ffree)*fileOverhead
	}
	return used, nil
}

// openAt opens a name in a folder for reading, unless it is a link.
func openAt(folder *os.File, name string, flags int) (*os.File, error) {
	fd, err := unix.Openat(int(folder.Fd()), name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(fd), name), nil
}

// statAt describes a name in a folder, or for an empty name the file itself. It follows no link.
func statAt(folder *os.File, name string) (stat unix.Stat_t, err error) {
	err = unix.Fstatat(int(folder.Fd()), name, &stat, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
	return stat, os.NewSyscallError("stat", err)
}

// closeAll closes files that hold no unwritten data. It skips nil ones.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
