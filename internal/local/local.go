// Package local pins a job's terms from a repository and folders on this
// machine, as the App does from an issue.
package local

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
)

// Request is the terms as the user typed them.
type Request struct {
	Repo      string
	Base      string
	Suite     string
	Hidden    string // a folder
	Prototype string // a folder
}

// Repository is a user's repository, with the terms pinned in a scratch one that borrows from it.
type Repository struct {
	*git.Local
	Terms   fence.Terms
	dir     string
	scratch string
}

// Open pins a request. It writes nothing to the user's repository.
func Open(ctx context.Context, request Request) (*Repository, error) {
	user, err := git.OpenLocal(ctx, request.Repo)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "fencepost-")
	if err != nil {
		return nil, err
	}
	r := &Repository{Local: user, dir: request.Repo, scratch: scratch}
	if err := r.pin(ctx, request); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close removes the scratch repository, and with it every commit that was not handed over.
func (r *Repository) Close() { _ = os.RemoveAll(r.scratch) }

func (r *Repository) pin(ctx context.Context, request Request) (err error) {
	terms := &r.Terms
	if terms.Repo, err = r.Borrow(ctx, r.scratch); err != nil {
		return err
	}
	terms.FetchSubmodule = func(ctx context.Context, submodule git.SubmoduleAt) error {
		return r.LendSubmodule(ctx, terms.Repo, submodule.Path)
	}
	if terms.Base, err = r.commit(ctx, "base", request.Base); err != nil {
		return err
	}
	if request.Suite != "" {
		terms.SuiteManifests = true
		if terms.Suite, err = r.commit(ctx, "suite", request.Suite); err != nil {
			return err
		}
	}
	if request.Hidden != "" {
		if terms.Hidden, err = r.folder(ctx, "--hidden", request.Hidden); err != nil {
			return err
		}
	}
	if request.Prototype != "" {
		if terms.Prototype, err = r.folder(ctx, "--prototype", request.Prototype); err != nil {
			return err
		}
	}
	settings, err := terms.Repo.ReadFile(ctx, terms.Base, config.RepositoryFile)
	if err != nil && !errors.Is(err, git.ErrNotFound) {
		return err
	}
	terms.Settings, err = config.ParseRepository(settings)
	return err
}

// Head pins the commit to judge. One that the base already holds would merge as the base, and pass on its tests.
func (r *Repository) Head(ctx context.Context, revision string) (string, error) {
	head, err := r.commit(ctx, "head", revision)
	if err != nil || head == r.Terms.Base {
		return head, err
	}
	behind, err := r.Terms.Repo.Holds(ctx, r.Terms.Base, head)
	if behind {
		return "", fault.New("The head, `%s`, is an ancestor of the base, so it holds no work to judge.", revision).
			Then("Give `--base` the commit before the work, and `--head` the one after it.")
	}
	return head, err
}

// commit pins a revision that the user gave for a role, such as "head".
func (r *Repository) commit(ctx context.Context, role, revision string) (string, error) {
	commit, err := r.Resolve(ctx, revision)
	if errors.Is(err, git.ErrNotFound) {
		return "", fault.New("The %s, `%s`, is no commit in `%s`.", role, revision, r.dir).
			Then("Give a branch, tag or commit that is there; fetch or commit it first if need be.")
	}
	return commit, err
}

// CheckHidden refuses a folder of hidden tests that the writer would find in its checkout.
func (r *Repository) CheckHidden(ctx context.Context, dir string) error {
	if dir == "" {
		return nil
	}
	folder := r.PathOf(ctx, dir)
	if folder == "" {
		return nil
	}
	listing, err := r.Terms.Repo.List(ctx, r.Terms.Base)
	for name := range listing {
		if stack.Within(name, folder) && !stack.MatchesAny(r.Terms.Settings.Hidden, name) {
			return fault.New("`--hidden` names `%s`, whose files are committed, so the writer could read them.", dir).
				Then("Move that folder out of the repository, or list it under `hidden` in `%s`.", config.RepositoryFile)
		}
	}
	return err
}

// folder stores a folder as a commit with no history.
func (r *Repository) folder(ctx context.Context, flag, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) == 0 {
		return "", fault.New("`%s` names `%s`, which is not a folder with files in it.", flag, dir).Then("Check the path.")
	}
	tree, err := r.Terms.Repo.Import(ctx, dir)
	if err != nil {
		return "", err
	}
	return r.Terms.Repo.Commit(ctx, tree, flag)
}
