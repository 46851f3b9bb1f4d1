package golang

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	xmodule "golang.org/x/mod/module"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/registry"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

const (
	moduleCache = "/fencepost/go/modules"
	buildCache  = "/fencepost/go/build"
)

func (p *project) Prepare(ctx context.Context, lay stack.Lay) error {
	operator := p.operator
	if p.noGo != nil {
		return p.noGo
	}
	root, release, err := p.chooseToolchain(operator)
	if err != nil {
		return err
	}
	if p.toolFolder, err = withoutLinks(root, "pkg/tool"); err != nil {
		return err
	}
	if p.goProgram, err = withoutLinks(root, "bin/go"); err != nil {
		return err
	}
	tools := stack.Tools{
		Version: release,
		Mounts:  []sandbox.Mount{{Source: root, Target: root}},
		Path:    []string{filepath.Join(root, "bin")},
		// go.sum still vouches for every module; the checksum database is out of reach.
		Env:         []string{"GOTOOLCHAIN=local", "GOPROXY=off", "GOSUMDB=off", "GOMODCACHE=" + moduleCache},
		TestCommand: p.testCommand(),
	}
	manifests := p.source.Files(func(name string) bool { return p.Classify(name) == stack.AManifest })
	wanted := []string{p.source.Digest(manifests...)}
	for _, m := range slices.Concat(p.judged(), p.satellites()) {
		wanted = append(wanted, m.dir)
	}
	modules, err := p.host.Install("go-modules", stack.Digest(wanted...), func(into string) error {
		return p.download(ctx, p.host.Alone(tools), lay, into, operator)
	})
	if err != nil {
		return err
	}
	tools.Mounts = append(tools.Mounts, sandbox.Mount{Source: modules, Target: moduleCache})
	p.host.Provide(tools)
	p.compiler = p.host.Alone(tools)
	if err := p.compileLibrary(ctx, lay, release); err != nil {
		return err
	}
	if err := errors.Join(p.openBuildCache(), p.openLinks()); err != nil {
		return err
	}
	for _, m := range p.satellites() {
		dir, err := lay()
		if err != nil {
			return err
		}
		if _, m.packaged, err = p.buildModule(ctx, stack.Tree{Dir: dir}, m); err != nil {
			return err
		}
	}
	return nil
}

func (p *project) testCommand() string {
	var commands []string
	for _, m := range p.judged() {
		switch {
		case m.dir == "." && m.hasTests:
			commands = append(commands, "go test ./...")
		case m.hasTests:
			commands = append(commands, "go test -C "+m.dir+" ./...")
		}
	}
	return strings.Join(commands, "\n")
}

// download fetches the modules, in a sandbox that reaches only the operator's module proxies.
func (p *project) download(ctx context.Context, host *stack.Host, lay stack.Lay, into string, operator settings) error {
	for _, m := range slices.Concat(p.judged(), p.satellites()) {
		if !m.downloads {
			continue
		}
		dir, err := lay()
		if err != nil {
			return err
		}
		manifest := path.Join(m.dir, "go.mod")
		host.Progress("Downloading the modules of " + manifest)
		output, ok, err := host.Output(ctx, dir, sandbox.Spec{
			Args:   []string{"go", "mod", "download"},
			Dir:    m.dir,
			Env:    slices.Concat(m.env, []string{"GOPROXY=" + registry.Address}),
			Mounts: []sandbox.Mount{{Source: into, Target: moduleCache, Writable: true}},
			Serve:  map[int]http.Handler{registry.Port: moduleProxy(operator)},
		})
		if err != nil {
			return err
		}
		if !ok && !slices.Contains(p.satellites(), m) {
			return fault.New("The modules that `%s` requires could not be downloaded.", manifest).
				Then("Check that `go mod download` works there, and that the host's `GOPROXY` serves every module, or vendor them.").
				With(output)
		}
	}
	return nil
}

func moduleProxy(operator settings) http.Handler {
	var proxy registry.Proxy
	for entry := range strings.FieldsFuncSeq(operator.GOPROXY, func(r rune) bool { return r == ',' || r == '|' }) {
		if upstream, err := url.Parse(entry); err == nil && strings.HasPrefix(upstream.Scheme, "http") {
			proxy.Upstreams = append(proxy.Upstreams, upstream)
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		escaped, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/@")
		name, err := xmodule.UnescapePath(escaped)
		switch {
		case err != nil:
			http.NotFound(w, r)
		case xmodule.MatchPrefixPatterns(operator.GONOPROXY, name):
			http.Error(w, "the host's GOPRIVATE or GONOPROXY keeps this module from its proxies", http.StatusForbidden)
		default:
			proxy.ServeHTTP(w, r)
		}
	})
}

// openBuildCache also names the witness package. The name is random, so that
// code written against Fencepost's source cannot link to it, and lasts as long
// as the cache, so that compiled tests can be reused.
func (p *project) openBuildCache() error {
	dir, err := p.host.Install("go-build", "v1", func(dir string) error {
		if err := os.Mkdir(filepath.Join(dir, "cache"), 0o700); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, "witness"), []byte("w"+strings.ToLower(rand.Text())), 0o600)
	})
	if err != nil {
		return err
	}
	name, err := os.ReadFile(filepath.Join(dir, "witness"))
	p.buildCache, p.witness = filepath.Join(dir, "cache"), string(name)
	return err
}
