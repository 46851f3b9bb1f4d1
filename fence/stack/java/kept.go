package java

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// kept is what Maven last made of a delivery, copied before any test ran. It spares
// the package step and the blanks of that very tree from compiling it all again.
type kept struct {
	sync.RWMutex
	tree     string
	dir      string
	sessions map[*module]*session
}

// stampScripts stamps the scripts outside the build's folders.
func (p *project) stampScripts(checkout string) (map[string]stamp, error) {
	outputs := p.outputs()
	stamps, err := stampFolders(checkout, []string{"."})
	maps.DeleteFunc(stamps, func(name string, _ stamp) bool { return path.Ext(name) != ".java" || within(name, outputs) })
	return stamps, err
}

// outputs returns the build's folders.
func (p *project) outputs() (folders []string) {
	for _, m := range p.judged() {
		folders = append(folders, m.output)
	}
	return folders
}

// keep replaces what is kept, given the scripts' stamps from before the build. If that fails, later steps only take longer.
func (p *project) keep(b *build, laid map[string]stamp) {
	// A set-up step runs again on each checkout, and may write other sources.
	if len(b.tree.Changed) == 0 || len(b.blanked) > 0 || len(p.host.Setup) > 0 {
		return
	}
	for _, s := range b.sessions {
		if !s.ended || len(s.unbuilt) > 0 {
			return
		}
	}
	// The copy would lack a script that the build wrote elsewhere, and hold the record that says it is up to date.
	if now, err := p.stampScripts(b.tree.Dir); err != nil || !maps.Equal(now, laid) {
		return
	}
	dir, err := os.MkdirTemp(p.host.Scratch, "java-kept-")
	if err != nil {
		return
	}
	if copyOutputs(b.tree.Dir, dir, p.judged()) == nil {
		k := &p.kept
		k.Lock()
		k.tree, k.sessions, k.dir, dir = b.tree.ID, b.sessions, dir, k.dir
		k.Unlock()
	}
	if dir != "" {
		_ = sandbox.RemoveAll(dir)
	}
}

// restore puts the kept outputs of the modules that are wanted in a checkout, and
// returns the sessions that made them. It returns none if what is kept is another tree's.
func (p *project) restore(tree stack.Tree, wanted func(*module, *session) bool) (map[*module]*session, error) {
	k := &p.kept
	k.RLock()
	defer k.RUnlock()
	if k.tree == "" || k.tree != tree.ID {
		return nil, nil
	}
	modules := slices.DeleteFunc(p.judged(), func(m *module) bool { return k.sessions[m.top] == nil || !wanted(m, k.sessions[m.top]) })
	return k.sessions, copyOutputs(k.dir, tree.Dir, modules)
}

// copyOutputs gives all the copies one time, so that Maven takes none for older than what it was made from.
func copyOutputs(from, to string, modules []*module) error {
	source, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer func() { _ = target.Close() }()
	now := time.Now()
	for _, m := range modules {
		if _, err := source.Lstat(m.output); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		err := fs.WalkDir(source.FS(), m.output, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() {
				return target.MkdirAll(name, 0o700)
			}
			return errors.Join(copyFile(source, target, name), target.Chtimes(name, now, now))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func copyFile(source, target *os.Root, name string) error {
	if info, err := source.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return errors.Join(err, &fs.PathError{Op: "copy", Path: name, Err: fs.ErrInvalid})
	}
	in, err := source.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := target.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = out.ReadFrom(in)
	return errors.Join(err, out.Close())
}
