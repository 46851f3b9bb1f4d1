package golang

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/fencepost/fencepost/fence/stack"
)

// nativeStamps returns one generated header for each package with C or assembly.
// Go's cache does not see what is included from outside a package's folder, and
// would serve code compiled from another tree; a digest of all that could be
// included prevents that.
func (p *project) nativeStamps(tree stack.Tree) (map[string][]byte, error) {
	root, err := os.OpenRoot(tree.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	var native []string
	for _, k := range p.packages {
		if _, err := root.Stat(k.dir); k.Native && err == nil {
			native = append(native, k.dir)
		}
	}
	for _, name := range tree.Changed {
		if path.Ext(name) == ".s" || path.Ext(name) == ".go" && bytes.Contains(readScript(root, name), []byte(`"C"`)) {
			native = append(native, path.Dir(name))
		}
	}
	overlay := map[string][]byte{}
	if len(native) == 0 {
		return overlay, nil
	}
	digest, err := digestIncludable(root)
	for _, dir := range native {
		overlay[path.Join(dir, p.witness+".h")] = fmt.Appendf(nil, "/* %s */\n", digest)
	}
	return overlay, err
}

func readScript(root *os.Root, name string) []byte {
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, _ := root.ReadFile(name)
	return text
}

func digestIncludable(root *os.Root) (string, error) {
	var parts []string
	err := fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case name == ".git":
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			var target string
			target, err = root.Readlink(name)
			parts = append(parts, name, target)
		case entry.Type().IsRegular() && filepath.Ext(name) != ".go":
			var data []byte
			data, err = root.ReadFile(name)
			parts = append(parts, name, stack.Digest(string(data)))
		}
		return err
	})
	return stack.Digest(parts...), err
}
