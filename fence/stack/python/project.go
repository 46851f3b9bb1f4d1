// Package python describes the Python stack.
//
// Third-party packages go into a virtual environment that no repository has a
// hand in, so that many can share it. A repository's own packages are added
// beside it as editable installs, so their code always comes from the checkout.
// Tests run under pytest, unittest or Django, watched by the programs folder's witness.
package python

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// Stack is Python.
var Stack = stack.Stack{Name: "python", Marker: "pyproject.toml", Probe: []string{"python3", "--version"}, Find: find}

// repository is what all the Python projects of one tree share.
type repository struct {
	source *stack.Source
	host   *stack.Host
	// texts holds every manifest, and if find has had to read them, every Python file until it returns.
	texts      map[string][]byte
	hasScripts bool
	folders    map[string]bool
	manifests  map[string]*manifest // by folder
	tested     []*project           // those that have tests
}

// project is a folder whose tests one runner runs in one environment.
type project struct {
	*repository
	dir    string
	nested []string // the folders of the projects inside it
	config pytestConfig

	reading
	suite *suite // only while it is being read
	units []stack.Unit

	// The rest is set by Prepare.
	interpreter interpreter
	programs    string // on the host
	compiled    string // on the host; empty if nothing was compiled ahead
	own         []*ownPackage
}

var (
	markers = []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"}
	// These mark a project only where there is none above.
	weakMarkers = []string{"manage.py", "requirements.txt", "Pipfile"}
	// Nothing in these is the repository's own.
	foreignFolders = []string{"node_modules", "site-packages", "venv", "third_party", "vendor", "_vendor"}
	// Tests in these are not the suite's unless its configuration says so.
	asideFolders = []string{"example", "examples", "sample", "samples", "demo", "demos", "doc", "docs", "bench", "benchmark", "benchmarks"}
)

func find(ctx context.Context, source *stack.Source, host *stack.Host) ([]stack.Project, error) {
	names := source.Files(func(name string) bool {
		return (path.Ext(name) == ".py" || describesProject(name)) && !isForeign(name)
	})
	if len(names) == 0 {
		return nil, nil
	}
	r := &repository{source: source, host: host, manifests: map[string]*manifest{}}
	dirs := r.projectFolders(names)
	if len(dirs) == 0 {
		return nil, nil
	}
	var err error
	if r.texts, err = source.Read(ctx, slices.DeleteFunc(names, func(name string) bool { return isLock(name) || !describesProject(name) })...); err != nil {
		return nil, err
	}
	defer maps.DeleteFunc(r.texts, func(name string, _ []byte) bool { return !describesProject(name) })
	r.folders = source.Listing().Folders()
	// From the inside out: a folder with no tests of its own is left to the project above it.
	var found []stack.Project
	var taken []string
	for _, dir := range slices.Backward(dirs) {
		p := &project{repository: r, dir: dir}
		p.nested = slices.DeleteFunc(slices.Clone(taken), func(inner string) bool { return !stack.Within(inner, dir) })
		if err := p.read(ctx); err != nil {
			return nil, err
		}
		if len(p.units) > 0 {
			r.tested = append(r.tested, p)
		}
		outermost := !slices.ContainsFunc(dirs, func(outer string) bool { return outer != dir && stack.Within(dir, outer) })
		if len(p.units) > 0 || outermost && r.isMarked(dir) {
			found, taken = append(found, p), append(taken, dir)
		}
	}
	slices.Reverse(found)
	return found, nil
}

func describesProject(name string) bool {
	return isManifest(name) || slices.Contains(markers, path.Base(name))
}

// projectFolders returns the folders that may be projects, each before those inside it.
func (r *repository) projectFolders(names []string) []string {
	marked := map[string]bool{}
	for _, name := range names {
		dir, base := path.Dir(name), path.Base(name)
		if strong := slices.Contains(markers, base); strong || slices.Contains(weakMarkers, base) {
			if !stack.HasPart(dir, asideFolders...) && !stack.HasPart(dir, testFolderNames...) && !stack.HasPart(dir, dataFolderNames...) && !strings.Contains(dir, "{{") {
				marked[dir] = marked[dir] || strong
			}
		}
	}
	var dirs []string
	for _, dir := range slices.SortedFunc(maps.Keys(marked), outerFirst) {
		if marked[dir] || !slices.ContainsFunc(dirs, func(outer string) bool { return stack.Within(dir, outer) }) {
			dirs = append(dirs, dir)
		}
	}
	// Tests with no manifest are a project too, unless they are another stack's odds and ends.
	if len(dirs) == 0 && !r.rootIsTaken() || len(dirs) > 0 && dirs[0] != "." && r.hasTestsAtTop(names) {
		dirs = slices.Insert(dirs, 0, ".")
	}
	return dirs
}

// rootIsTaken reports whether some stack's manifest is at the root.
func (r *repository) rootIsTaken() bool {
	return slices.ContainsFunc(r.host.Markers, r.source.Has) || r.source.Has("go.work")
}

func (r *repository) hasTestsAtTop(names []string) bool {
	return !r.rootIsTaken() && slices.ContainsFunc(names, func(name string) bool {
		return stack.Within(name, "tests") || stack.Within(name, "test")
	})
}

func outerFirst(a, b string) int {
	return strings.Compare(strings.TrimPrefix(a+"/", "./"), strings.TrimPrefix(b+"/", "./"))
}

func (r *repository) isMarked(dir string) bool {
	return slices.ContainsFunc(slices.Concat(markers, weakMarkers), func(name string) bool { return r.source.Has(path.Join(dir, name)) })
}

func isForeign(name string) bool {
	return stack.HasPart(name, foreignFolders...) || strings.Contains("/"+path.Dir(name), "/.") && path.Dir(name) != "."
}

// holds reports whether a path is this project's, and not that of one inside it.
func (p *project) holds(name string) bool {
	return stack.Within(name, p.dir) && !slices.ContainsFunc(p.nested, func(inner string) bool { return stack.Within(name, inner) })
}

// relative returns a path of the repository as seen from the project's folder.
func (p *project) relative(name string) string { return strings.TrimPrefix(name, p.dir+"/") }

// upwards returns dir and the folders above it.
func upwards(dir string) []string {
	dirs := []string{dir}
	for dir != "." && dir != "/" {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

func (p *project) Stack() string { return "Python" }

func (p *project) Units() []stack.Unit { return p.units }
