package rust

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// Package builds, as they are and with their own lints, the packages that have tests or changes.
func (p *project) Package(ctx context.Context, tree stack.Tree) (stack.Packaging, error) {
	if result, err := p.parseChanged(ctx, tree); err != nil || !result.OK {
		return result, err
	}
	if reason := p.misplacedCode(tree); reason != "" {
		return stack.Packaging{Command: "cargo build", Output: reason}, nil
	}
	dir, err := p.newOutFolder(ctx, tree)
	if err != nil {
		return stack.Packaging{}, err
	}
	defer func() { _ = sandbox.RemoveAll(dir) }()
	var commands []string
	for _, c := range p.packaged(tree.Changed) {
		for _, step := range p.packageSteps(c, tree.Changed) {
			command := "cargo " + step[0]
			output, ok, err := p.host.Output(ctx, tree.Dir, sandbox.Spec{
				Args: slices.Concat([]string{"cargo"}, step, []string{"--quiet"}, p.featureOptions(c)),
				Dir:  c.dir, Env: buildEnv, Mounts: p.buildMounts(dir),
			})
			if err != nil || !ok {
				return stack.Packaging{Command: command + " -p " + c.Package.Name, Output: output}, err
			}
			if !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
		}
	}
	for _, c := range p.dependents(tree.Changed) {
		report := newCargoReport(c.workspace.dir)
		_, err := p.host.Run(ctx, tree.Dir, sandbox.Spec{
			Args: append([]string{"cargo", "build", "--message-format=json"}, p.featureOptions(c)...),
			Dir:  c.dir, Env: buildEnv, Mounts: p.buildMounts(dir), Stdout: report, Stderr: report.stderr,
		})
		// Nothing shows that the host can build its dependencies, so only errors in its own source count.
		if err != nil || slices.ContainsFunc(c.targets, func(t *target) bool { return report.failedRoots[t.root] }) {
			return stack.Packaging{Command: "cargo build -p " + c.Package.Name, Output: report.String()}, err
		}
	}
	return stack.Packaging{Command: strings.Join(commands, "; "), OK: true}, nil
}

// dependents returns the members that have neither tests nor changes, and use a package with changes.
func (p *project) dependents(changed []string) []*crate {
	packaged, altered := p.packaged(changed), map[*crate]bool{}
	for _, name := range changed {
		altered[p.crateOf(name)] = altered[p.crateOf(name)] || isRust(name)
	}
	var crates []*crate
	for _, c := range packaged {
		if !altered[c] {
			continue
		}
		distances := p.distancesFrom(c)
		for _, member := range c.workspace.members {
			if distances[member] > 0 && !slices.Contains(packaged, member) && !slices.Contains(crates, member) {
				crates = append(crates, member)
			}
		}
	}
	return crates
}

// misplacedCode words how a delivered script takes in functions from a changed file that is never blanked, or returns "".
func (p *project) misplacedCode(tree stack.Tree) string {
	var unblanked []string
	for _, name := range tree.Changed {
		if !p.isBlanked(name) {
			unblanked = append(unblanked, name)
		}
	}
	for _, name := range tree.Changed {
		if len(unblanked) == 0 || !p.isBlanked(name) {
			continue
		}
		for _, relative := range sourcesNamedBy(readScript(name, stack.ReadRegular(tree.Dir, name)).root) {
			for _, other := range unblanked {
				// Where a path starts depends on the modules around it, so its end decides.
				isNamed := strings.HasSuffix("/"+other, path.Join("/", strings.TrimPrefix(relative, stack.Checkout))) && (strings.Contains(relative, "/") || !isRust(other))
				if isNamed && !p.namedSources[name+" "+relative] && slices.Contains(wordsOf(string(stack.ReadRegular(tree.Dir, other))), "fn") {
					return name + " takes in functions from " + other + ". Keep them in a .rs file outside examples/ and benches/."
				}
			}
		}
	}
	return ""
}

// sourcesNamedBy returns the paths in a script's `include!` calls and `path` attributes.
func sourcesNamedBy(root *syntax.Node) []string {
	paths := includedBy(root)
	root.Walk(func(node *syntax.Node) bool {
		if node.Kind() == "attribute_item" {
			inProduct.each([]meta{attributeOf(node)}, func(attribute meta, _ truth) {
				if text, ok := attribute.text(); ok && attribute.name == "path" {
					paths = append(paths, text)
				}
			})
		}
		return true
	})
	return paths
}

func (p *project) packaged(changed []string) []*crate {
	crates := p.tested()
	for _, name := range changed {
		c := p.crateOf(name)
		isInstalled := c != nil && slices.ContainsFunc(p.tested(), func(tested *crate) bool { return tested.workspace == c.workspace })
		if isInstalled && slices.Contains(c.workspace.members, c) && !slices.Contains(crates, c) {
			crates = append(crates, c)
		}
	}
	return crates
}

func (p *project) packageSteps(c *crate, changed []string) [][]string {
	steps := [][]string{{"build"}}
	// Where a list says what is published, a new script can be missing from it.
	// `cargo package` would look for path dependencies in the registry.
	isNew := func(name string) bool { return !p.source.Has(name) && p.crateOf(name) == c }
	if !c.isPrivate() && (c.Package.Include != nil || c.Package.Exclude != nil) && len(c.localDependencies(false))+len(c.localDependencies(true)) == 0 &&
		slices.ContainsFunc(changed, isNew) {
		steps = [][]string{{"package", "--allow-dirty"}}
	}
	// `cargo test` builds the examples, so a change must not break them.
	if slices.ContainsFunc(c.targets, func(t *target) bool { return t.kind == "example" }) ||
		slices.ContainsFunc(changed, func(name string) bool { return isNew(name) && p.isSample(name) }) {
		steps = append(steps, []string{"build", "--examples"})
	}
	return steps
}

// parseChanged covers the scripts that no build on this host reaches. It asks
// the compiler about those that the grammar, which may only be older, cannot read.
func (p *project) parseChanged(ctx context.Context, tree stack.Tree) (stack.Packaging, error) {
	for _, name := range tree.Changed {
		if !isRust(name) {
			continue
		}
		text := stack.ReadRegular(tree.Dir, name)
		if !seemsBroken(readScript(name, text).root) {
			continue
		}
		// A function's body may hold all that a file may, and a fragment for `include!` too.
		source := "#[cfg(any())] fn unused() { " + strings.TrimPrefix(string(text), "\ufeff") + "\n}\n"
		edition := "2021"
		if c := p.crateOf(name); c != nil {
			edition = c.edition()
		}
		output, ok, err := p.host.Output(ctx, tree.Dir, sandbox.Spec{
			Args:  []string{"rustc", "--edition", edition, "--crate-type=lib", "--emit=metadata", "--cap-lints=allow", "--out-dir=/tmp", "-"},
			Stdin: strings.NewReader(source),
		})
		if err != nil || !ok {
			return stack.Packaging{Command: "parse " + name, Output: strings.ReplaceAll(output, "<anon>", name)}, err
		}
	}
	return stack.Packaging{OK: true}, nil
}

// seemsBroken reports whether the grammar skipped a token, or made one up.
func seemsBroken(root *syntax.Node) (broken bool) {
	root.Walk(func(node *syntax.Node) bool {
		broken = broken || node.Kind() == "ERROR" || node != root && node.Start() == node.End()
		return !broken
	})
	return broken
}
