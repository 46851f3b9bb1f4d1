package javascript

import (
	"context"
	"embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// Where things appear inside a sandbox. The witness knows the first three as well.
const (
	witnessFolder  = "/fencepost/javascript/witness"
	eventsPipe     = "/fencepost/javascript/events"
	ordersPipe     = "/fencepost/javascript/orders"
	cacheFolder    = "/fencepost/javascript/cache"
	downloadFolder = "/fencepost/javascript/downloads"
	managersFolder = "/fencepost/javascript/managers"
)

//go:embed witness/*.cjs witness/*.mjs
var witness embed.FS

func (p *project) Prepare(ctx context.Context, _ stack.Lay) error {
	for _, unit := range p.units {
		if s := p.suites[unit.Name]; s.runner.kind == foreign {
			return fault.New("The test script of `%s` runs `%s`, and Fencepost knows only node:test, Vitest and Jest.", s.pkg.file("package.json"), s.runner.program.words[0].typed).
				Then("Under `commands:` in .github/fencepost.yml, give a command that runs these tests and writes a JUnit XML report.")
		}
	}
	nodes, err := installedNodes(ctx, p.source)
	if err != nil {
		return err
	}
	for _, root := range p.testedRoots() {
		pin, engines, err := p.wishes(ctx, root)
		if err != nil {
			return err
		}
		node, err := chooseNode(nodes, pin, engines)
		if err != nil {
			return err
		}
		if err := p.prepareWorkspace(ctx, root, node); err != nil {
			return err
		}
	}
	dir, err := os.MkdirTemp(p.host.Scratch, "witness-")
	if err != nil {
		return err
	}
	p.witness = sandbox.Mount{Source: filepath.Join(dir, "witness"), Target: witnessFolder}
	return os.CopyFS(dir, witness)
}

func (p *project) testedRoots() []*pkg {
	return slices.DeleteFunc(p.inOrder(), func(k *pkg) bool { return !k.tested })
}

// testCommand returns a line for each package with tests, which builds what they need and runs them.
func (p *project) testCommand(root *pkg, manager string) string {
	in := func(k *pkg, line string) string {
		if k.dir == "." {
			return line
		}
		return "(cd " + literal(k.dir)[0].typed + " && " + line + ")"
	}
	var lines []string
	for _, unit := range p.units {
		s := p.suites[unit.Name]
		if s.pkg.root != root || unit.Name != s.pkg.dir {
			continue
		}
		var steps []string
		for _, k := range p.unbuilt(s) {
			steps = append(steps, in(k, manager+" run build"))
		}
		test := "CI=true " + manager + " test"
		switch script := s.runner.program.script; {
		case s.pkg.runsTests():
		case script != "":
			test = "CI=true " + manager + " run " + literal(script)[0].typed
		case s.runner.kind == nodeTest:
			test = "node --test"
		default:
			test = "CI=true npx " + string(s.runner.kind)
		}
		lines = append(lines, strings.Join(append(steps, in(s.pkg, test)), " && "))
	}
	return strings.Join(lines, "\n")
}
