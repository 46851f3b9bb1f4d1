package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// seedConfig lets a writer commit, and keeps the copied index valid under the sandbox's user id.
const seedConfig = `[core]
	checkStat = minimal
[user]
	name = writer
	email = writer@fencepost.invalid
[gc]
	auto = 0
`

// Seed turns a freshly synced checkout into a repository whose single commit
// is the tree, so that git works there and shows no history. The host never
// reads that repository again.
func (c *Checkout) Seed(ctx context.Context) error {
	commit, err := c.repo.Commit(ctx, c.tree, "The base and the suite")
	if err != nil {
		return err
	}
	format := "sha1"
	if len(commit) == 64 {
		format = "sha256"
	}
	initialise := call{args: []string{"init", "--quiet", "--template=", "--initial-branch=main", "--object-format=" + format}, dir: c.dir, env: isolation}
	if _, err := initialise.run(ctx); err != nil {
		return err
	}
	gitDir := filepath.Join(c.dir, ".git")
	// Git writes a pack in its own object folder and renames it, so that folder is made the new one.
	if _, err := c.repo.run(ctx, call{
		args: []string{"pack-objects", "--quiet", "--revs", "--window=0", "--compression=1", filepath.Join(gitDir, "objects", "pack", "pack")},
		env: []string{
			"GIT_OBJECT_DIRECTORY=" + filepath.Join(gitDir, "objects"),
			`GIT_ALTERNATE_OBJECT_DIRECTORIES="` + filepath.Join(c.repo.dir, "objects") + `"`,
		},
		stdin: strings.NewReader(commit + "\n"),
	}); err != nil {
		return err
	}
	index, err := os.ReadFile(c.index)
	if err != nil {
		return err
	}
	config, err := os.ReadFile(filepath.Join(gitDir, "config"))
	if err != nil {
		return err
	}
	for name, data := range map[string]string{"index": string(index), "config": string(config) + seedConfig, "refs/heads/main": commit + "\n"} {
		if err := os.WriteFile(filepath.Join(gitDir, name), []byte(data), 0o644); err != nil {
			return err
		}
	}
	return nil
}
