package python

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/registry"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

const (
	// installer is fetched with the host's pip, and installs for every kind of project.
	installer    = "uv>=0.9.8"
	installerDir = home + "/installer"
	targetDir    = home + "/target"
)

// installEnvironment returns a virtual environment that holds what is wanted.
// Its sandbox has no checkout, so the lines alone settle what it holds.
func (p *project) installEnvironment(ctx context.Context, wanted needs) (string, error) {
	lists := map[string]string{}
	key := []string{p.interpreter.program, p.interpreter.version, filepath.Base(p.programs)}
	if len(wanted.requirements) == 0 {
		wanted = needs{}
	}
	for i, lines := range [][]string{wanted.requirements, wanted.constraints, wanted.overrides, wanted.excluded} {
		text := strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), "\n")
		lists[listOptions[i]], key = text, append(key, text)
	}
	return p.host.Install("python-environments", stack.Digest(key...), func(into string) error {
		target := sandbox.Mount{Source: into, Target: targetDir, Writable: true}
		output, ok, err := p.runApart(ctx, nil, sandbox.Spec{
			Args:   []string{p.interpreter.program, "-I", programsDir + "/environment.py", targetDir},
			Mounts: []sandbox.Mount{target, p.programsMount()},
		})
		switch {
		case err != nil:
			return err
		case !ok:
			return fault.New("Python %s cannot make a virtual environment.", p.interpreter.version).Then("Install its `venv` module on the host.").With(output)
		case len(wanted.requirements) == 0:
			return nil
		}
		if err := p.download(ctx, lists, target); err != nil {
			return err
		}
		return p.rewritePlugins(ctx, into)
	})
}

// rewritePlugins has pytest, if it is installed, store its rewritten form of
// each plugin. In a read-only environment it would compile them at every start.
func (p *project) rewritePlugins(ctx context.Context, environment string) error {
	_, _, err := p.runApart(ctx, nil, sandbox.Spec{
		Args:   []string{p.environment() + "/bin/python", "-m", "pytest", "--collect-only"},
		Mounts: []sandbox.Mount{{Source: environment, Target: p.environment(), Writable: true}},
	})
	return err
}

// listOptions take the fields of needs, in their order.
var listOptions = []string{"requirements", "constraints", "overrides", "excludes"}

func (p *project) download(ctx context.Context, lists map[string]string, target sandbox.Mount) error {
	index, err := openIndex(ctx, p.programs, p.interpreter)
	if err != nil {
		return err
	}
	tool, err := p.installInstaller(ctx, index)
	if err != nil {
		return err
	}
	p.host.Progress("Installing Python packages")
	args := []string{
		installerDir + "/bin/uv", "pip", "install", "--quiet", "--python", targetDir + "/bin/python",
		"--no-config", "--no-python-downloads", "--link-mode=copy", "--compile-bytecode",
	}
	for _, option := range listOptions {
		if lists[option] != "" {
			args = append(args, "--"+option, option+".txt")
		}
	}
	output, ok, err := p.runApart(ctx, lists, index.reach(sandbox.Spec{
		Args: args, Mounts: []sandbox.Mount{target, {Source: tool, Target: installerDir}},
	}))
	if err == nil && !ok {
		err = fault.New("The packages that the Python project in `%s` requires could not be installed.", p.dir).
			Then("Check that they install with Python %s, from the registry that the host's pip uses. Git and other addresses are out of reach.", p.interpreter.version).
			With(output)
	}
	return err
}

func (p *project) installInstaller(ctx context.Context, index *index) (string, error) {
	return p.host.Install("python-installer", stack.Digest(installer), func(into string) error {
		output, ok, err := p.runApart(ctx, nil, index.reach(sandbox.Spec{
			Args: []string{
				p.interpreter.program, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-cache-dir",
				"--only-binary=:all:", "--no-deps", "--target", installerDir, installer,
			},
			Mounts: []sandbox.Mount{{Source: into, Target: installerDir, Writable: true}},
		}))
		if err == nil && !ok {
			err = fault.New("Fencepost installs Python packages with uv, and could not fetch it.").
				Then("Check that the host's pip can install `%s`.", installer).With(output)
		}
		return err
	})
}

// runApart runs a step that has the interpreter, and in the checkout's place only some text files.
func (p *project) runApart(ctx context.Context, files map[string]string, spec sandbox.Spec) (output string, ok bool, err error) {
	dir, err := os.MkdirTemp(p.host.Scratch, "python-")
	if err != nil {
		return "", false, err
	}
	defer func() { _ = sandbox.RemoveAll(dir) }()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name+".txt"), []byte(text), 0o600); err != nil {
			return "", false, err
		}
	}
	return p.host.Alone(p.interpreter.tools()).Output(ctx, dir, spec)
}

// reach gives a step of pip or uv the operator's registries.
func (x *index) reach(spec sandbox.Spec) sandbox.Spec {
	spec.Args = append(spec.Args, "--index-url", registry.Address+indexPath)
	for _, dir := range x.folders {
		spec.Args, spec.Mounts = append(spec.Args, "--find-links", dir), append(spec.Mounts, sandbox.Mount{Source: dir, Target: dir})
	}
	// The proxy reads a whole page of the index before it answers, and some are many megabytes.
	spec.Env = append(spec.Env, "PIP_TIMEOUT=120", "UV_HTTP_TIMEOUT=120")
	spec.Serve = map[int]http.Handler{registry.Port: x}
	return spec
}
