package python

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// ownPackage is a folder of the repository that the tests import from.
type ownPackage struct {
	built
	dir string
	// installed and builder are folders of the host. There is no builder for what is not packaged.
	installed, builder string
	backend            []string
}

// built is what a build on the frozen tree showed.
type built struct {
	Name     string   `json:"name"`
	Requires []string `json:"requires"`
	Native   bool     `json:"native"`
	Tools    []string `json:"tools"` // what the backend needs
}

// A checkout has no tags for a build to take its version from.
var pretendedVersion = []string{
	"SETUPTOOLS_SCM_PRETEND_VERSION=999.0.0", "PDM_BUILD_SCM_VERSION=999.0.0", "PBR_VERSION=999.0.0",
	"POETRY_DYNAMIC_VERSIONING_BYPASS=999.0.0", "UV_DYNAMIC_VERSIONING_BYPASS=999.0.0",
}

// buildFailure is the output of a backend that refused the frozen tree.
type buildFailure string

func (f buildFailure) Error() string { return string(f) }

// installOwn makes an editable install. Many applications name a build system
// that has never built them, so one that fails is taken as not packaged.
func (p *project) installOwn(ctx context.Context, m *manifest, lay stack.Lay) (*ownPackage, error) {
	if m.build == nil {
		return p.installPath(m.dir)
	}
	own, err := p.installBuilt(ctx, m, lay)
	failure, failed := errors.AsType[buildFailure](err)
	switch {
	case !failed:
		return own, err
	case m.declared || len(m.optional[always]) > 0:
		return p.installPath(m.dir)
	}
	return nil, fault.New("The Python package in `%s` does not build on the base, so what it requires is unknown.", m.dir).
		Then("Make `pip install -e .` work there, with no network but a package registry.").With(string(failure))
}

// installPath only puts a folder's code on the path.
func (p *project) installPath(dir string) (_ *ownPackage, err error) {
	var roots string
	if src := path.Join(dir, "src"); p.folders[src] && !p.source.Has(path.Join(src, "__init__.py")) {
		roots = path.Join(stack.Checkout, src) + "\n"
	}
	roots += path.Join(stack.Checkout, dir) + "\n"
	own := &ownPackage{dir: dir}
	own.installed, err = p.host.Install("python-paths", stack.Digest(roots), func(into string) error {
		return os.WriteFile(filepath.Join(into, "checkout.pth"), []byte(roots), 0o600)
	})
	return own, err
}

// installBuilt is keyed by the whole tree, since a build can read any of it.
func (p *project) installBuilt(ctx context.Context, m *manifest, lay stack.Lay) (*ownPackage, error) {
	key := stack.Digest(p.source.Whole(), m.dir, p.interpreter.program, p.interpreter.version, filepath.Base(p.programs))
	own := &ownPackage{dir: m.dir, backend: m.build.backend}
	dir, err := p.host.Install("python-own", key, func(into string) error {
		checkout, err := lay()
		if err != nil {
			return err
		}
		if err := p.buildEditable(ctx, own, m.build.requires, checkout, filepath.Join(into, "installed")); err != nil {
			return err
		}
		facts, err := json.Marshal(own.built)
		return errors.Join(err, os.WriteFile(filepath.Join(into, "built.json"), facts, 0o600))
	})
	if err != nil {
		return nil, err
	}
	facts, err := os.ReadFile(filepath.Join(dir, "built.json"))
	if err = errors.Join(err, json.Unmarshal(facts, &own.built)); err != nil {
		return nil, err
	}
	own.installed = filepath.Join(dir, "installed")
	own.builder, err = p.installEnvironment(ctx, needs{requirements: own.Tools})
	return own, err
}

func (p *project) buildEditable(ctx context.Context, own *ownPackage, requires []string, checkout, into string) (err error) {
	if err := os.Mkdir(into, 0o700); err != nil {
		return err
	}
	ask := func(action string, answer any) (err error) {
		if own.builder, err = p.installEnvironment(ctx, needs{requirements: requires}); err != nil {
			return err
		}
		var said bytes.Buffer
		output := sandbox.NewCapture(stack.MaxStepOutput)
		spec := p.backendStep(own, action, targetDir)
		spec.Stdout, spec.Stderr, spec.Limits.Output = &said, output, 32<<20
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: into, Target: targetDir, Writable: true})
		switch result, err := p.host.Alone(p.interpreter.tools()).Run(ctx, checkout, spec); {
		case err != nil:
			return err
		case result.Exceeded != "":
			return fault.New("The build of the Python package in `%s` was stopped at the sandbox's limit on %s.", own.dir, result.Exceeded).
				Then("Ask the operator to raise it.").With(output.String())
		case result.ExitCode != 0 || json.Unmarshal(said.Bytes(), answer) != nil:
			return buildFailure(output.String())
		}
		return nil
	}
	p.host.Progress("Installing the Python package in " + own.dir)
	var more []string
	if err := ask("needs", &more); err != nil {
		return err
	}
	requires = slices.Concat(requires, more)
	err = ask("install", &own.built)
	own.Tools = requires
	return err
}

func (p *project) backendStep(own *ownPackage, action, out string) sandbox.Spec {
	return sandbox.Spec{
		Args:   slices.Concat([]string{builderDir + "/bin/python", "-I", programsDir + "/backend.py", action, out}, own.backend),
		Dir:    own.dir,
		Env:    pretendedVersion,
		Path:   []string{builderDir + "/bin"},
		Mounts: []sandbox.Mount{{Source: own.builder, Target: builderDir}, p.programsMount()},
	}
}
