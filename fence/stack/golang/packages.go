package golang

import (
	"bytes"
	"context"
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

	"golang.org/x/sync/errgroup"

	"github.com/fencepost/fencepost/fence/stack"
)

// pkg is what the frozen tree says of one folder of Go files.
type pkg struct {
	dir        string
	importPath string
	module     *module

	imports     map[string]bool
	testImports map[string]bool
	testFiles   []testFile
	testsUse    map[string]bool // the builtins that its own package's tests name
	tests       []stack.Declared
	// named holds the paths, relative to dir, that its tests seem to open.
	named []string
	// sources is the text of its other files, to see whether they name the same paths.
	sources [][]byte
	// native is set when it compiles C or assembly, which can include any file.
	native bool
	// runsGo is set when its tests seem to run the go command themselves.
	runsGo bool
}

func (p *project) readPackages(ctx context.Context) error {
	names := p.source.Files(func(name string) bool {
		return (path.Ext(name) == ".go" || path.Ext(name) == ".s") && !ignoredByGo(name)
	})
	files, err := p.source.Read(ctx, names...)
	if err != nil {
		return err
	}
	byDir := map[string][]string{}
	for _, name := range names {
		text := files[name]
		p.setsFlags = p.setsFlags || (bytes.Contains(text, []byte("test.")) || bytes.Contains(text, []byte("flag.CommandLine"))) && setsFlags.Match(text)
		p.changesFolder = p.changesFolder || bytes.Contains(text, []byte("os.Chdir("))
		byDir[path.Dir(name)] = append(byDir[path.Dir(name)], name)
	}
	builds := p.buildContext(files)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for dir, names := range byDir {
		m := p.moduleOf(dir)
		if m == nil {
			continue
		}
		found := &pkg{dir: dir, module: m, importPath: path.Join(m.path, relative(m.dir, dir))}
		p.packages[dir] = found
		group.Go(func() error {
			found.read(names, files, builds)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, dir := range slices.Sorted(maps.Keys(p.packages)) {
		if found := p.packages[dir]; len(found.tests) > 0 {
			found.module.hasTests = true
			p.units = append(p.units, stack.Unit{Name: dir, Tests: found.tests})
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

func (k *pkg) read(names []string, files map[string][]byte, builds *gobuild.Context) {
	k.imports, k.testImports, k.testsUse = map[string]bool{}, map[string]bool{}, map[string]bool{}
	fset := token.NewFileSet()
	var built []parsedFile
	for _, name := range names {
		if path.Ext(name) == ".s" {
			k.native = true
			continue
		}
		isTest := strings.HasSuffix(name, "_test.go")
		mode, imports := parser.ImportsOnly, k.imports
		if isTest {
			mode, imports = parser.ParseComments, k.testImports
		}
		// A file that does not parse still yields what came before its error.
		syntax, err := parser.ParseFile(fset, name, files[name], mode|parser.SkipObjectResolution)
		for _, spec := range syntax.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			imports[imported] = true
		}
		if !isTest {
			k.sources = append(k.sources, files[name])
			continue
		}
		file := parsedFile{name, files[name], fset, syntax}
		k.runsGo = k.runsGo || runsGo.Match(file.text)
		k.named = append(k.named, namedPaths(syntax)...)
		ast.Inspect(syntax, func(node ast.Node) bool {
			if ident, ok := node.(*ast.Ident); ok && isBuiltin(ident.Name) {
				k.testsUse[ident.Name] = true
			}
			return !strings.HasSuffix(syntax.Name.Name, "_test")
		})
		matches, _ := builds.MatchFile(path.Split(name))
		if err == nil {
			k.testFiles = append(k.testFiles, newTestFile(file, matches))
		}
		if matches {
			built = append(built, file)
		}
	}
	k.native = k.native || k.imports["C"]
	k.tests = declaredTests(built)
}

var tagsFlag = regexp.MustCompile(`-tags=(\S+)`)

// buildContext decides which test files a plain `go test` compiles. Where it is
// wrong, the run on the base shows the difference.
func (p *project) buildContext(files map[string][]byte) *gobuild.Context {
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
	builds.OpenFile = func(name string) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(files[name])), nil
	}
	return &builds
}

// parsedFile is a Go file with its text.
type parsedFile struct {
	name   string
	text   []byte
	fset   *token.FileSet
	syntax *ast.File
}

func (f parsedFile) offset(pos token.Pos) int { return f.fset.File(f.syntax.FileStart).Offset(pos) }

// Nearest orders the units by how many imports lie between their tests and the script.
func (p *project) Nearest(script string) []stack.Unit {
	dir := path.Dir(script)
	distance := map[string]int{}
	if m := p.moduleOf(dir); m != nil {
		importers := map[string][]*pkg{}
		for _, k := range p.packages {
			for imported := range k.imports {
				importers[imported] = append(importers[imported], k)
			}
		}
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
		for imported := range k.testImports {
			if d, ok := distance[imported]; ok {
				nearest = min(nearest, d+1)
			}
		}
		steps[unit.Name] = nearest
	}
	return slices.SortedStableFunc(slices.Values(p.units), func(a, b stack.Unit) int { return steps[a.Name] - steps[b.Name] })
}
