package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Objects holds the trees that a set of checkouts were seeded with, and no
// history. Sandboxes get it read-only, at ObjectsTarget.
type Objects struct {
	repo *Repo
	dir  string

	mu      sync.Mutex
	first   string            // later trees add only what this one lacks
	commits map[string]string // by tree
}

// ObjectsTarget is where a seeded checkout looks for its Objects.
const ObjectsTarget = "/fencepost/git"

// NewObjects returns an empty store under parent.
func (r *Repo) NewObjects(parent string) (*Objects, error) {
	dir, err := os.MkdirTemp(parent, "objects-")
	return &Objects{repo: r, dir: dir, commits: map[string]string{}}, err
}

// Dir is the store's folder on the host.
func (o *Objects) Dir() string { return o.dir }

// CommitOf stores a tree under a commit that has no parent.
func (o *Objects) CommitOf(ctx context.Context, tree string) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if commit, stored := o.commits[tree]; stored {
		return commit, nil
	}
	commit, err := o.repo.Commit(ctx, tree, "The checkout")
	if err != nil {
		return "", err
	}
	wanted := commit + "\n"
	if o.first != "" {
		wanted += "^" + o.first + "\n"
	}
	// Git writes a pack in its own object folder and then renames it, so the store is made that folder.
	if _, err := o.repo.run(ctx, call{
		args:  []string{"pack-objects", "--quiet", "--revs", "--window=0", "--compression=1", filepath.Join(o.dir, "pack", "pack")},
		env:   []string{"GIT_OBJECT_DIRECTORY=" + o.dir, `GIT_ALTERNATE_OBJECT_DIRECTORIES="` + filepath.Join(o.repo.dir, "objects") + `"`},
		stdin: strings.NewReader(wanted),
	}); err != nil {
		return "", err
	}
	if o.commits[tree] = commit; o.first == "" {
		o.first = tree
	}
	return commit, nil
}

// seedConfig lets a writer commit, and keeps the copied index valid under the sandbox's user id.
const seedConfig = `[user]
	name = writer
	email = writer@fencepost.invalid
[gc]
	auto = 0
[core]
	checkStat = minimal
`

const sha256Config = `	repositoryFormatVersion = 1
[extensions]
	objectFormat = sha256
`

// Seed turns a freshly synced checkout into a repository whose single commit
// is its tree, so that git works there and shows no history. The host never
// reads that repository.
func (c *Checkout) Seed(ctx context.Context, objects *Objects) error {
	commit, err := objects.CommitOf(ctx, c.tree)
	if err != nil {
		return err
	}
	index, err := os.ReadFile(c.index)
	if err != nil {
		return err
	}
	config := seedConfig
	if len(commit) == 64 {
		config += sha256Config
	}
	for name, text := range map[string]string{
		"HEAD": "ref: refs/heads/main\n", "refs/heads/main": commit + "\n", "config": config,
		"index": string(index), "objects/info/alternates": ObjectsTarget + "\n",
	} {
		file := filepath.Join(c.dir, ".git", name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
