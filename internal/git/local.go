package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
)

// Local is a user's own repository. Fencepost reads its commits and may add a
// branch; it never touches the working tree or the index.
type Local struct {
	dir          string
	commonDir    string
	objectFormat string
	completed    []string // commits, in a partial clone
}

// OpenLocal finds the repository that holds dir.
func OpenLocal(ctx context.Context, dir string) (*Local, error) {
	local := &Local{dir: dir}
	output, err := local.git(ctx, "rev-parse", "--show-object-format", "--path-format=absolute", "--git-common-dir")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fault.New("`git` is not on the PATH.").Then("Install git.")
	}
	if err != nil && strings.Contains(err.Error(), "safe.directory") {
		return nil, fault.New("The repository at `%s` belongs to another user, so git will not read it.", dir).
			Then("Run Fencepost as its owner, or if you trust it, add it to git's `safe.directory`.").With(err.Error())
	}
	if err != nil {
		return nil, fault.New("`%s` is not a git repository that can be read.", dir).
			Then("Give `--repo` the folder of a clone.").With(err.Error())
	}
	local.objectFormat, local.commonDir, _ = strings.Cut(output, "\n")
	return local, nil
}

func (l *Local) git(ctx context.Context, args ...string) (string, error) {
	return trimmed(l.run(ctx, call{args: args}))
}

// run keeps the user's own settings, which may make the repository safe to read or say how to reach its remote.
func (l *Local) run(ctx context.Context, c call) (string, error) {
	c.dir, c.env = l.dir, slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return !strings.HasPrefix(entry, "GIT_CONFIG_") && !strings.HasPrefix(entry, "GIT_SSH")
	})
	return c.run(ctx)
}

// Resolve returns the commit that rev names, or ErrNotFound. In a partial clone, it has git fetch the files.
func (l *Local) Resolve(ctx context.Context, rev string) (string, error) {
	commit, err := l.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if _, failed := errors.AsType[*Error](err); failed {
		return "", ErrNotFound
	} else if err != nil {
		return "", err
	}
	return commit, l.complete(ctx, commit)
}

// Top returns the root of the working tree, or "" when there is none.
func (l *Local) Top(ctx context.Context) string {
	top, _ := l.git(ctx, "rev-parse", "--show-toplevel")
	return top
}

// Borrow makes a host-owned repository at dir that reads this one's objects in place.
func (l *Local) Borrow(ctx context.Context, dir string) (*Repo, error) {
	repo, err := initAs(ctx, dir, l.objectFormat)
	if err != nil {
		return nil, err
	}
	repo.origin = l.commonDir
	shallow, err := os.ReadFile(filepath.Join(l.commonDir, "shallow"))
	if err == nil {
		err = os.WriteFile(filepath.Join(repo.dir, "shallow"), shallow, 0o600)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return repo, repo.alsoRead(l)
}

// LendSubmodule lets a borrowed repository read the submodule that is checked out at path.
func (l *Local) LendSubmodule(ctx context.Context, to *Repo, path string) error {
	submodule, err := OpenLocal(ctx, filepath.Join(l.Top(ctx), path))
	if err != nil {
		return err
	}
	return to.alsoRead(submodule)
}

func (r *Repo) alsoRead(l *Local) error {
	alternates, err := os.OpenFile(filepath.Join(r.dir, "objects", "info", "alternates"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = alternates.WriteString(filepath.Join(l.commonDir, "objects") + "\n")
	return errors.Join(err, alternates.Close())
}

// Receive creates ref, which must not exist, at a commit that was made on top
// of base in a borrowed repository.
func (l *Local) Receive(ctx context.Context, from *Repo, base, commit, ref string) error {
	pack, err := from.run(ctx, call{
		args:  []string{"pack-objects", "--quiet", "--revs", "--stdout"},
		stdin: strings.NewReader(commit + "\n^" + base + "\n"),
	})
	if err != nil {
		return err
	}
	if _, err := l.run(ctx, call{args: []string{"unpack-objects", "-q"}, stdin: strings.NewReader(pack)}); err != nil {
		return err
	}
	_, err = l.git(ctx, "update-ref", ref, commit, "")
	return err
}
