package fence

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/writ"
)

// PrototypeFolder is where a writer finds the prototype.
const PrototypeFolder = "/prototype"

// Workspace is a writer's disposable checkout: the frozen tree less the hidden
// tests and what the writ keeps out of sight, as a repository of one commit.
// Nothing in it is used by a verdict but copies of the files that changed.
type Workspace struct {
	fence    *Fence
	checkout *git.Checkout
	ready    func() error // waits for its first tree
	giveBack func()
	mounts   []sandbox.Mount
	origin   string // the tree that the writer was given
	objects  *git.Objects
	checked  string // the last tree that Checkpoint saw
	// unused is the tree that the checkout holds, for as long as no step has ever run there.
	unused string
	used   atomic.Bool
	// What the set-up steps wrote there is no part of a delivery.
	created   map[string]bool
	rewritten map[git.Change]bool
}

// NewWorkspace lays out a writer's checkout. It goes away with the fence.
func (f *Fence) NewWorkspace(ctx context.Context) (*Workspace, error) {
	return f.WorkspaceAt(ctx, f.frozen)
}

// ChangeFile is where a read-only workspace has its tree's patch.
const ChangeFile = "/change.diff"

// ReadOnlyWorkspace lays out a tree for a reviewer. It shares no folder that can be written with any other workspace.
func (f *Fence) ReadOnlyWorkspace(ctx context.Context, tree, patch string) (*Workspace, error) {
	w, err := f.WorkspaceAt(ctx, tree)
	if err != nil {
		return nil, err
	}
	file := w.mounts[0].Source + ".diff"
	w.mounts = append(w.mounts, sandbox.Mount{Source: w.checkout.Dir(), Target: stack.Checkout}, sandbox.Mount{Source: file, Target: ChangeFile})
	return w, os.WriteFile(file, []byte(patch), 0o644)
}

// Close gives back the checkout and removes its home before the fence does.
func (w *Workspace) Close() {
	_ = w.ready()
	w.giveBack()
	_ = sandbox.RemoveAll(w.mounts[0].Source)
}

// Patch returns what a tree changes in the frozen one, with no word of a hidden test.
func (f *Fence) Patch(ctx context.Context, tree string) (string, error) {
	visible, err := f.asVisible(ctx, tree)
	if err != nil {
		return "", err
	}
	return f.terms.Repo.Patch(ctx, f.visible.tree, visible)
}

// WorkspaceAt is NewWorkspace for a checkout that starts with work in it.
func (f *Fence) WorkspaceAt(ctx context.Context, tree string) (*Workspace, error) {
	if _, err := f.Survey(ctx); err != nil {
		return nil, err
	}
	readable, limited := f.terms.Writ.Grants.Patterns(writ.Read)
	shelf := f.shelf("workspace", readable, strconv.FormatBool(limited))
	checkout, err := shelf.Checkout()
	if err != nil {
		return nil, err
	}
	giveBack := f.borrowed.add(checkout.Close)
	// A home that lasts the job keeps the writer's own build caches warm.
	home, err := os.MkdirTemp(f.scratch, "home-")
	if err != nil {
		return nil, err
	}
	w := &Workspace{
		fence: f, checkout: checkout, ready: func() error { return nil }, giveBack: giveBack,
		objects: f.visible.objects, mounts: []sandbox.Mount{{Source: home, Target: sandbox.Home, Writable: true}},
	}
	if w.origin, err = f.readable(ctx); err != nil {
		return nil, err
	}
	if w.origin != f.visible.tree {
		// The suite's own objects would give away the files that were left out.
		if w.objects, err = shelf.Objects(w.origin); err != nil {
			return nil, err
		}
		f.borrowed.add(w.objects.Close)
		w.mounts = append(w.mounts, sandbox.Mount{Source: w.objects.Dir(), Target: git.ObjectsTarget})
	}
	if f.terms.Prototype != "" {
		prototype, err := f.checkOut(ctx, f.terms.Prototype)
		if err != nil {
			return nil, err
		}
		f.borrowed.add(prototype.Close)
		w.mounts = append(w.mounts, sandbox.Mount{Source: prototype.Dir(), Target: PrototypeFolder})
	}
	return w, w.Revert(ctx, tree)
}

// lay makes the checkout hold exactly a tree, and runs the set-up steps there.
// With no such steps it does not wait for the first tree: a model can be called meanwhile.
func (w *Workspace) lay(ctx context.Context, tree string) error {
	write := func() error {
		if err := w.checkout.Sync(ctx, tree); err != nil {
			return err
		}
		return w.checkout.Seed(ctx, w.objects)
	}
	first := w.unused == ""
	if w.unused = tree; first && len(w.fence.terms.Settings.Setup) == 0 {
		w.ready = sync.OnceValue(write)
		w.fence.borrowed.busy.Go(func() { _ = w.ready() })
		return nil
	}
	if err := w.ready(); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return w.setUp(ctx, tree)
}

