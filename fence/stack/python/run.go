package python

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/signed"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// build is a checkout to run tests in.
type build struct {
	*project
	tree      stack.Tree
	mounts    []sandbox.Mount
	frozen    map[string][]byte // the changed scripts, as they were
	everyPlan func() plan
	// failure is the output of an extension module's compiler, if it failed.
	failure string
}

var nativeExtensions = []string{".c", ".h", ".cc", ".cpp", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".f90"}

func changesNativeCode(tree stack.Tree) bool {
	return slices.ContainsFunc(tree.Changed, func(name string) bool { return slices.Contains(nativeExtensions, path.Ext(name)) })
}

func (p *project) newBuild(ctx context.Context, tree stack.Tree) (*build, error) {
	frozen, err := p.frozenTexts(ctx, tree)
	b := &build{project: p, tree: tree, frozen: frozen, mounts: []sandbox.Mount{p.programsMount()}}
	if p.compiled != "" {
		b.mounts = append(b.mounts, sandbox.Mount{Source: p.compiled, Target: compiledDir})
	}
	b.everyPlan = sync.OnceValue(b.planForEveryRun)
	return b, err
}

func (p *project) Build(ctx context.Context, tree stack.Tree, _ []stack.Unit) (stack.Build, error) {
	b, err := p.newBuild(ctx, tree)
	if err != nil {
		return nil, err
	}
	if changesNativeCode(tree) {
		if err := b.compileExtensions(ctx); err != nil {
			return nil, err
		}
	}
	if args := p.CollectStatic; args != nil {
		// If this fails and it matters, the tests will say so.
		_, _, err := p.host.Output(ctx, tree.Dir, sandbox.Spec{Args: slices.Concat([]string{"python"}, args), Dir: p.Runner.Dir, Path: p.path()})
		return b, err
	}
	return b, nil
}

// compileExtensions builds them in the checkout, and covers those of the base
// so that none can stand in for one that no longer builds.
func (b *build) compileExtensions(ctx context.Context) error {
	for i, own := range b.own {
		if !own.Native {
			continue
		}
		output, ok, err := b.host.Output(ctx, b.tree.Dir, b.backendStep(own, "install", "/tmp/installed"))
		if err != nil {
			return err
		}
		if !ok {
			b.failure = "The package in " + own.dir + " did not build.\n" + output
		}
		empty, err := os.MkdirTemp(b.host.Scratch, "empty-")
		if err != nil {
			return err
		}
		b.mounts = append(b.mounts, sandbox.Mount{Source: empty, Target: b.ownFolder(i) + "/.generated"})
	}
	return nil
}

func (b *build) Close() {}

// plan is the witness's Plan.
type plan struct {
	Runner     string              `json:"runner"`
	Key        string              `json:"key"`
	Canary     string              `json:"canary"`
	Root       string              `json:"root"`
	Files      []string            `json:"files"`
	Suite      []string            `json:"suite"`
	Ignored    []string            `json:"ignored"`
	Only       []string            `json:"only"`
	Manage     string              `json:"manage"`
	Settings   string              `json:"settings"`
	Changed    []string            `json:"changed"`
	Added      []string            `json:"added"`
	Documented map[string][]string `json:"documented"`
	Product    []string            `json:"product"`
	Compiled   string              `json:"compiled"`
	Idle       string              `json:"idle"`
}

func (b *build) plan(only []string) plan {
	asked := b.everyPlan()
	asked.Key, asked.Canary, asked.Only = rand.Text(), "test_"+strings.ToLower(rand.Text()), only
	return asked
}

func (b *build) planForEveryRun() plan {
	inside := func(names []string, keep func(string) bool) []string {
		kept := []string{}
		for _, name := range names {
			if keep(name) {
				kept = append(kept, path.Join(stack.Checkout, name))
			}
		}
		return kept
	}
	scripts := slices.DeleteFunc(slices.Clone(b.tree.Changed), func(name string) bool { return path.Ext(name) != ".py" })
	all := func(string) bool { return true }
	asked := plan{
		Runner: b.Runner.Name, Root: path.Join(stack.Checkout, b.dir),
		Files: inside(b.TestFiles, b.runs), Suite: inside(b.SuiteFiles, all),
		Ignored: inside(b.ignored(), all), Settings: b.Runner.Settings,
		Documented: b.documented(b.tree.Changed, b.frozen),
		Changed:    inside(scripts, all),
		Added:      inside(scripts, func(name string) bool { return !b.source.Has(name) }),
		Product:    inside(scripts, func(name string) bool { return !importsTestLibrary.Match(b.frozen[name]) }),
	}
	if b.compiled != "" {
		asked.Compiled = compiledDir
	}
	if b.Runner.Manage != "" {
		asked.Manage = path.Join(stack.Checkout, b.Runner.Manage)
	}
	return asked
}

func (b *build) Run(ctx context.Context, _ stack.Unit, only []string, report func(stack.Event)) (stack.Process, error) {
	asked := b.plan(only)
	reader := newReader(b, asked, report)
	if b.failure != "" {
		reader.unloadable = true
		return reader.finish(sandbox.Result{ExitCode: 1}, b.failure), nil
	}
	input, err := json.Marshal(asked)
	if err != nil {
		return stack.Process{}, err
	}
	output := sandbox.NewCapture(stack.MaxStepOutput)
	result, err := b.host.RunTests(ctx, b.tree.Dir, b.step(bytes.NewReader(input), &signed.Lines{Each: reader.read}, output))
	if err != nil {
		return stack.Process{}, err
	}
	return reader.finish(result, output.String()), nil
}

func (b *build) step(plan io.Reader, reports, output io.Writer) sandbox.Spec {
	return sandbox.Spec{
		Args: []string{b.environment() + "/bin/python", programsDir + "/run.py"},
		Dir:  b.Runner.Dir, Path: b.path(), Mounts: b.mounts,
		Stdin: plan, Stdout: reports, Stderr: output,
	}
}
