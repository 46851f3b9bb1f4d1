package javascript

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// build is a checkout on which the build steps of some units have run.
type build struct {
	project  *project
	checkout string
	changed  []string
	dir      string            // for the runners' caches, which go with it
	errors   map[string]string // by unit
	// doubts holds, by unit, the output of a build that failed but that its test script did not ask for.
	doubts map[string]string
	built  map[*pkg]string
	ready  time.Time // when the build steps had ended
}

func (p *project) newBuild(tree stack.Tree) *build {
	return &build{project: p, checkout: tree.Dir, changed: tree.Changed, errors: map[string]string{}, doubts: map[string]string{}, built: map[*pkg]string{}}
}

func (p *project) Build(ctx context.Context, tree stack.Tree, units []stack.Unit) (stack.Build, error) {
	return p.build(ctx, tree, units)
}

func (p *project) build(ctx context.Context, tree stack.Tree, units []stack.Unit) (*build, error) {
	b := p.newBuild(tree)
	for _, unit := range units {
		s := p.suites[unit.Name]
		for _, k := range p.unbuilt(s) {
			failure, err := b.buildPackage(ctx, k)
			if err != nil {
				return nil, err
			}
			b.doubts[unit.Name] += failure
		}
		failure, err := b.runAll(ctx, s.pkg, s.runner.builds)
		if err != nil {
			return nil, err
		}
		if failure != "" {
			b.errors[unit.Name] = b.doubts[unit.Name] + failure
		}
	}
	var err error
	b.ready = time.Now()
	b.dir, err = os.MkdirTemp(p.host.Scratch, "javascript-")
	return b, err
}

func (b *build) Close() { _ = sandbox.RemoveAll(b.dir) }

// buildPackage runs a package's build script, once, and returns its output if it fails.
func (b *build) buildPackage(ctx context.Context, k *pkg) (failure string, err error) {
	failure, done := b.built[k]
	if !done {
		failure, err = b.runAll(ctx, k, slices.DeleteFunc(k.unfold("build"), command.onlyChecks))
		b.built[k] = failure
	}
	return failure, err
}

func (b *build) runAll(ctx context.Context, k *pkg, commands []command) (failure string, err error) {
	for _, c := range commands {
		output, ok, err := b.project.host.Output(ctx, b.checkout, k.step(c.script, c.line()))
		if err != nil || !ok {
			return "In " + k.file("package.json") + ", `" + c.line() + "` failed:\n" + output + "\n", err
		}
	}
	return "", nil
}

// step returns shell text to be run as a package manager would run the package's script of that name.
func (k *pkg) step(script, line string) sandbox.Spec {
	dir := path.Join(stack.Checkout, k.dir)
	return sandbox.Spec{
		Args: []string{"sh", "-c", line}, Dir: dir,
		Path: append([]string{dir + "/node_modules/.bin", path.Join(stack.Checkout, k.root.dir, "node_modules/.bin")}, k.root.path...),
		Env: []string{
			"CI=true", "INIT_CWD=" + dir, "npm_lifecycle_event=" + script,
			"npm_package_name=" + k.manifest.text("name"), "npm_package_version=" + k.manifest.text("version"),
		},
	}
}

func (p *project) needsBuild(s *suite) bool { return len(s.runner.builds) > 0 || len(p.unbuilt(s)) > 0 }

// unbuilt returns, in order, the packages to build before a suite because its
// tests import what their build scripts make.
func (p *project) unbuilt(s *suite) []*pkg {
	owners := []*pkg{s.pkg}
	importsOutput := map[*pkg]bool{}
	for _, file := range s.files {
		owners = append(owners, p.packageOf(file.Path))
		for _, module := range p.imports.imported[file.Path] {
			if k := p.packageOf(module + "/index"); k != nil && k.root == s.pkg.root {
				top, _, _ := strings.Cut(relative(k.dir, module), "/")
				if module == k.dir && p.lacksEntry(k) || slices.Contains(k.outputFolders(), top) && !p.folders[k.file(top)] {
					importsOutput[k], owners = true, append(owners, k)
				}
			}
		}
	}
	if len(s.runner.builds) > 0 && slices.ContainsFunc(s.runner.builds, func(c command) bool { return strings.Contains(c.script, "build") || c.words[0].value == "tsc" }) {
		importsOutput[s.pkg] = false // its test script sees to that
	}
	all := withSiblings(owners...)
	dependedOn := map[*pkg]bool{}
	for _, k := range all {
		for _, sibling := range k.siblings() {
			dependedOn[sibling] = true
		}
	}
	return slices.DeleteFunc(all, func(k *pkg) bool { return !importsOutput[k] && (!dependedOn[k] || !p.lacksEntry(k)) })
}

// lacksEntry reports whether a package must be built before others can use it.
func (p *project) lacksEntry(k *pkg) bool {
	return k.script("build") != "" && slices.ContainsFunc(k.entries(), func(entry string) bool {
		fixed, _, _ := strings.Cut(entry, "*")
		return !p.source.Has(entry) && len(p.imports.files[moduleOf(entry)]) == 0 && (fixed == entry || !p.folders[path.Dir(fixed+"x")])
	})
}
