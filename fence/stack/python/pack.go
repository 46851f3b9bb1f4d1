package python

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// Package compiles the changed scripts, then builds a wheel of each package that built on the base.
func (p *project) Package(ctx context.Context, tree stack.Tree) (stack.Packaging, error) {
	var scripts strings.Builder
	for _, name := range tree.Changed {
		isOthers := slices.ContainsFunc(p.tested, func(other *project) bool { return other != p && other.holds(name) })
		// A path with braces is a template's, and no Python until it is filled in.
		if (path.Ext(name) == ".py" || path.Ext(name) == "") && !isOthers && !strings.Contains(name, "{{") {
			scripts.WriteString(name + "\x00")
		}
	}
	packed := stack.Packaging{Command: "python -m py_compile"}
	var err error
	packed.Output, packed.OK, err = p.host.Output(ctx, tree.Dir, sandbox.Spec{
		Args:   []string{p.interpreter.program, "-I", "-S", programsDir + "/compiles.py"},
		Stdin:  strings.NewReader(scripts.String()),
		Mounts: []sandbox.Mount{p.programsMount()},
	})
	for _, own := range p.own {
		isTouched := own.dir == p.dir || slices.ContainsFunc(tree.Changed, func(name string) bool { return stack.Within(name, own.dir) })
		if packed.OK && own.builder != "" && isTouched {
			packed.Command = strings.TrimSuffix("python -m build --wheel "+shellWord(own.dir), " .")
			packed.Output, packed.OK, err = p.host.Output(ctx, tree.Dir, p.backendStep(own, "wheel", "/tmp"))
		}
	}
	return packed, err
}
