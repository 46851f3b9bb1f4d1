package golang

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

const (
	buildFolder = "/fencepost/go/out"
	// lazyCollector spares the go command and the linker most of their garbage collection.
	lazyCollector = "GOGC=400"
	// keepBinary stands in for running a test binary. Unlike `go test -c`, it
	// copes with packages whose folders have the same name.
	keepBinary = `sh -c 'mkdir -p "` + buildFolder + `$PWD" && ln "$0" "` + buildFolder + `$PWD/.test"'`
)

// build is the test binaries of one tree.
type build struct {
	project  *project
	checkout string
	dir      string
	overlay  map[string][]byte // what is compiled in place of the checkout's files, the tests aside
	onBase   bool
	key      string            // planted in the binaries; it signs their receipts and names their canary
	errors   map[string]string // the compiler's, by unit
	shadowed map[string]string // by unit
}

func (p *project) Build(ctx context.Context, tree stack.Tree, units []stack.Unit) (stack.Build, error) {
	b, err := p.build(ctx, tree, units, nil)
	if err != nil {
		return nil, err
	}
	return b, nil
}

func (p *project) build(ctx context.Context, tree stack.Tree, units []stack.Unit, edited map[string][]byte) (*build, error) {
	overlay, err := p.nativeStamps(tree)
	if err != nil {
		return nil, err
	}
	maps.Copy(overlay, edited)
	shadowed, err := p.shadowedBuiltins(ctx, tree)
	if err != nil {
		return nil, err
	}
	if err := p.readTestFiles(ctx, units); err != nil {
		return nil, err
	}
	out, err := os.MkdirTemp(p.host.Scratch, "go-")
	if err != nil {
		return nil, err
	}
	b := &build{
		project: p, checkout: tree.Dir, dir: out, overlay: overlay, onBase: len(tree.Changed) == 0,
		key: rand.Text()[:len(keyPlaceholder)], errors: map[string]string{}, shadowed: shadowed,
	}
	for _, m := range p.modules {
		var packages []*pkg
		for _, unit := range units {
			if k := p.packages[unit.Name]; k.module == m {
				packages = append(packages, k)
			}
		}
		if len(packages) > 0 {
			if err := b.compile(ctx, m, packages); err != nil {
				b.Close()
				return nil, err
			}
		}
	}
	return b, nil
}

func (b *build) Close() { _ = sandbox.RemoveAll(b.dir) }

func (b *build) binary(k *pkg) string { return filepath.Join(b.dir, stack.Checkout, k.dir, ".test") }

var summaryLine = regexp.MustCompile(`(?m)^(ok  |FAIL)(\t.*)?\n`)

func (b *build) compile(ctx context.Context, m *module, packages []*pkg) (err error) {
	p := b.project
	overlay := maps.Clone(b.overlay)
	witness := path.Join(m.path, p.witness)
	overlay[path.Join(m.dir, p.witness, "witness.go")] = witnessSource
	args := []string{"test", "-count=1", "-vet=off", "-exec", keepBinary, "-toolexec", reuseLinks(b.onBase)}
	for _, k := range packages {
		k.instrument(overlay, witness)
		args = append(args, "./"+relative(m.dir, k.dir))
	}
	output, _, err := p.goCommand(ctx, b.checkout, b.dir, m, overlay, args)
	if err != nil {
		return err
	}
	var planting errgroup.Group
	planting.SetLimit(runtime.GOMAXPROCS(0))
	defer func() { err = errors.Join(err, planting.Wait()) }()
	for _, k := range packages {
		if _, err := os.Stat(b.binary(k)); err == nil {
			planting.Go(func() error { return plantKey(b.binary(k), b.key) })
			continue
		}
		// Before Go 1.24, one package that fails to load stops the others as well.
		if len(packages) > 1 && !summaryLine.MatchString(output) {
			if err := b.compile(ctx, m, []*pkg{k}); err != nil {
				return err
			}
			continue
		}
		b.errors[k.dir] = summaryLine.ReplaceAllString(output, "")
	}
	return nil
}

func (p *project) Package(ctx context.Context, tree stack.Tree) (stack.Packaging, error) {
	result := stack.Packaging{Command: "go build ./...", OK: true}
	for _, m := range p.modules {
		if !m.packaged && !slices.Contains(p.judged(), m) {
			continue
		}
		if output, ok, err := p.buildModule(ctx, tree, m); !ok {
			result.OK, result.Output = false, output
			return result, err
		}
	}
	return result, nil
}

func (p *project) buildModule(ctx context.Context, tree stack.Tree, m *module) (output string, ok bool, err error) {
	out, err := os.MkdirTemp(p.host.Scratch, "go-")
	if err != nil {
		return "", false, err
	}
	defer func() { _ = sandbox.RemoveAll(out) }()
	overlay, err := p.nativeStamps(tree)
	if err != nil {
		return "", false, err
	}
	output, ok, err = p.goCommand(ctx, tree.Dir, out, m, overlay, []string{"build", "-o", os.DevNull, "./..."})
	// A module of nothing but tests has nothing to build.
	return output, ok || strings.TrimSpace(output) == "go: no packages to build", err
}

// goCommand runs the compiler on a checkout as overlay changes it, with out as its work folder.
func (p *project) goCommand(ctx context.Context, checkout, out string, m *module, overlay map[string][]byte, args []string) (string, bool, error) {
	// Errors name the file on disk, so each keeps the name that it stands in for.
	if err := stack.WriteFiles(filepath.Join(out, "overlay"), overlay); err != nil {
		return "", false, err
	}
	replace := map[string]string{}
	for name := range overlay {
		replace[path.Join(stack.Checkout, name)] = path.Join(buildFolder, "overlay", name)
	}
	description, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", false, err
	}
	if err := os.WriteFile(filepath.Join(out, "overlay.json"), description, 0o600); err != nil {
		return "", false, err
	}
	output, ok, err := p.compiler.Output(ctx, checkout, sandbox.Spec{
		Args: slices.Concat([]string{"go", args[0], "-overlay=" + buildFolder + "/overlay.json"}, args[1:]),
		Dir:  m.dir,
		Env:  slices.Concat(m.env, p.compilerSettings(), []string{"GOCACHE=" + buildCache, "GOTMPDIR=" + buildFolder, lazyCollector}),
		Mounts: []sandbox.Mount{
			{Source: p.buildCache, Target: buildCache, Writable: true, Unmetered: true},
			{Source: p.links, Target: linksFolder, Writable: true, Unmetered: true},
			{Source: out, Target: buildFolder, Writable: true},
		},
	})
	return overlayPath.ReplaceAllString(output, ""), ok, err
}

var overlayPath = regexp.MustCompile(`(\.\./)*/?` + buildFolder[1:] + `/overlay/`)

// compilerSettings keeps those of the repository's variables that name no program to run.
func (p *project) compilerSettings() []string {
	flags := slices.DeleteFunc(strings.Fields(p.host.Env["GOFLAGS"]), func(flag string) bool {
		name, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		return !slices.Contains([]string{"tags", "race", "mod", "trimpath"}, name)
	})
	return []string{
		"GOFLAGS=" + strings.Join(append(flags, "-buildvcs=false"), " "),
		"CGO_ENABLED=" + p.host.Env["CGO_ENABLED"],
		"GOEXPERIMENT=" + p.host.Env["GOEXPERIMENT"],
	}
}
