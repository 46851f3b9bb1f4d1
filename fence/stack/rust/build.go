package rust

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// buildEnv keeps all that cargo makes in one folder, wherever the repository's configuration would put it.
// Every build has the wrapper, though it may have no witness, so that what cargo has learnt of the compiler holds for all.
var buildEnv = []string{
	"RUSTC_WRAPPER=" + witnessFolder + "/wrapper", "CARGO_TARGET_DIR=" + targetFolder, "CARGO_BUILD_BUILD_DIR=" + targetFolder, "CARGO_INCREMENTAL=0",
}

// build is the test programs of one tree.
type build struct {
	*project
	secrets
	checkout string
	dir      string
	// overlay lays the instrumented files over the checkout's.
	overlay []sandbox.Mount
	// doctests holds those of the tree, by file.
	doctests map[string][]placedDoctest
	// blanked holds the scripts with emptied functions; true where one is a `const fn`.
	blanked map[string]bool
	// switches holds, by script, the edits that put blanks behind a switch.
	switches map[string][]stack.Edit

	commands map[*unit]command
	broken   map[*unit]stack.Process
	listings sync.Map // the names in each unit's program
}

func (p *project) Build(ctx context.Context, tree stack.Tree, units []stack.Unit) (stack.Build, error) {
	if reason := p.refusal(tree); reason != "" {
		return refusedBuild(reason), nil
	}
	b := p.newBuild(tree)
	if err := b.make(ctx, tree, units); err != nil {
		return nil, err
	}
	return b, nil
}

func (p *project) newBuild(tree stack.Tree) *build {
	return &build{
		project: p, secrets: newSecrets(), checkout: tree.Dir, doctests: map[string][]placedDoctest{},
		blanked: map[string]bool{}, switches: map[string][]stack.Edit{}, commands: map[*unit]command{}, broken: map[*unit]stack.Process{},
	}
}

// make compiles the units' programs. After an error there is nothing to close.
func (b *build) make(ctx context.Context, tree stack.Tree, asked []stack.Unit) (err error) {
	if b.dir, err = b.newOutFolder(ctx, tree); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	// In the project's order, a library comes before the tests that use it.
	units := slices.DeleteFunc(slices.Clone(b.units), func(u *unit) bool {
		return !slices.ContainsFunc(asked, func(other stack.Unit) bool { return other.Name == u.Name })
	})
	if err := b.instrument(units, tree.Changed); err != nil {
		return err
	}
	for _, c := range b.tested() {
		if err := b.compilePackage(ctx, c, slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.target.crate != c })); err != nil {
			return err
		}
	}
	return nil
}

func (b *build) Close() { _ = sandbox.RemoveAll(b.dir) }

// refusedBuild fails as one that the compiler refused would, so that the writer can mend an innocent clash.
type refusedBuild string

func (reason refusedBuild) Run(context.Context, stack.Unit, []string, func(stack.Event)) (stack.Process, error) {
	return stack.Process{Unbuilt: true, Output: string(reason)}, nil
}

func (refusedBuild) Close() {}

// newOutFolder returns a folder whose `out` holds a target folder with only the dependencies in it.
func (p *project) newOutFolder(ctx context.Context, tree stack.Tree) (string, error) {
	dir, err := os.MkdirTemp(p.host.Scratch, "rust-")
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Join(dir, "out", "commands"), 0o700); err != nil {
		return "", err
	}
	if _, err := os.Lstat(filepath.Join(p.compiled, "target")); err != nil {
		return dir, nil
	}
	// The dependencies' build scripts had a hand in that folder, so it is copied inside a sandbox.
	_, ok, err := p.host.Output(ctx, tree.Dir, sandbox.Spec{
		Args:   []string{"cp", "-a", compiledFolder + "/target", targetFolder},
		Mounts: []sandbox.Mount{{Source: p.compiled, Target: compiledFolder}, outMount(dir)},
	})
	if err == nil && !ok {
		err = sandbox.RemoveAll(filepath.Join(dir, "out", "target")) // the build will make it anew
	}
	return dir, err
}

func outMount(dir string) sandbox.Mount {
	return sandbox.Mount{Source: filepath.Join(dir, "out"), Target: outFolder, Writable: true}
}

// buildMounts goes with buildEnv, for a folder that holds `out`.
func (p *project) buildMounts(dir string) []sandbox.Mount {
	return []sandbox.Mount{outMount(dir), {Source: p.witnessDir, Target: witnessFolder}}
}
