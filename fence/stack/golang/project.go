// Package golang describes the Go stack.
//
// Compiling runs none of a repository's code, so it has a sandbox of its own
// that shares one build cache between verdicts. Each package's tests then run
// in another sandbox, which never sees that cache.
package golang

import (
	"context"
	gobuild "go/build"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
)

// project is all the Go modules of a repository, which share one module cache.
type project struct {
	source *stack.Source
	host   *stack.Host

	modules   []*module
	packages  map[string]*pkg // by folder
	units     []stack.Unit
	builds    gobuild.Context
	importers func() map[string][]*pkg
	// fenced holds the files and folders that only their use shows to be part of the suite.
	fenced map[string]stack.Class

	operator settings
	noGo     error // why there are none; only a project that is to run needs them
	compiler *stack.Host
	// setsFlags and changesFolder are set when the frozen tree's own code may do that to a test process.
	setsFlags, changesFolder bool

	toolFolder string // holds the compiler and the linker
	goProgram  string
	buildCache string
	links      string // the test binaries of a base
	library    string // a cache of the standard library alone, if any test runs the go command
	witness    string // the name of the package that is added to each module's tests
}

type module struct {
	dir         string
	path        string
	goVersion   string
	downloads   bool // it has requirements that are not vendored
	hasTests    bool
	inWorkspace bool
	requires    []string
	ignored     []string // the folders that its go.mod keeps out of ./...
	// packaged is set on a module without tests that builds on the frozen tree, and so must still.
	packaged bool
	env      []string
}

// Stack is Go.
var Stack = stack.Stack{Name: "go", Marker: "go.mod", Probe: []string{"go", "version"}, Find: find}

// find returns the repository's Go modules as one project.
func find(ctx context.Context, source *stack.Source, host *stack.Host) ([]stack.Project, error) {
	p := &project{source: source, host: host, packages: map[string]*pkg{}, fenced: map[string]stack.Class{}}
	if err := p.findModules(ctx); err != nil || len(p.modules) == 0 {
		return nil, err
	}
	p.operator, p.noGo = readSettings(ctx)
	if err := p.readPackages(ctx); err != nil {
		return nil, err
	}
	p.importers = sync.OnceValue(p.findImporters)
	p.fenceHelpers()
	p.noteSkippingHelpers()
	return []stack.Project{p}, p.fenceNamedData(ctx)
}

func (p *project) findModules(ctx context.Context) error {
	names := p.source.Files(func(name string) bool {
		return (path.Base(name) == "go.mod" || path.Base(name) == "go.work") && !ignoredByGo(name)
	})
	files, err := p.source.Read(ctx, names...)
	if err != nil {
		return err
	}
	for _, name := range names {
		if path.Base(name) != "go.mod" {
			continue
		}
		parsed, err := modfile.ParseLax(name, files[name], nil)
		if err != nil {
			return fault.New("`%s` cannot be read.", name).Then("Fix it on the base branch.").With(err.Error())
		}
		if parsed.Module == nil {
			continue // an empty go.mod only cuts its folder out of the module above
		}
		m := &module{dir: path.Dir(name), path: parsed.Module.Mod.Path}
		if parsed.Go != nil {
			m.goVersion = parsed.Go.Version
		}
		for _, required := range parsed.Require {
			m.requires = append(m.requires, required.Mod.Path)
		}
		for _, ignore := range parsed.Ignore {
			m.ignored = append(m.ignored, ignore.Path)
		}
		workspace, member := workspaceOf(m.dir, files)
		if m.inWorkspace = member; !member {
			workspace, m.env = m.dir, []string{"GOWORK=off"}
		}
		m.downloads = len(parsed.Require) > 0 && !p.source.Has(path.Join(workspace, "vendor", "modules.txt"))
		p.modules = append(p.modules, m)
	}
	return nil
}

// workspaceOf finds the nearest go.work at or above dir, and whether it uses dir.
func workspaceOf(dir string, files map[string][]byte) (string, bool) {
	for above := dir; ; above = path.Dir(above) {
		if data, ok := files[path.Join(above, "go.work")]; ok {
			work, err := modfile.ParseWork("go.work", data, nil)
			return above, err != nil || slices.ContainsFunc(work.Use, func(use *modfile.Use) bool {
				return path.Join(above, use.Path) == dir
			})
		}
		if above == "." {
			return "", false
		}
	}
}

// ignoredByGo reports whether the pattern ./... passes over name.
func ignoredByGo(name string) bool {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		if part == "testdata" || part == "vendor" && i < len(parts)-2 || part == "node_modules" || part[0] == '.' || part[0] == '_' {
			return true
		}
	}
	return false
}

// ignores reports whether go.mod does that for a folder. Only a path that starts with ./ is tied to the module's root.
func (m *module) ignores(dir string) bool {
	return slices.ContainsFunc(m.ignored, func(ignored string) bool {
		if strings.HasPrefix(ignored, "./") {
			return stack.Within(dir, path.Join(m.dir, ignored))
		}
		return strings.Contains("/"+relative(m.dir, dir)+"/", "/"+strings.Trim(ignored, "/")+"/")
	})
}

// moduleOf returns the module that a folder belongs to, or nil.
func (p *project) moduleOf(dir string) *module {
	for ; !p.source.Has(path.Join(dir, "go.mod")); dir = path.Dir(dir) {
		if dir == "." {
			return nil
		}
	}
	if i := slices.IndexFunc(p.modules, func(m *module) bool { return m.dir == dir }); i >= 0 {
		return p.modules[i]
	}
	return nil
}

// judged returns the modules that are built: the top one, those with tests, and a workspace's.
// The rest, such as pinned tools and examples, would only slow the install.
func (p *project) judged() []*module {
	return slices.DeleteFunc(slices.Clone(p.modules), func(m *module) bool { return !m.hasTests && !m.inWorkspace && m.dir != "." })
}

// satellites returns the other modules that the work could break and that cost
// little to try: those that use one of the repository's own, or nothing at all.
func (p *project) satellites() []*module {
	judged := p.judged()
	return slices.DeleteFunc(slices.Clone(p.modules), func(m *module) bool {
		usesOwn := slices.ContainsFunc(judged, func(own *module) bool { return slices.Contains(m.requires, own.path) })
		return slices.Contains(judged, m) || m.downloads && !usesOwn
	})
}

func (p *project) Stack() string { return "Go" }

func (p *project) Units() []stack.Unit { return p.units }
