package python

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

const (
	compiledDir = home + "/compiled"
	// compiledFrom is the number of tests from which compiling them once saves more than it costs.
	compiledFrom = 30
)

// compileFrozen compiles the frozen tree's Python once, for all runs. No code
// of the repository's runs in that step, which is why later verdicts can trust it.
func (p *project) compileFrozen(ctx context.Context, lay stack.Lay, environment string) (err error) {
	if len(p.Tests) < compiledFrom {
		return nil
	}
	p.compiled, err = p.host.Install("python-compiled", stack.Digest(p.source.Whole(), p.dir, filepath.Base(environment)), func(into string) error {
		checkout, err := lay()
		if err != nil {
			return err
		}
		var rewritten []string
		// With that hook, pytest compiles assertions another way.
		if p.Runner.Name == pytest && p.config.settings["enable_assertion_pass_hook"] == nil {
			rewritten = slices.DeleteFunc(slices.Clone(p.SuiteFiles), func(name string) bool { return !p.runs(name) && path.Base(name) != "conftest.py" })
		}
		others := p.source.Files(func(name string) bool {
			_, listed := slices.BinarySearch(rewritten, name)
			return isScript(name) && p.holds(name) && !listed
		})
		var files strings.Builder
		for _, name := range slices.Concat(rewritten, others) {
			files.WriteString(path.Join(stack.Checkout, name) + "\x00")
		}
		packages := p.environment() + "/lib/python" + pythonVersion.FindString(p.interpreter.version) + "/site-packages"
		// What it fails to compile is compiled in each run.
		_, _, err = p.host.Alone(p.interpreter.tools()).Output(ctx, checkout, sandbox.Spec{
			Args:   []string{p.interpreter.program, "-I", "-S", programsDir + "/witness/compiled.py", compiledDir, packages, strconv.Itoa(len(rewritten))},
			Stdin:  strings.NewReader(files.String()),
			Mounts: []sandbox.Mount{p.programsMount(), {Source: environment, Target: p.environment()}, {Source: into, Target: compiledDir, Writable: true}},
		})
		return err
	})
	return err
}
