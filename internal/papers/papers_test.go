package papers_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/manifest"
	"github.com/fencepost/fencepost/internal/papers"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/internal/testbed"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// host is a repository with a base, a suite and a delivery that holds every kind of change.
type host struct {
	*testing.T
	*testbed.Repo
	db                    *store.Store
	repo                  *git.Repo
	base, suite, delivery string
}

func newHost(t *testing.T) *host {
	h := &host{T: t, Repo: testbed.NewRepo(t), db: must(store.Open(t.Context(), filepath.Join(t.TempDir(), "db")))}
	t.Cleanup(func() { _ = h.db.Close() })
	h.repo = must(must(git.OpenLocal(t.Context(), h.Dir)).Borrow(t.Context(), t.TempDir()))
	h.base = h.Commit(testbed.Files{"add.go": "stub", "old.go": "old", "run.sh": "run", "README": "read"})
	h.Git("switch", "--quiet", "--create", "delivery")
	h.suite = h.Commit(testbed.Files{"add_test.go": "test"})
	h.delivery = h.Commit(testbed.Files{
		"add.go": "sum", "old.go": testbed.Removed, "run.sh": testbed.Executable("run"), "link": testbed.Link("add.go"),
		"odd\xff.go": "bytes", `"quoted"`: "quotes", `back\slash`: "slash", "record.json": "a script of a paper's name",
	})
	return h
}

// end stores a job, and returns its papers.
func (h *host) end(job, revises, delivery string, opts papers.Options) map[string]string {
	ctx := h.Context()
	ending := &record.Ending{At: time.Now(), Outcome: fence.Done, Delivery: delivery}
	if delivery == "" {
		ending.Outcome = record.Ceiling
	}
	if h.db.CreateJob(ctx, job) == nil {
		must(0, h.db.Append(ctx, job, record.Event{Start: &record.Start{Base: h.base, SuiteCommit: h.suite, Revises: revises}}))
		must(0, h.db.Append(ctx, job, record.Event{Ending: ending}))
	}
	commit := must(papers.Commit(ctx, h.db, h.repo, must(h.db.Record(ctx, job)), opts))
	files := map[string]string{}
	for name := range must(h.repo.List(ctx, commit)) {
		files[name] = string(must(h.repo.ReadFile(ctx, commit, name)))
	}
	return files
}

func (h *host) verified(files map[string]string) *manifest.Manifest {
	return must(manifest.Verify([]byte(files[papers.ManifestFile]), must(papers.Agent(h.Context(), h.db))))
}

func TestDeliveriesAndTheirRevisions(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	files := h.end("one", "", h.delivery, papers.Options{Context: "issue"})
	first := h.verified(files)
	var listed []string
	for _, piece := range first.Pieces {
		listed = append(listed, fmt.Sprint(piece.Step, " ", piece.Name, " ", piece.Path != nil))
	}
	want := []string{
		`write "\"quoted\"" false`, "write add.go true", "suite add_test.go true", `write back\slash false`, "write link false", `write "odd\xff.go" false`,
		"write old.go false", "write record.json true", "write run.sh true", "record account.md false", "record record.json false",
	}
	if !slices.Equal(listed, want) || *first.ContextID != "issue" {
		t.Errorf("the pieces are %q", listed)
	}
	if got := first.Pieces[1].Digest; got != manifest.Digest([]byte("sum")) {
		t.Errorf("add.go has digest %s", got)
	}
	if again := h.end("one", "", h.delivery, papers.Options{}); again[papers.ManifestFile] != files[papers.ManifestFile] {
		t.Error("the job got a second manifest")
	}

	dir := t.TempDir()
	testbed.Write(t, dir, files)
	if checked, err := papers.CheckBeside(first, dir); err != nil || len(checked) != 2 {
		t.Errorf("beside the manifest: %v, %v", checked, err)
	}
	testbed.Write(t, dir, testbed.Files{papers.RecordFile: "{}"})
	if _, err := papers.CheckBeside(first, dir); err == nil {
		t.Error("another record passed for the signed one")
	}

	if failed := h.end("two", "one", "", papers.Options{}); len(failed) != 2 {
		t.Errorf("a job with no delivery has %d papers", len(failed))
	}
	if judged := h.end("three", "two", h.delivery, papers.Options{Unsigned: true}); len(judged) != 2 {
		t.Errorf("unsigned work has %d papers", len(judged))
	}
	revision := h.verified(h.end("four", "three", h.Commit(testbed.Files{"add.go": "a better sum", `back\slash`: testbed.Executable("slash")}), papers.Options{}))
	if revision.Job != "one" || *revision.Revises != "one" || revision.Version != 2 || revision.Reused != (manifest.Reuse{Pieces: 7, Of: 11}) {
		t.Errorf("the revision is %+v", revision)
	}
}

