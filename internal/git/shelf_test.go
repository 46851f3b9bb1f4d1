package git_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/testbed"
)

// newShelf keeps its folders beside the tests' cache, as the folder for temporary files may be a tmpfs.
func newShelf(t *testing.T, user *testbed.Repo) git.Shelf {
	dir := must(os.MkdirTemp(testbed.CacheDir(t), "shelf-"))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return git.Shelf{Repo: must(must(git.OpenLocal(t.Context(), user.Dir)).Borrow(t.Context(), t.TempDir())), Dir: dir, Scratch: t.TempDir()}
}

func borrow(t *testing.T, shelf git.Shelf, tree string) *git.Checkout {
	t.Helper()
	checkout := must(shelf.Checkout())
	if err := checkout.Sync(t.Context(), tree); err != nil {
		t.Fatal(err)
	}
	return checkout
}

// describe returns all that code could read in a folder, but for sizes of folders and recent times.
func describe(dir string) map[string]string {
	found := map[string]string{}
	_ = filepath.Walk(dir, func(file string, info fs.FileInfo, _ error) error {
		text, _ := os.ReadFile(file)
		target, _ := os.Readlink(file)
		attributes, _ := unix.Llistxattr(file, nil)
		found[file[len(dir):]] = fmt.Sprint(info.Mode(), " ", string(text), target, attributes, info.ModTime().Year() > 2000)
		return nil
	})
	return found
}

func TestAKeptCheckoutIsAsGoodAsANewOne(t *testing.T) {
	t.Parallel()
	user := testbed.NewRepo(t)
	trees := []string{
		user.Commit(testbed.Files{"a": "1\n", "d/b": "2\n", "d/e/c": testbed.Executable("3"), "link": testbed.Link("a")}),
		user.Commit(testbed.Files{".gitattributes": "* text eol=crlf\n"}),
		user.Commit(testbed.Files{".gitattributes": testbed.Removed, "d/e": "now a file", "d/b": "other\n"}),
	}
	shelf, wanted := newShelf(t, user), map[string]map[string]string{}
	for _, tree := range trees {
		wanted[tree] = describe(borrow(t, git.Shelf{Repo: shelf.Repo, Scratch: shelf.Scratch}, tree).Dir())
	}
	paths := rapid.SampledFrom([]string{".", "a", "d", "d/b", "d/e", ".gitattributes", "new"})
	rapid.Check(t, func(r *rapid.T) {
		tree := rapid.SampledFrom(trees).Draw(r, "tree")
		checkout := borrow(t, shelf, tree)
		defer checkout.Close()
		if got := describe(checkout.Dir()); !maps.Equal(got, wanted[tree]) {
			r.Fatalf("got  %q\nwant %q", got, wanted[tree])
		}
		for range rapid.IntRange(0, 3).Draw(r, "deeds") {
			// Not every deed can be done to every path.
			file, other := filepath.Join(checkout.Dir(), paths.Draw(r, "path")), filepath.Join(checkout.Dir(), paths.Draw(r, "other"))
			switch rapid.IntRange(0, 6).Draw(r, "deed") {
			case 0:
				_ = os.WriteFile(file, []byte("9\n"), 0o644)
			case 1:
				_ = os.Chmod(file, 0o777)
			case 2:
				_ = os.Chmod(file, 0)
			case 3:
				_ = unix.Setxattr(file, "user.message", []byte("for the next job"), 0)
			case 4:
				_ = unix.Utimes(file, make([]unix.Timeval, 2))
			case 5:
				_ = os.Rename(file, other)
			case 6:
				_ = os.Link(file, other)
			}
		}
	})
}

func TestWhoGetsAKeptCheckout(t *testing.T) {
	t.Parallel()
	user, stranger := testbed.NewRepo(t), testbed.NewRepo(t)
	tree, strangers := user.Commit(testbed.Files{"a": "1", "b": "2"}), stranger.Commit(testbed.Files{"a": "1"})
	shelf := newShelf(t, user)
	first := borrow(t, shelf, tree)
	dir, written := first.Dir(), must(os.Stat(filepath.Join(first.Dir(), "a")))
	if removed := must(disk.Sweep(disk.Find(shelf.Dir, git.KeptName))); removed > 0 || borrow(t, shelf, tree).Dir() == dir {
		t.Error("one in use was pruned, or lent again")
	}
	testbed.Write(t, dir, testbed.Files{"b": "mine", "left/behind": "1"})
	first.Close()
	if left := must(os.ReadDir(dir)); len(left) != 1 {
		t.Errorf("it was kept with %v", left)
	}

	otherAudience, otherRepository := shelf, shelf
	otherAudience.Audience, otherRepository.Repo = "hidden", newShelf(t, stranger).Repo
	if borrow(t, otherAudience, tree).Dir() == dir || borrow(t, otherRepository, strangers).Dir() == dir {
		t.Error("it went to another audience or repository")
	}

	shelf.Repo = newShelf(t, user).Repo // as in another process
	next := borrow(t, shelf, tree)
	if next.Dir() != dir || !must(os.Stat(filepath.Join(dir, "a"))).ModTime().Equal(written.ModTime()) {
		t.Error("the next job did not get it as it was")
	}
	next.Close()

	testbed.Write(t, filepath.Dir(dir), testbed.Files{"notes": "cut short", "index": "damaged", "index.lock": "", "tree/a": "9"})
	if got := string(must(os.ReadFile(filepath.Join(borrow(t, shelf, tree).Dir(), "a")))); got != "1" {
		t.Errorf("after a crash it holds %q", got)
	}
}

func TestAKeptStoreHoldsOnlyItsBase(t *testing.T) {
	t.Parallel()
	user := testbed.NewRepo(t)
	first, delivery := user.Commit(testbed.Files{"a": "withdrawn"}), user.Commit(testbed.Files{"b": "delivered"})
	second := user.Commit(testbed.Files{"a": "current", "b": testbed.Removed})
	shelf, empty := newShelf(t, user), testbed.NewRepo(t)
	for _, job := range []struct {
		base, tree string
		sees       []string
	}{
		{first, delivery, []string{"withdrawn", "delivered"}},
		{first, first, []string{"withdrawn"}},
		{second, second, []string{"current"}},
	} {
		objects := must(shelf.Objects(must(shelf.Repo.TreeOf(t.Context(), job.base))))
		commit := must(objects.CommitOf(t.Context(), must(shelf.Repo.TreeOf(t.Context(), job.tree))))
		inStore := func(args ...string) ([]byte, error) {
			cmd := exec.Command("git", args...)
			cmd.Dir, cmd.Env = empty.Dir, append(os.Environ(), "GIT_OBJECT_DIRECTORY="+objects.Dir())
			return cmd.Output()
		}
		all, unlisted := inStore("cat-file", "--batch-all-objects", "--batch")
		if _, incomplete := inStore("archive", commit); errors.Join(unlisted, incomplete) != nil {
			t.Fatal(unlisted, incomplete)
		}
		for _, text := range []string{"withdrawn", "delivered", "current"} {
			if has := strings.Contains(string(all), text); has != strings.Contains(fmt.Sprint(job.sees), text) {
				t.Errorf("a store for %v holds %q: %t", job.sees, text, has)
			}
		}
		objects.Close()
	}
}
