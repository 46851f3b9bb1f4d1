package git

import (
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
	return unix.Statfs(dir, &system) == nil && slices.Contains([]uint32{
		unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs,
	}, uint32(system.Type))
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
