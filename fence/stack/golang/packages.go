package golang

import (
	"bytes"
	"context"
	"fmt"
	"go/ast"
	gobuild "go/build"
	"go/parser"
	"go/token"
	"io"
	"maps"
	"os/exec"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/fencepost/fencepost/fence/stack"
)

// pkg is one folder of Go files in the frozen tree.
type pkg struct {
	dir        string
	importPath string
	module     *module
	files      []string
	reading

	testFiles atomic.Pointer[[]testFile] // once it has been built
}

// reading is what a package's files say. It is kept between jobs.
type reading struct {
	Imports     map[string]bool
	TestImports map[string]bool
	TestsUse    map[string]bool // the builtins that its own package's tests name
	Tests       []stack.Declared
	// Compiled is the test files that `go test` compiles, whether or not they hold a test.
	Compiled []string
	// Named holds the paths, relative to its folder, that its tests seem to open.
	Named []string
	// Native is set when it compiles C or assembly, which can include any file.
	Native bool
	// RunsGo is set when its tests seem to run the go command themselves.
	RunsGo bool
	// Skips is set when its other files can skip a test.
	Skips                    bool
	SetsFlags, ChangesFolder bool
}

func isTestFile(name string) bool { return strings.HasSuffix(name, "_test.go") }

// sources returns the package's Go files other than its tests.
func (k *pkg) sources() []string {
	return slices.DeleteFunc(slices.Clone(k.files), func(name string) bool { return isTestFile(name) || path.Ext(name) != ".go" })
}

func (p *project) readPackages(ctx context.Context) error {
	byDir := map[string][]string{}
	for _, name := range p.source.Files(func(name string) bool {
		return (path.Ext(name) == ".go" || path.Ext(name) == ".s") && !ignoredByGo(name)
	}) {
		dir := path.Dir(name)
		byDir[dir] = append(byDir[dir], name)
	}
	p.builds = p.buildContext()
	constraints := fmt.Sprint(p.builds.CgoEnabled, p.builds.BuildTags, p.builds.ToolTags, p.builds.ReleaseTags)
	dirs := slices.Sorted(maps.Keys(byDir))
	keys := make([]string, len(dirs))
	for i, dir := range dirs {
		keys[i] = p.source.Digest(byDir[dir]...) + constraints
	}
	readings, err := stack.Recall(p.source, "go", keys, func(missing []int, readings []reading) error {
		var names []string
		for _, i := range missing {
			names = append(names, byDir[dirs[i]]...)
		}
		files, err := p.source.Read(ctx, names...)
		if err != nil {
			return err
		}
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for _, i := range missing {
			group.Go(func() error {
				readings[i] = p.readPackage(byDir[dirs[i]], files)
				return ctx.Err()
			})
		}
		return group.Wait()
	})
	if err != nil {
		return err
	}
	for i, dir := range dirs {
		read := readings[i]
		p.setsFlags, p.changesFolder = p.setsFlags || read.SetsFlags, p.changesFolder || read.ChangesFolder
		m := p.moduleOf(dir)
		if m == nil {
			continue
		}
		p.packages[dir] = &pkg{dir: dir, module: m, importPath: path.Join(m.path, relative(m.dir, dir)), files: byDir[dir], reading: read}
		m.hasTests = m.hasTests || len(read.Tests) > 0 && !m.ignores(dir)
	}
	for _, dir := range dirs {
		switch k := p.packages[dir]; {
		case k == nil || !k.module.hasTests || k.module.ignores(dir):
		case len(k.Tests) > 0:
			p.units = append(p.units, stack.Unit{Name: dir, Tests: k.Tests})
		case len(k.Compiled) > 0: // benchmarks, or examples with no output, must still compile
			p.units = append(p.units, stack.Unit{Name: dir, Digest: p.source.Digest(k.Compiled...)})
		}
	}
	return nil
}

// relative returns name as seen from folder, which holds it.
func relative(folder, name string) string {
	if folder == "." {
		return name
	}
	return path.Clean("./" + strings.TrimPrefix(name, folder))
}

