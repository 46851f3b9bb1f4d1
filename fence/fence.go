// Package fence gives the verdict: two trees in, an outcome out.
//
// It trusts nothing that a delivery says. What is fenced, which tests are
// expected and which may skip are all settled on the frozen tree, the base plus
// the suite, before a delivery is looked at. It knows no GitHub, model or
// database, and all that is particular to a language lies below package stack.
package fence

import (
	"context"
	"path/filepath"
	"runtime"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/writ"
)

// Host is the machine that judges.
type Host struct {
	Sandbox  *sandbox.Sandbox
	Limits   sandbox.Limits
	CacheDir string
	Progress func(string) // optional; may be called concurrently
}

// NewHost fails when this machine cannot sandbox a step.
func NewHost(ctx context.Context, operator *config.Operator) (Host, error) {
	box, err := sandbox.New(ctx)
	host := Host{Sandbox: box, Limits: operator.Limits.Sandbox, CacheDir: operator.CacheDir}
	if err == nil && operator.RootFS != "" {
		// What was built or seen on one system says nothing of another.
		host.CacheDir = filepath.Join(host.CacheDir, "rootfs-"+stack.Digest(operator.RootFS))
		host.Sandbox, err = box.WithRoot(ctx, operator.RootFS)
	}
	return host, err
}

// Terms is what deliveries are judged against. Revisions are commits of Repo.
type Terms struct {
	Repo  *git.Repo
	Base  string
	Suite string // empty when the suite is the base's own tests
	// SuiteManifests takes dependency manifests from Suite as well as tests.
	SuiteManifests bool
	// Joined, if set, holds what maintainers have changed in fenced files since an earlier job's suite was frozen.
	Joined *Joined
	// Hidden holds tests that only the host sees. If it has no history in
	// common with Base, all its files are laid over the tree.
	Hidden string
	// Prototype is a tree whose files must not be delivered.
	Prototype string
	// StatementFile is fenced as the statement, beside STATEMENT.md.
	StatementFile string
	Settings      config.Repository
	// Writ adds its grants, edit bounds and clauses to the verdict. The zero value adds none.
	Writ writ.Writ
	// WritFile is fenced as the writ, beside all of .github/.
	WritFile string
	// Judge answers the writ's judgment clauses. With none, they do not hold.
	Judge Judge
	// FetchSubmodule, if set, brings a submodule's commit into Repo.
	FetchSubmodule func(context.Context, git.SubmoduleAt) error
}

// Fence judges deliveries on one frozen tree, one at a time.
type Fence struct {
	host    Host
	terms   Terms
	scratch string
	holds   *disk.Holds

	frozen       string      // the base plus the suite
	listing      git.Listing // of frozen
	suiteChanges []git.Change
	named        map[string]bool // the scripts that the repository's own commands run
	foreign
	// concealed removes, from the frozen tree or a delivery, the hidden tests that the repository holds.
	concealed []git.Change
	// revealed adds the hidden tests that are given apart.
	revealed []git.Change

	visible      *suite
	hidden       *suite // nil when there are no hidden tests
	baseline     *Baseline
	conditions   []condition
	runsCheckers bool                  // the writ has commands
	opinions     map[[2]string]Opinion // by clause and tree
	last         *judgement
	lastRun      lastRun

	borrowed borrowed
	stations *stations     // the visible suite's
	slots    chan struct{} // one for each test process that may run at once
}

// Open freezes the suite. It runs none of the repository's code.
func Open(ctx context.Context, host Host, terms Terms) (_ *Fence, err error) {
	if host.Progress == nil {
		host.Progress = func(string) {}
	}
	if host.Limits.Time == 0 {
		host.Limits.Time = sandbox.DefaultLimits.Time
	}
	holds := &disk.Holds{}
	scratch, err := holds.MakeTemp(filepath.Join(host.CacheDir, "scratch"), "fence-")
	if err != nil {
		return nil, err
	}
	f := &Fence{
		host: host, terms: terms, scratch: scratch, holds: holds, foreign: foreign{missing: map[string]string{}},
		named: scriptsRunBy(terms.Settings.ShellCommands()),
		slots: make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
	f.conditions, f.opinions = f.conditionsOf(terms.Writ), map[[2]string]Opinion{}
	if err := f.freeze(ctx); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close gives back every checkout, and removes all else that the fence wrote.
func (f *Fence) Close() {
	f.borrowed.giveBack()
	_ = sandbox.RemoveAll(f.scratch)
	f.holds.Release()
}

// Frozen returns the tree that deliveries are built on: the base plus the suite.
func (f *Fence) Frozen() string { return f.frozen }
