package git_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/testbed"
)

const oddName = "-a \"naïve\"\n:name*"

// parted makes the branches ours and theirs, which change two ends of one file.
func parted(t *testing.T, objectFormat string) *testbed.Repo {
	t.Setenv("GIT_DEFAULT_HASH", objectFormat)
	user := testbed.NewRepo(t)
	fork := user.Commit(testbed.Files{oddName: "a\n\n\n\nz\n"})
	user.Git("branch", "theirs", user.Commit(testbed.Files{oddName: "a\n\n\n\nZ\n", "new/file": "1"}))
	user.Git("checkout", "-qb", "ours", fork)
	user.Commit(testbed.Files{oddName: "A\n\n\n\nz\n"})
	user.Git("config", "uploadpack.allowFilter", "true")
	return user
}

func TestEachKindOfCloneIsMergedAndReceivesABranch(t *testing.T) {
	for name, c := range map[string]struct{ objectFormat, command string }{
		"worktree, SHA-256": {"sha256", "worktree add -q --detach"},
		"no blobs":          {"sha1", "clone -q --mirror --filter=blob:none ORIGIN"},
		"no trees, shallow": {"sha1", "clone -q --mirror --filter=tree:0 --depth=2 --no-single-branch ORIGIN"},
	} {
		t.Run(name, func(t *testing.T) {
			user, dir, ctx := parted(t, c.objectFormat), t.TempDir(), t.Context()
			user.Git(append(strings.Fields(strings.Replace(c.command, "ORIGIN", "file://"+user.Dir, 1)), dir)...)
			local := must(git.OpenLocal(ctx, dir))
			repo := must(local.Borrow(ctx, t.TempDir()))
			ours, theirs := must(local.Resolve(ctx, "ours")), must(local.Resolve(ctx, "theirs"))
			merged := must(repo.Commit(ctx, must(repo.Merge(ctx, ours, theirs)), "Merge", ours))
			if err := local.Receive(ctx, repo, ours, merged, "refs/heads/merged"); err != nil {
				t.Fatal(err)
			}
			if got := user.Git("-C", dir, "cat-file", "blob", "merged:"+oddName); got != "A\n\n\n\nZ" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func wantFault(t *testing.T, err error, words string) {
	t.Helper()
	if f, ok := errors.AsType[*fault.Fault](err); !ok || !strings.Contains(f.Cause, words) {
		t.Errorf("got %v, want a fault with %q", err, words)
	}
}

// gitThat puts a script ahead of git.
func gitThat(t *testing.T, script string) {
	dir := t.TempDir()
	testbed.Write(t, dir, testbed.Files{"git": testbed.Executable(fmt.Sprintf("#!/bin/sh\n%s\nexec %s \"$@\"", script, must(exec.LookPath("git"))))})
	t.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

func TestAPartialCloneThatCannotFetch(t *testing.T) {
	user, dir := parted(t, "sha1"), t.TempDir()
	user.Git("clone", "-q", "--mirror", "--filter=blob:none", "file://"+user.Dir, dir)
	user.Git("-C", dir, "config", "remote.origin.url", "file://"+t.TempDir())
	_, err := must(git.OpenLocal(t.Context(), dir)).Resolve(t.Context(), "ours")
	wantFault(t, err, "is a partial clone")
}

func TestAnotherUsersRepositoryIsReadOnlyIfItIsCalledSafe(t *testing.T) {
	user, settings := testbed.NewRepo(t), t.TempDir()
	testbed.Write(t, settings, testbed.Files{"none": "", "safe": "[safe]\ndirectory = *\n"})
	gitThat(t, "export GIT_TEST_ASSUME_DIFFERENT_OWNER=1 GIT_CONFIG_NOSYSTEM=1")
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(settings, "none"))
	_, err := git.OpenLocal(t.Context(), user.Dir)
	wantFault(t, err, "belongs to another user")
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(settings, "safe"))
	must(git.OpenLocal(t.Context(), user.Dir))
}

func TestAGitFromBeforeMergeTreeMergesAlike(t *testing.T) {
	user, ctx := testbed.NewRepo(t), t.Context()
	const long = "one\ntwo\nthree\nfour\nfive\n"
	fork := user.Commit(testbed.Files{"both": "0\n", "ends": long, "gone": "1\n", "moved": long + long, "same": "1", "edited": "e\n"})
	ours := user.Commit(testbed.Files{"both": "1\n", "ends": "first\n" + long, "gone": testbed.Removed, "moved": testbed.Removed, "to": long + long, "edited": "E\n"})
	user.Git("checkout", "-q", fork)
	theirs := user.Commit(testbed.Files{"both": "2\n", "ends": long + "last\n", "gone": "2\n", "moved": long + long + "last\n", "edited": testbed.Removed})
	repo := must(must(git.OpenLocal(ctx, user.Dir)).Borrow(ctx, t.TempDir()))

	for range 2 {
		tree, conflicted, err := repo.MergeTrees(ctx, fork, ours, theirs)
		if _, unclean := repo.Merge(ctx, ours, theirs); err != nil || unclean == nil || !slices.Equal(conflicted, []string{"both", "edited", "gone"}) {
			t.Fatalf("conflicts in %q; %v; %v", conflicted, err, unclean)
		}
		for name, want := range map[string]string{
			"both": "1\n=======\n2\n", "ends": "first\n" + long + "last\n", "gone": "2\n", "to": "five\nlast\n", "same": "1", "edited": "E\n",
		} {
			if got, err := repo.ReadFile(ctx, tree, name); !strings.Contains(string(got), want) {
				t.Errorf("%s holds %q, want %q; %v", name, got, want, err)
			}
		}
		gitThat(t, `[ "$1" = merge-tree ] && exit 129`)
	}
}