func (p *project) readPackage(names []string, files map[string][]byte) (k reading) {
	k.Imports, k.TestImports, k.TestsUse = map[string]bool{}, map[string]bool{}, map[string]bool{}
	fset := token.NewFileSet()
	var built []parsedFile
	for _, name := range names {
		text := files[name]
		k.SetsFlags = k.SetsFlags || (bytes.Contains(text, []byte("test.")) || bytes.Contains(text, []byte("flag.CommandLine"))) && setsFlags.Match(text)
		k.ChangesFolder = k.ChangesFolder || bytes.Contains(text, []byte("os.Chdir("))
		if path.Ext(name) == ".s" {
			k.Native = true
			continue
		}
		isTest := isTestFile(name)
		mode, imports := parser.ImportsOnly, k.Imports
		if isTest {
			mode, imports = parser.ParseComments, k.TestImports
		}
		// A file that does not parse still yields what came before its error.
		syntax, _ := parser.ParseFile(fset, name, text, mode|parser.SkipObjectResolution)
		for _, spec := range syntax.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			imports[imported] = true
		}
		if !isTest {
			k.Skips = k.Skips || bytes.Contains(text, []byte(".Skip"))
			continue
		}
		file := parsedFile{name, text, fset, syntax}
		k.RunsGo = k.RunsGo || runsGo.Match(file.text)
		k.Named = append(k.Named, namedPaths(syntax)...)
		ast.Inspect(syntax, func(node ast.Node) bool {
			if ident, ok := node.(*ast.Ident); ok && isBuiltin(ident.Name) {
				k.TestsUse[ident.Name] = true
			}
			return !strings.HasSuffix(syntax.Name.Name, "_test")
		})
		if p.isBuilt(file) {
			built, k.Compiled = append(built, file), append(k.Compiled, name)
		}
	}
	k.Native = k.Native || k.Imports["C"]
	k.Tests, k.Named = declaredTests(built), slices.Compact(slices.Sorted(slices.Values(k.Named)))
	k.RunsGo = k.RunsGo && len(k.Tests) > 0
	return k
}

var tagsFlag = regexp.MustCompile(`-tags=(\S+)`)

// buildContext decides which test files a plain `go test` compiles. Where it is
// wrong, the run on the base shows the difference.
func (p *project) buildContext() gobuild.Context {
	builds := gobuild.Default
	builds.GOOS, builds.GOARCH = runtime.GOOS, runtime.GOARCH
	_, err := exec.LookPath("gcc")
	builds.CgoEnabled = err == nil && p.host.Env["CGO_ENABLED"] != "0"
	if tags := tagsFlag.FindStringSubmatch(p.host.Env["GOFLAGS"]); tags != nil {
		builds.BuildTags = strings.Split(tags[1], ",")
	}
	if slices.Contains(strings.Fields(p.host.Env["GOFLAGS"]), "-race") {
		builds.BuildTags = append(builds.BuildTags, "race")
	}
	if _, release, err := p.chooseToolchain(p.operator); err == nil {
		builds.ReleaseTags = releaseTags(release)
	}
	for experiment := range strings.FieldsFuncSeq(p.host.Env["GOEXPERIMENT"], func(r rune) bool { return r == ',' }) {
		builds.BuildTags = append(builds.BuildTags, "goexperiment."+experiment)
	}
	return builds
}

// isBuilt reports whether a file's build constraints hold.
func (p *project) isBuilt(file parsedFile) bool {
	builds := p.builds
	builds.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file.text)), nil }
	matches, _ := builds.MatchFile(path.Split(file.name))
	return matches
}

// parsedFile is a Go file with its text.
type parsedFile struct {
	name   string
	text   []byte
	fset   *token.FileSet
	syntax *ast.File
}

func (f parsedFile) offset(pos token.Pos) int { return f.fset.File(f.syntax.FileStart).Offset(pos) }

// findImporters returns the packages by each path that they import.
func (p *project) findImporters() map[string][]*pkg {
	importers := map[string][]*pkg{}
	for _, k := range p.packages {
		for imported := range k.Imports {
			importers[imported] = append(importers[imported], k)
		}
	}
	return importers
}

// Nearest orders the units by how many imports lie between their tests and the script.
func (p *project) Nearest(script string) []stack.Unit {
	dir := path.Dir(script)
	distance := map[string]int{}
	if m := p.moduleOf(dir); m != nil {
		importers := p.importers()
		start := path.Join(m.path, relative(m.dir, dir))
		distance[start] = 0
		for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
			for _, k := range importers[queue[0]] {
				if _, seen := distance[k.importPath]; !seen {
					distance[k.importPath] = distance[queue[0]] + 1
					queue = append(queue, k.importPath)
				}
			}
		}
	}
	// A test may also run a program that it builds itself, so the unrelated units come too.
	steps := map[string]int{}
	for _, unit := range p.units {
		k := p.packages[unit.Name]
		nearest, related := distance[k.importPath]
		if !related {
			nearest = len(p.packages) + 1
		}
		for imported := range k.TestImports {
			if d, ok := distance[imported]; ok {
				nearest = min(nearest, d+1)
			}
		}
		steps[unit.Name] = nearest
	}
	return slices.SortedStableFunc(slices.Values(p.units), func(a, b stack.Unit) int { return steps[a.Name] - steps[b.Name] })
}
