package javascript

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// maxCompilerOutput is how much of tsc's output is compared with the base's.
const maxCompilerOutput = 4 << 20

// check is one command of the package step.
type check struct {
	pkg   *pkg
	shown string
	line  string
}

// Package compiles each changed script, and then type-checks and packs each
// package that the change bears on. What fails in the same way on the frozen
// tree, as a step that needs the network does, is not held against a delivery.
func (p *project) Package(ctx context.Context, tree stack.Tree) (stack.Packaging, error) {
	const compiling = "a syntax check of each changed script"
	if output, ok, err := p.compile(ctx, tree); err != nil || !ok {
		return stack.Packaging{Command: compiling, Output: output}, err
	}
	delivered := p.newBuild(tree)
	var frozen *build
	var commands []string
	for _, c := range p.checks(tree.Changed) {
		output, ok, err := delivered.check(ctx, c)
		if err != nil {
			return stack.Packaging{}, err
		}
		if !ok && len(tree.Changed) > 0 {
			if frozen == nil {
				if frozen, err = p.layFrozen(ctx); err != nil {
					return stack.Packaging{}, err
				}
				defer frozen.Close()
			}
			before, passed, err := frozen.check(ctx, c)
			if err != nil {
				return stack.Packaging{}, err
			}
			if fresh := newTypeErrors(before, output); !passed && fresh != "" {
				output = fresh
			} else if !passed {
				ok, c.shown = true, c.shown+" (which fails as it does on the base)"
			}
		}
		if !ok {
			return stack.Packaging{Command: c.shown, Output: output[:min(len(output), stack.MaxStepOutput)]}, nil
		}
		commands = append(commands, c.shown)
	}
	if len(commands) == 0 {
		commands = []string{compiling}
	}
	return stack.Packaging{Command: strings.Join(commands, "; "), OK: true}, nil
}

func (p *project) compile(ctx context.Context, tree stack.Tree) (output string, ok bool, err error) {
	scripts, err := p.scriptsIn(ctx, tree)
	if err != nil || len(scripts) == 0 {
		return "", true, err
	}
	input, err := json.Marshal(scripts)
	if err != nil {
		return "", false, err
	}
	return p.host.Output(ctx, tree.Dir, sandbox.Spec{
		Args:   []string{"node", "--experimental-vm-modules", "--no-warnings", witnessFolder + "/compiles.cjs"},
		Path:   p.testedRoots()[0].path,
		Stdin:  bytes.NewReader(input),
		Mounts: []sandbox.Mount{p.witness},
	})
}

var nodeShebang = regexp.MustCompile(`^#!.*\bnode\s`)

// scriptsIn returns the changed scripts, each with the line at which Fencepost's own
// grammar loses its way, or 0. That counts only where the project has no compiler.
func (p *project) scriptsIn(ctx context.Context, tree stack.Tree) (map[string]int, error) {
	root, err := os.OpenRoot(tree.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	names := slices.DeleteFunc(slices.Clone(tree.Changed), func(name string) bool {
		class := p.Classify(name)
		return class != stack.AScript && (class.Role != stack.Other || path.Ext(name) != "")
	})
	frozen, err := p.source.Read(ctx, names...)
	scripts := map[string]int{}
	for _, name := range names {
		var text []byte
		if info, err := root.Stat(name); err == nil && info.Mode().IsRegular() { // a set-up step may have left anything there
			text, _ = root.ReadFile(name)
		}
		if isScript(name) || nodeShebang.Match(text) {
			// What the grammar could not read on the base is only newer than it is.
			if scripts[name] = parse(name, text).UnreadLine(); scripts[name] > 0 && parse(name, frozen[name]).UnreadLine() > 0 {
				scripts[name] = 0
			}
		}
	}
	return scripts, err
}

// checks returns the commands for the packages that hold a changed file or depend on one that does.
// With nothing changed, that is all of them.
func (p *project) checks(changed []string) []check {
	touched := map[*pkg]bool{}
	for _, name := range changed {
		touched[p.packageOf(name)] = true
	}
	var checks []check
	for _, k := range withSiblings(p.inOrder()...) {
		where := ""
		if k.dir != "." {
			where = " in " + k.dir
		}
		holds := len(changed) == 0 || touched[k]
		// A member with no tsconfig.json of its own is checked by its root's.
		affected := holds || slices.ContainsFunc(withSiblings(k), func(sibling *pkg) bool { return touched[sibling] }) ||
			slices.ContainsFunc(k.members, func(member *pkg) bool { return touched[member] && !p.source.Has(member.file("tsconfig.json")) })
		if !k.root.tested {
			continue
		}
		if affected && p.source.Has(k.file("tsconfig.json")) && (k.dependencies()["typescript"] != nil || k.root.dependencies()["typescript"] != nil) {
			checks = append(checks, check{k, "tsc" + where, typeCheck})
		}
		if holds && k.manifest["private"] != true && k.manifest.text("name") != "" && k.manifest.text("version") != "" {
			checks = append(checks, check{k, "npm pack" + where, "npm pack --dry-run --offline --force --loglevel=error"})
		}
	}
	return checks
}

// typeCheck builds where there are references to other projects, which tsc would otherwise not look into.
const typeCheck = `if grep -q '"references"' tsconfig.json; then tsc --build --pretty false; else tsc --noEmit --pretty false; fi`

func (b *build) check(ctx context.Context, c check) (output string, ok bool, err error) {
	for _, sibling := range withSiblings(c.pkg) {
		if sibling != c.pkg && b.project.lacksEntry(sibling) {
			if _, err := b.buildPackage(ctx, sibling); err != nil {
				return "", false, err
			}
		}
	}
	capture := sandbox.NewCapture(maxCompilerOutput)
	spec := c.pkg.step("", c.line)
	spec.Stdout, spec.Stderr = capture, capture
	result, err := b.project.host.Run(ctx, b.checkout, spec)
	return capture.String(), result.ExitCode == 0, err
}

// layFrozen writes out the frozen tree's files, in a folder that Close removes.
func (p *project) layFrozen(ctx context.Context) (*build, error) {
	dir, err := os.MkdirTemp(p.host.Scratch, "frozen-")
	if err != nil {
		return nil, err
	}
	b := p.newBuild(stack.Tree{Dir: dir})
	b.dir = dir
	files, err := p.source.Read(ctx, p.source.Files(func(string) bool { return true })...)
	if err != nil {
		return nil, err
	}
	if err := writeFiles(dir, files); err != nil {
		return nil, err
	}
	// A set-up step that needs the work to be done leaves the checks to fail.
	if err := p.host.SetUp(ctx, dir); !errors.As(err, new(*stack.StepFailure)) {
		return b, err
	}
	return b, nil
}

var typeError = regexp.MustCompile(`(?m)^(.*?)(?:\(\d+,\d+\))?:? ?error (TS\d+).*$`)

// newTypeErrors returns tsc's errors in now that before does not account for, wherever in their files they have moved.
func newTypeErrors(before, now string) string {
	old := map[string]int{}
	for _, match := range typeError.FindAllStringSubmatch(before, -1) {
		old[path.Join(match[1], match[2])]++
	}
	var fresh []string
	for _, match := range typeError.FindAllStringSubmatch(now, -1) {
		key := path.Join(match[1], match[2])
		if old[key]--; old[key] < 0 {
			fresh = append(fresh, match[0])
		}
	}
	return strings.Join(fresh, "\n")
}
