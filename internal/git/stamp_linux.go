package git

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctim.Nano() }

// stampsEveryWrite reports whether a folder's file system is known to. Tmpfs,
// for one, can miss a write through a memory map, and NFS caches its stamps.
func stampsEveryWrite(dir string) bool {
	const zfs = 0x2fc12fc1
	var system unix.Statfs_t
	if unix.Statfs(dir, &system) != nil {
		return false
	}
	if uint32(system.Type) == unix.OVERLAYFS_SUPER_MAGIC {
		return stampsMappedWrite(dir) // it does not say what lies below it
	}
	return slices.Contains([]uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, zfs}, uint32(system.Type))
}

// stampsMappedWrite tries the write that is likeliest to go unseen: to a mapped page that has been read first.
func stampsMappedWrite(dir string) bool {
	file, err := os.CreateTemp(dir, "probe-")
	if err != nil {
		return false
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	if file.Truncate(1) != nil {
		return false
	}
	page, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return false
	}
	read := page[0]
	before, unstamped := stampAt(file.Name())
	err = errors.Join(unstamped, awaitTick(dir))
	page[0] = read + 1
	unmapped := unix.Munmap(page)
	after, unstamped := stampAt(file.Name())
	return errors.Join(err, unmapped, unstamped) == nil && after != before
}

// traitsOf returns what can be set on a folder besides its times: its mode, its
// flags and the names of its extended attributes. Files that are made in it inherit some.
func traitsOf(dir string) (string, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer func() { _ = folder.Close() }()
	info, err := folder.Stat()
	if err != nil {
		return "", err
	}
	const layout = 0x1000 | 0x80000 | 0x10000000 // indexed, extents, inline: these change as a folder fills
	// A file system may have neither, and then fails alike for every folder.
	flags, _ := unix.IoctlGetUint32(int(folder.Fd()), unix.FS_IOC_GETFLAGS)
	names := make([]byte, 1024)
	size, failure := unix.Flistxattr(int(folder.Fd()), names)
	return fmt.Sprint(info.Mode(), flags&^layout, string(names[:max(size, 0)]), failure), nil
}
