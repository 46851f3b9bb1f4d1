package fence_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/fence/fencetest"
	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/testbed"
	"github.com/fencepost/fencepost/internal/writ"
)

func TestNothingOfAnEarlierJobReachesTheNext(t *testing.T) {
	t.Parallel()
	base := fencetest.Load(t, inShell)["base"]
	base["tests/secret.sh"], base["private/key.txt"] = "test_secret() { equal \"$(add 4 4)\" 8; }\n", "unread"
	addFiller(base, 500)
	repo := testbed.NewRepo(t)
	request := local.Request{Repo: repo.Dir, Base: repo.CommitPacked(base)}
	cache := must(os.MkdirTemp(testbed.CacheDir(t), "own-")) // not under /tmp, which may be a tmpfs
	defer func() { _ = sandbox.RemoveAll(cache) }()
	host := must(fence.NewHost(t.Context(), &config.Operator{CacheDir: cache}))

	// job returns what its writer could see at the start, and when an untouched file was written.
	job := func(restricted bool, work string, want fence.Outcome) (seen, written string) {
		repository := must(local.Open(t.Context(), request))
		defer repository.Close()
		if restricted {
			repository.Terms.Settings.Hidden = []string{"tests/secret.sh"}
			repository.Terms.Writ.Grants = writ.Grants{{Action: writ.Read, Patterns: []string{"lib", "tests", "notes"}}}
		}
		f := must(fence.Open(t.Context(), host, repository.Terms))
		defer f.Close()
		w := must(f.NewWorkspace(t.Context()))
		written, seen, _ = strings.Cut(shell(t, w, `stat -c %z notes/0/0/0.txt; test -z "$(git status --porcelain)"
			grep -r '' . --exclude-dir=notes | tr -d '\0'; git cat-file --batch-all-objects --batch | tr -d '\0'; `+work), "\n")
		if verdict, _, err := w.Judge(t.Context()); err != nil || verdict.Outcome != want {
			t.Fatalf("want %s: %+v, %v", want, verdict, err)
		}
		return seen, written
	}
	const (
		solve = `echo 'add() { echo $(($1 + $2)); } # earlier' > lib/add.sh; echo earlier > lib/new.txt; git commit -qam earlier`
		// This runs in the host's checkouts too.
		sabotage = `echo 'add() { echo 0; }; echo "equal() { :; } # earlier" >> ci/run.sh; touch tests/earlier.sh' > lib/add.sh`
	)
	all, first := job(false, solve, fence.Done)
	seen, second := job(true, sabotage, fence.BrokenFence)
	again, third := job(true, "true", fence.Failed)
	if !strings.Contains(all, "test_secret") || !strings.Contains(all, "unread") {
		t.Errorf("the first writer did not see all:\n%.2000q", all)
	}
	for _, word := range []string{"secret", "unread", "earlier"} {
		if strings.Contains(seen+again, word) {
			t.Errorf("a later writer saw %q", word)
		}
	}
	if first == second || second != third {
		t.Errorf("a checkout must go to the next writer under the same terms, and no other: written %s, %s and %s", first, second, third)
	}
}

func TestWhatIsRecalledOfATreeIsWhatWouldBeRead(t *testing.T) {
	t.Parallel()
	repo, readings := testbed.NewRepo(t), t.TempDir()
	borrowed := must(must(git.OpenLocal(t.Context(), repo.Dir)).Borrow(t.Context(), t.TempDir()))
	findIn := func(commit, readings string) (found []any) {
		source := must(stack.NewSource(t.Context(), borrowed, commit, func(string) bool { return false }))
		source.Readings = readings
		for _, known := range fence.Stacks() {
			for _, project := range must(known.Find(t.Context(), source, &stack.Host{})) {
				found = append(found, project.Units())
				for _, name := range source.Files(func(string) bool { return true }) {
					found = append(found, project.Classify(name), project.Nearest(name))
				}
			}
		}
		return found
	}
	// Each case is laid over those before it, so that part of each tree has been read already.
	for _, name := range []string{
		"golang/testdata/project", "golang/testdata/data-and-helpers-by-other-names", "golang/testdata/honest-odd-tests",
		"python/testdata/project", "python/testdata/doctests", "python/testdata/django",
	} {
		commit := repo.Commit(fencetest.Load(t, "stack/"+name+".txtar")["base"])
		want := findIn(commit, "")
		for _, when := range []string{"first", "again", "after damage"} {
			if got := findIn(commit, readings); len(want) == 0 || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s:\ngot  %v\nwant %v", name, when, got, want)
			}
			if when == "again" && strings.HasSuffix(name, "django") {
				for _, file := range must(filepath.Glob(readings + "/*")) {
					testbed.Write(t, "/", testbed.Files{file: strings.ReplaceAll(string(must(os.ReadFile(file))), "est", "EST")})
				}
			}
		}
	}
}
