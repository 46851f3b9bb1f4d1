package git_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/testbed"
)

var everything = git.Selection{Leftover: func(string, []byte) bool { return false }, MaxFiles: 100, MaxBytes: 1 << 20}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func checkOut(t *testing.T, files testbed.Files) (*git.Repo, *git.Checkout, string) {
	user := testbed.NewRepo(t)
	commit := user.Commit(files)
	repo := must(must(git.OpenLocal(t.Context(), user.Dir)).Borrow(t.Context(), t.TempDir()))
	checkout := must(git.Shelf{Repo: repo, Scratch: t.TempDir()}.Checkout())
	if err := checkout.Sync(t.Context(), commit); err != nil {
		t.Fatal(err)
	}
	return repo, checkout, commit
}

func snapshot(t *testing.T, repo *git.Repo, checkout *git.Checkout, base string) map[string]git.Mode {
	t.Helper()
	tree, err := checkout.Snapshot(t.Context(), everything)
	if err != nil {
		t.Fatal(err)
	}
	modes := map[string]git.Mode{}
	for _, change := range must(repo.Diff(t.Context(), base, tree)) {
		modes[change.Path] = change.After.Mode
	}
	return modes
}

func TestSnapshotTakesWhatChanged(t *testing.T) {
	repo, checkout, base := checkOut(t, testbed.Files{
		".gitignore": "*.log\nbuild/\n", ".gitattributes": "*.txt text\n", "kept.log": "1", "same": "1", "gone": "1",
		"now-folder": "1", "now-file/a": "1", "now-link/a": "1", "script": "1", "lines.txt": "a\n",
	})
	outside := t.TempDir()
	testbed.Write(t, outside, testbed.Files{"a": "secret"})
	testbed.Write(t, checkout.Dir(), testbed.Files{"gone": testbed.Removed, "now-folder": testbed.Removed})
	testbed.Write(t, checkout.Dir(), testbed.Files{
		"same": "1", "kept.log": "2", "new.log": "1", "build/out": "1", "lines.txt": "a\r\n",
		"now-folder/a": "1", "now-file": "1", "now-link": testbed.Link(outside), "script": testbed.Executable("1"),
		":odd [name]\n-x": "1", "own/.gitignore": "mine\n", "own/mine": "1", "nested/.git/config": "1", "nested/a": "1",
	})
	want := map[string]git.Mode{
		"kept.log": git.File, "gone": git.Absent, "now-folder": git.Absent, "now-folder/a": git.File,
		"now-file": git.File, "now-file/a": git.Absent, "now-link": git.Link, "now-link/a": git.Absent,
		"script": git.Executable, ":odd [name]\n-x": git.File, "own/.gitignore": git.File, "nested/a": git.File,
	}
	if got := snapshot(t, repo, checkout, base); !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestSnapshotPassesOverPipes(t *testing.T) {
	repo, checkout, base := checkOut(t, testbed.Files{"a": "1"})
	testbed.Write(t, checkout.Dir(), testbed.Files{"b": "1"})
	for _, name := range []string{".gitignore", ".gitattributes", "pipe"} {
		if err := syscall.Mkfifo(filepath.Join(checkout.Dir(), name), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got := snapshot(t, repo, checkout, base); !maps.Equal(got, map[string]git.Mode{"b": git.File, ".gitattributes": git.File}) {
		t.Errorf("got %q", got)
	}
}

func TestSnapshotRefusesTooMuch(t *testing.T) {
	_, checkout, _ := checkOut(t, testbed.Files{"a": "1"})
	testbed.Write(t, checkout.Dir(), testbed.Files{"big": strings.Repeat("x", 2<<20)})
	if _, err := checkout.Snapshot(t.Context(), everything); !errors.Is(err, git.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestSyncUndoesAnything(t *testing.T) {
	files := testbed.Files{"a": "1", "d/b": "2", "d/e/c": testbed.Executable("3"), "link": testbed.Link("a")}
	repo, checkout, base := checkOut(t, files)
	outside := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		for range rapid.IntRange(1, 4).Draw(r, "changes") {
			name := rapid.SampledFrom([]string{"a", "d", "link", "new", ".git"}).Draw(r, "name")
			text := rapid.SampledFrom([]string{"1", "x", testbed.Removed, testbed.Link(outside)}).Draw(r, "text")
			testbed.Write(t, checkout.Dir(), testbed.Files{name: text})
		}
		if err := checkout.Sync(t.Context(), base); err != nil {
			r.Fatal(err)
		}
		if traces := must(checkout.Traces()); len(traces.Touched)+len(traces.Created) > 0 || len(must(os.ReadDir(outside))) > 0 {
			r.Fatalf("left %v, or wrote outside", traces)
		}
	})
	got, want := must(repo.List(t.Context(), must(repo.Import(t.Context(), checkout.Dir())))), must(repo.List(t.Context(), base))
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTracesSeeAWriteThatWasUndone(t *testing.T) {
	_, checkout, _ := checkOut(t, testbed.Files{"a": "1", "b": "1"})
	file := filepath.Join(checkout.Dir(), "a")
	before := must(os.Stat(file)).ModTime()
	if err := errors.Join(os.WriteFile(file, []byte("1"), 0o644), os.Chtimes(file, before, before)); err != nil {
		t.Fatal(err)
	}
	if got := must(checkout.Traces()).Touched; !slices.Equal(got, []string{"a"}) {
		t.Errorf("got %q", got)
	}
}

func TestAWriteThroughAMemoryMapIsSeenOnTmpfs(t *testing.T) {
	user := testbed.NewRepo(t)
	commit := user.Commit(testbed.Files{"tests/a": "strict", "tests/b": "only read"})
	scratch := must(os.MkdirTemp("/dev/shm", "fencepost-test-"))
	defer func() { _ = os.RemoveAll(scratch) }()
	repo := must(must(git.OpenLocal(t.Context(), user.Dir)).Borrow(t.Context(), t.TempDir()))
	checkout := borrow(t, git.Shelf{Repo: repo, Dir: filepath.Join(scratch, "kept"), Scratch: scratch}, commit)
	defer checkout.Close()

	name := filepath.Join(checkout.Dir(), "tests", "a")
	file := must(os.OpenFile(name, os.O_RDWR, 0))
	page := must(syscall.Mmap(int(file.Fd()), 0, 6, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED))
	copy(page, strings.ToUpper(string(page)))
	if err := errors.Join(syscall.Munmap(page), file.Close()); err != nil {
		t.Fatal(err)
	}
	must(os.ReadFile(filepath.Join(checkout.Dir(), "tests", "b")))
	if touched := must(checkout.Traces()).Touched; !slices.Equal(touched, []string{"tests/a"}) {
		t.Errorf("the touched files are %v", touched)
	}
	if err := checkout.Sync(t.Context(), commit); err != nil || string(must(os.ReadFile(name))) != "strict" {
		t.Errorf("the file was not laid again (%v)", err)
	}
	if touched := must(checkout.Traces()).Touched; len(touched) > 0 {
		t.Errorf("the host's own writing touched %v", touched)
	}
}
