package golang

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// A test that runs the go command cannot have the shared build cache, and with
// none it would compile the standard library in every run. So it gets a cache of
// its own, of links into a read-only one that holds that library and nothing else.

const libraryCache = "/fencepost/go/library"

var runsGo = regexp.MustCompile(`Command(Context)?\((\w+(\.\w+\(\))?, *)?"go"|"golang.org/x/tools/go/|/testscript"`)

// commandRunsGo matches a set-up step or a writ's check that runs the go command, or is likely to.
var commandRunsGo = regexp.MustCompile(`(^|[\s;&|(])(go|make|just|task|staticcheck|golangci-lint)(\s|$)`)

func (p *project) compileLibrary(ctx context.Context, lay stack.Lay, release string) (err error) {
	if slices.ContainsFunc(slices.Concat(p.host.Setup, p.host.Checks), commandRunsGo.MatchString) {
		p.host.Equipment = append(p.host.Equipment, p.lendLibrary)
	} else if !slices.ContainsFunc(p.units, func(u stack.Unit) bool { return p.packages[u.Name].RunsGo }) {
		return nil
	}
	p.library, err = p.host.Install("go-library", stack.Digest(release), func(into string) error {
		dir, err := lay()
		if err != nil {
			return err
		}
		p.host.Progress("Compiling Go's standard library, once, for steps that run the go command")
		output, ok, err := p.compiler.Output(ctx, dir, sandbox.Spec{
			Args: []string{"go", "build", "std"}, Dir: "/tmp", Env: []string{"GOCACHE=" + libraryCache},
			Mounts: []sandbox.Mount{{Source: into, Target: libraryCache, Writable: true}},
		})
		if err == nil && !ok {
			err = fmt.Errorf("go build std: %s", output)
		}
		return err
	})
	return err
}

// lendLibrary gives a step a fresh cache in which the standard library is already compiled.
func (p *project) lendLibrary(spec *sandbox.Spec, scratch string) error {
	library := p.library
	own, err := os.MkdirTemp(scratch, "cache-")
	if err != nil {
		return err
	}
	spec.Env = slices.Concat(spec.Env, []string{"GOCACHE=" + buildCache})
	spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: library, Target: libraryCache}, sandbox.Mount{Source: own, Target: buildCache, Writable: true})
	return fs.WalkDir(os.DirFS(library), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(own, name), 0o755)
		case filepath.Dir(name) == ".":
			return nil // the cache's own bookkeeping, which the go command must be able to write
		}
		return os.Symlink(filepath.Join(libraryCache, name), filepath.Join(own, name))
	})
}
