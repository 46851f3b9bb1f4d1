package git_test

import (
	"errors"
	"testing"

	"github.com/fencepost/fencepost/internal/git"
)

func TestOnlyAnswersThatCannotChangeAreKept(t *testing.T) {
	ctx := t.Context()
	repo, elsewhere := must(git.Init(ctx, t.TempDir())), must(git.Init(ctx, t.TempDir()))
	for _, name := range []string{"a", "b"} {
		files := map[string][]byte{name: []byte("text")}
		tree := must(elsewhere.WriteTree(ctx, files))
		if _, err := repo.TreeOf(ctx, tree); !errors.Is(err, git.ErrNotFound) {
			t.Fatalf("a tree that is not here yet: %v", err)
		}
		if got := must(repo.TreeOf(ctx, must(repo.WriteTree(ctx, files)))); got != tree {
			t.Errorf("the tree with %s is %s, want %s", name, got, tree)
		}
		if err := repo.SetRef(ctx, "refs/heads/moving", must(repo.Commit(ctx, tree, name))); err != nil {
			t.Fatal(err)
		}
		if listing := must(repo.List(ctx, "moving")); len(listing) != 1 || !listing[name].IsFile() {
			t.Errorf("the branch has moved to %s, and lists %v", name, listing)
		}
	}
}