// Dir is where the checkout appears inside the sandbox.
func (w *Workspace) Dir() string { return stack.Checkout }

// TestCommands returns how a person would run the tests.
func (w *Workspace) TestCommands() []string {
	return strings.Split(w.fence.visible.host.Tools().TestCommand, "\n")
}

// use comes before each step.
func (w *Workspace) use() error {
	err := w.ready()
	w.used.Store(err == nil)
	return err
}

// Run runs a step in the checkout, with the tests' toolchains and dependencies.
func (w *Workspace) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	if err := w.use(); err != nil {
		return sandbox.Result{}, err
	}
	spec.Mounts = slices.Concat(w.mounts, spec.Mounts)
	return w.fence.visible.host.Run(ctx, w.checkout.Dir(), spec)
}

// RunCommand is Run for a command of the writer's own, which has the repository's services too.
func (w *Workspace) RunCommand(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	if err := w.use(); err != nil {
		return sandbox.Result{}, err
	}
	spec.Mounts = slices.Concat(w.mounts, spec.Mounts)
	return w.fence.visible.host.RunBesideServices(ctx, w.checkout.Dir(), spec)
}

// Breaches returns the changes now in the checkout that would break the fence or the writ.
func (w *Workspace) Breaches(ctx context.Context) ([]Breach, error) {
	d, err := w.deliver(ctx)
	if d == nil {
		return nil, err
	}
	return slices.Concat(d.breaches, d.strays, w.overreach(d)), nil
}

// RunSuite runs the visible suite as Judge would. If it passes, the verdict has no outcome.
func (w *Workspace) RunSuite(ctx context.Context) (Verdict, error) {
	verdict, _, err := w.judge(ctx, upToTheSuite)
	return verdict, err
}

// Judge gives the verdict on the checkout as it is now. It also returns the tree
// that the writer offered, which is the verdict's own unless the fence is broken.
func (w *Workspace) Judge(ctx context.Context) (verdict Verdict, offered string, err error) {
	return w.judge(ctx, everything)
}

// JudgeForewarning is Judge. In a slow suite it may first call warn, once and from another goroutine, with tests
// that still fail. From then on the checkout may be used again, but for RunSuite.
func (w *Workspace) JudgeForewarning(ctx context.Context, warn func(Verdict)) (verdict Verdict, offered string, err error) {
	return w.judge(ctx, func(j *judgement) []step {
		j.warn = warn
		return everything(j)
	})
}

// Offered returns the frozen tree with all of the writer's changes, unjudged.
func (w *Workspace) Offered(ctx context.Context) (string, error) {
	d, err := w.deliver(ctx)
	if d == nil {
		return w.fence.frozen, err
	}
	return w.offered(ctx, d)
}

func (w *Workspace) offered(ctx context.Context, d *delivery) (string, error) {
	if len(d.breaches) == 0 {
		return d.tree, nil
	}
	return w.fence.terms.Repo.Apply(ctx, w.fence.frozen, d.changes)
}

func (w *Workspace) judge(ctx context.Context, steps func(*judgement) []step) (Verdict, string, error) {
	d, err := w.deliver(ctx)
	if err != nil {
		return Verdict{}, "", err
	}
	if d == nil {
		return Verdict{Outcome: Unpackable, Tree: w.fence.frozen, Package: tooLarge()}, w.fence.frozen, nil
	}
	verdict, err := w.fence.judge(ctx, d, steps)
	if err != nil {
		return Verdict{}, "", err
	}
	offered, err := w.offered(ctx, d)
	return verdict, offered, err
}

// deliver takes the checkout's changes. It returns nil, with no error, when they are too large to take.
func (w *Workspace) deliver(ctx context.Context) (*delivery, error) {
	changes, err := w.changes(ctx)
	if errors.Is(err, git.ErrTooLarge) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return w.fence.inspect(ctx, changes, true)
}

// changes returns how the checkout differs from its origin, less what builds and the set-up steps wrote.
func (w *Workspace) changes(ctx context.Context) (_ []git.Change, err error) {
	tree := w.unused
	if w.used.Load() {
		if tree, err = w.checkout.Snapshot(ctx, git.Selection{Leftover: w.isLeftover, MaxFiles: MaxFiles, MaxBytes: MaxBytes}); err != nil {
			return nil, err
		}
	}
	if tree == w.origin {
		return nil, nil
	}
	changes, err := w.fence.terms.Repo.Diff(ctx, w.origin, tree)
	return slices.DeleteFunc(changes, func(change git.Change) bool { return w.rewritten[change] }), err
}

func (w *Workspace) isLeftover(name string, head []byte) bool {
	return w.created[name] || path.Ext(name) == ".orig" || path.Ext(name) == ".rej" || bytes.HasPrefix(head, []byte("\x7fELF")) ||
		slices.ContainsFunc(w.fence.visible.projects, func(p stack.Project) bool { return p.Leftover(name) })
}
