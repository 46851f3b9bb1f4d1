package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Objects holds the trees that a set of checkouts were seeded with, and no
// history. Sandboxes get it read-only, at ObjectsTarget.
type Objects struct {
	repo  *Repo
	place *place
	base  string // other trees add only what this one lacks

	mu      sync.Mutex
	commits map[string]string // by tree
}

// ObjectsTarget is where a seeded checkout looks for its Objects.
const ObjectsTarget = "/fencepost/git"

// basePack starts the names of the only files that a store keeps for its next user.
const basePack = "base"

// Objects returns a store that holds no tree but base, which it gets when it is first needed.
func (s Shelf) Objects(base string) (*Objects, error) {
	p, err := s.claim("objects")
	if err != nil {
		return nil, err
	}
	o := &Objects{repo: s.Repo, place: p, base: base, commits: map[string]string{}}
	var left map[string]string
	found, err := p.takeNotes(&left)
	if found && left[base] != "" {
		o.commits = left
	}
	if err = errors.Join(err, os.MkdirAll(o.packs(), 0o700), o.trim()); err != nil {
		p.leave()
		return nil, err
	}
	return o, nil
}

// Close gives the store back.
func (o *Objects) Close() {
	if o.place.kept && o.trim() == nil {
		o.place.leaveNotes(map[string]string{o.base: o.commits[o.base]})
	}
	o.place.leave()
}

// trim removes all but the base's pack.
func (o *Objects) trim() error {
	return removeAllIn(o.packs(), func(name string) bool { return o.commits[o.base] == "" || !strings.HasPrefix(name, basePack) })
}

// Dir is the store's folder on the host.
func (o *Objects) Dir() string { return filepath.Join(o.place.home, "objects") }

func (o *Objects) packs() string { return filepath.Join(o.Dir(), "pack") }

// CommitOf stores a tree under a commit that has no parent.
func (o *Objects) CommitOf(ctx context.Context, tree string) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.store(ctx, o.base, basePack, ""); err != nil {
		return "", err
	}
	err := o.store(ctx, tree, "pack", "^"+o.base+"\n")
	return o.commits[tree], err
}

func (o *Objects) store(ctx context.Context, tree, pack, without string) error {
	if o.commits[tree] != "" {
		return nil
	}
	commit, err := o.repo.Commit(ctx, tree, "The checkout")
	if err != nil {
		return err
	}
	// Git writes a pack in its own object folder and then renames it, so the store is made that folder.
	if _, err = o.repo.run(ctx, call{
		args:  []string{"pack-objects", "--quiet", "--revs", "--window=0", "--compression=1", filepath.Join(o.packs(), pack)},
		env:   []string{"GIT_OBJECT_DIRECTORY=" + o.Dir(), `GIT_ALTERNATE_OBJECT_DIRECTORIES="` + filepath.Join(o.repo.dir, "objects") + `"`},
		stdin: strings.NewReader(commit + "\n" + without),
	}); err == nil {
		o.commits[tree] = commit
	}
	return err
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
