// Package stacktest gives a stack's own tests a tree to find projects in.
package stacktest

import (
	"testing"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/testbed"
)

// Source commits files to a real repository and returns that tree.
func Source(t testing.TB, files testbed.Files) *stack.Source {
	t.Helper()
	repo := testbed.NewRepo(t)
	commit := repo.Commit(files)
	local, err := git.OpenLocal(t.Context(), repo.Dir)
	if err != nil {
		t.Fatal(err)
	}
	borrowed, err := local.Borrow(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	source, err := stack.NewSource(t.Context(), borrowed, commit, func(string) bool { return false })
	if err != nil {
		t.Fatal(err)
	}
	return source
}
