package java

import (
	"bytes"
	"context"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

const blanksFolder = "/fencepost/java/blanks"

// compilerOf returns how Maven compiled a script, or nil if the build itself may have run the script.
func (b *build) compilerOf(script string) url.Values {
	m := b.project.moduleOf(script)
	if m == nil {
		return nil
	}
	if s := b.sessions[m.top]; s != nil && !s.runsProduct {
		return s.compilers[m.dir]
	}
	return nil
}

// recompile compiles each blank in dir, with javac alone, and returns the mounts that put it in its script's place.
// It does the same with each script as delivered. Unless that gives Maven's very bytes, which it does
// not where a processor or a plugin has had a hand in them, the script's blanks get no mounts.
// A run with no blank gets the scripts as delivered, so that a test which minds the mounts fails there too.
func (b *build) recompile(ctx context.Context, dir string, blanks []*stack.Emptied) (map[*stack.Emptied][]sandbox.Mount, error) {
	orders, files := url.Values{}, map[string][]byte{}
	order := func(script string, text []byte) (folder string) {
		folder, compiler := strconv.Itoa(len(files)), b.compilerOf(script)
		source := path.Join(folder, path.Base(script))
		files[source] = text
		orders.Add("job", strings.Join(slices.Concat([]string{path.Join(blanksFolder, source)}, compiler["option"]), "\n"))
		return folder
	}
	delivered, emptied := map[string]string{}, map[*stack.Emptied]string{}
	for _, blank := range blanks {
		if delivered[blank.Path] == "" {
			delivered[blank.Path] = order(blank.Path, blank.Text)
		}
		emptied[blank] = order(blank.Path, stack.Apply(blank.Text, blank.Edits))
	}
	if err := stack.WriteFiles(dir, files); err != nil {
		return nil, err
	}
	_, ok, err := b.project.host.Output(ctx, b.tree.Dir, sandbox.Spec{
		Args: []string{"sh", toolsFolder + "/recompile.sh"}, Stdin: newChannel(nil).orders(orders),
		Mounts: []sandbox.Mount{{Source: dir, Target: blanksFolder, Writable: true}},
	})
	if !ok {
		return nil, err
	}

	overlays, mounted := map[*stack.Emptied][]sandbox.Mount{}, map[string]bool{}
	for blank, folder := range emptied {
		output := b.compilerOf(blank.Path).Get("output")
		originals, classes := filesIn(dir, delivered[blank.Path]+"/classes"), filesIn(dir, folder+"/classes")
		if !isSourceOf(blank.Path, b.compilerOf(blank.Path)["root"], originals) || len(classes) == 0 || !holdsAll(b.tree.Dir, inRepository(output), originals) ||
			slices.ContainsFunc(sortedKeys(classes), func(name string) bool { return originals[name] == nil }) {
			continue
		}
		if overlays[blank], err = mountCopies(dir, blank.Path, stack.Apply(blank.Text, blank.Edits), output, classes); err != nil {
			return nil, err
		}
		if !mounted[blank.Path] {
			mounts, err := mountCopies(dir, blank.Path, blank.Text, output, originals)
			if err != nil {
				return nil, err
			}
			overlays[nil], mounted[blank.Path] = append(overlays[nil], mounts...), true
		}
	}
	return overlays, nil
}

// isSourceOf reports whether a script lies where Maven found the source of one of classes. A copy elsewhere compiles to the same bytes.
func isSourceOf(script string, roots []string, classes map[string][]byte) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		name, ok := strings.CutPrefix(path.Join(stack.Checkout, script), path.Clean(root)+"/")
		return ok && classes[strings.TrimSuffix(name, ".java")+".class"] != nil
	})
}

// mountCopies returns mounts for a script and its classes. A sandbox could write in dir, so they are copies that the host has made since.
func mountCopies(dir, script string, text []byte, output string, classes map[string][]byte) (mounts []sandbox.Mount, err error) {
	files := map[string][]byte{script: text}
	for name, class := range classes {
		files[path.Join(inRepository(output), name)] = class
	}
	copies, err := os.MkdirTemp(dir, "")
	if err != nil {
		return nil, err
	}
	for name := range files {
		mounts = append(mounts, sandbox.Mount{Source: filepath.Join(copies, name), Target: path.Join(stack.Checkout, name)})
	}
	return mounts, stack.WriteFiles(copies, files)
}

// filesIn reads the regular files below a folder in dir, by their paths from that folder.
func filesIn(dir, folder string) map[string][]byte {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer func() { _ = root.Close() }()
	files := map[string][]byte{}
	err = fs.WalkDir(root.FS(), folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[strings.TrimPrefix(name, folder+"/")], err = root.ReadFile(name)
		}
		return err
	})
	if err != nil {
		return nil
	}
	return files
}

// holdsAll reports whether a folder in dir has each of files, with the same bytes.
func holdsAll(dir, folder string, files map[string][]byte) bool {
	for name, want := range files {
		if !bytes.Equal(stack.ReadRegular(dir, path.Join(folder, name)), want) {
			return false
		}
	}
	return true
}