func TestTracing(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	m := h.verified(h.end("one", "", h.delivery, papers.Options{}))
	clone := papers.Clone{Dir: h.Dir, Manifest: filepath.Join(h.Dir, "signed.json")}
	expect := func(story string, want ...string) *papers.Trace {
		t.Helper()
		trace := must(clone.Trace(t.Context(), m))
		var gaps []string
		for _, gap := range trace.Gaps {
			gaps = append(gaps, fmt.Sprint(gap.Reason, " ", gap.Path))
		}
		if !slices.Equal(gaps, want) {
			t.Errorf("%s: the gaps are %q, want %q", story, gaps, want)
		}
		return trace
	}
	goTo := func(commit string) { h.Git("checkout", "--quiet", "--force", "--detach", commit) }

	if trace := expect("the delivery"); !trace.Exact || len(trace.Scripts) != 8 {
		t.Errorf("the delivery traces as %+v", trace)
	}
	testbed.Write(t, h.Dir, testbed.Files{"signed.json": "{}", "add.go": "edited", "new.go": "new"})
	expect("a dirty working tree", "changed_piece add.go", "unlisted_file new.go")
	h.Git("clean", "--quiet", "--force")

	goTo(h.delivery)
	h.Commit(testbed.Files{"add.go": "mus", "add_test.go": testbed.Removed, "link": "add.go", "old.go": "", "run.sh": "run"})
	expect("every kind of tampering", "changed_piece add.go", "missing_piece add_test.go", "changed_piece link", "changed_piece old.go", "changed_piece run.sh")
	goTo(h.delivery)
	h.Commit(testbed.Files{"extra.go": "extra"})
	h.Commit(nil)
	expect("an extra script behind an empty commit", "unlisted_file extra.go")

	goTo(h.base)
	if trace := expect("not merged yet"); trace.Rev != "delivery" {
		t.Errorf("from the base, %s was traced", trace.Rev)
	}
	moved := h.Commit(testbed.Files{"README": "read more"})
	if trace := must(clone.Trace(t.Context(), m)); len(trace.Gaps) != 9 || trace.Elsewhere != "delivery" {
		t.Errorf("a base that moved traces as %+v", trace)
	}
	h.Git("merge", "--quiet", "--no-edit", "delivery")
	expect("a merge")
	goTo(h.delivery)
	h.Git("merge", "--quiet", "--no-edit", moved)
	expect("an updated branch")
	goTo(moved)
	h.Git("cherry-pick", h.suite, h.delivery)
	expect("a rebase")
	goTo(moved)
	h.Git("merge", "--quiet", "--squash", "delivery")
	h.Commit(testbed.Files{"extra.go": "extra"})
	expect("a squash with an extra script", "unlisted_file extra.go")
	goTo(moved)
	h.Git("merge", "--quiet", "--squash", "delivery")
	squash := h.Commit(nil)
	if trace := expect("a squash"); trace.Exact || trace.Onto != moved {
		t.Errorf("a squash traces as %+v", trace)
	}
	h.Commit(testbed.Files{"later.go": "later"})
	if trace := expect("later work", "unlisted_file later.go"); trace.Elsewhere != squash[:12] {
		t.Errorf("the squash is said to be at %q", trace.Elsewhere)
	}
	clone.Rev = squash
	expect("the squash, from later on")

	whole := m.Pieces
	m.Pieces = slices.DeleteFunc(slices.Clone(whole), func(p manifest.Piece) bool { return p.Name == "link" })
	clone.Rev = "delivery"
	expect("a manifest that leaves a script out", "unlisted_file link")
	m.Pieces = whole

	h.Git("branch", "squashed", squash)
	clone = papers.Clone{Dir: filepath.Join(t.TempDir(), "shallow")}
	h.Git("clone", "--quiet", "--bare", "--depth=1", "--branch=delivery", "file://"+h.Dir, clone.Dir)
	expect("a shallow, bare clone")
	clone = papers.Clone{Dir: filepath.Join(t.TempDir(), "shallow")}
	h.Git("clone", "--quiet", "--depth=1", "--branch=squashed", "file://"+h.Dir, clone.Dir)
	expect("another tree with no history", "unlisted_file .")
	clone.Rev = "nowhere"
	if _, err := clone.Trace(t.Context(), m); err == nil || !strings.Contains(err.Error(), "`nowhere` is no commit") {
		t.Errorf("an unknown revision gave %v", err)
	}
}
