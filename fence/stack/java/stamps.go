package java

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// stamp changes whenever a file does, even if it is put back.
type stamp struct {
	inode   uint64
	changed unix.Timespec
}

// stampFolders stamps the files in some of a build's folders. Tests run from
// these copies, and the fence itself watches only the files that git tracks.
func stampFolders(checkout string, folders []string) (map[string]stamp, error) {
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	stamps := map[string]stamp{}
	for _, folder := range folders {
		// What cannot be read has no stamp, and so counts as changed if it had one.
		_ = fs.WalkDir(root.FS(), folder, func(name string, entry fs.DirEntry, err error) error {
			var stat unix.Stat_t
			if err == nil && !entry.IsDir() && unix.Lstat(filepath.Join(checkout, name), &stat) == nil {
				stamps[name] = stamp{stat.Ino, stat.Ctim}
			}
			return nil
		})
	}
	return stamps, nil
}

// outputsOf returns the build's folders that plans put on the class path.
func outputsOf(plans []url.Values) []string {
	var folders []string
	for _, plan := range plans {
		for _, folder := range plan["output"] {
			folders = append(folders, inRepository(folder))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(folders)))
}

// touched returns the files on the class path that were changed or removed since
// the build, and the new ones that the JVM or a test framework would load.
func (b *build) touched(plans []url.Values) ([]string, error) {
	folders := outputsOf(plans)
	now, err := stampFolders(b.tree.Dir, folders)
	var names []string
	for name, was := range b.stamps {
		if now[name] != was && within(name, folders) {
			names = append(names, name)
		}
	}
	for name := range now {
		if _, known := b.stamps[name]; !known && (path.Ext(name) == ".class" || isAutoLoaded(path.Base(name))) {
			names = append(names, name)
		}
	}
	return names, err
}
