package hub_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestCloneAndPush(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{DefaultBranch: "release/#1", Files: hub.Files{`a "b"/é.txt`: "hello"}})
	c := w.clone(w.cloneURL(w.token(nil)))
	w.equal(c.git("branch", "--show-current"), "release/#1")
	w.equal(c.git("show", `HEAD:a "b"/é.txt`), "hello")
	w.openPull("topic")

	// Past a megabyte git sends a push in chunks.
	noise := make([]byte, 2<<20)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	head := c.commit("large", string(noise))
	c.git("push", "--force", "origin", "HEAD:topic", "HEAD:refs/fencepost/1")
	w.equal([]string{w.repo.Ref("refs/pull/1/head"), w.repo.Ref("refs/fencepost/1")}, []string{head, head})
	w.equal(w.events(1), []string{"pull_request synchronize by fencepost[bot]"})

	c.fails("deny updating a hidden ref", "push", "--force", "origin", "HEAD~:refs/pull/1/head")
	c.fails("refusing to delete the current branch", "push", "origin", ":release/#1")
	w.contains(c.git("ls-remote"), head+"\trefs/pull/1/head")
}

func TestFetchingCommitsThatNoRefReaches(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	c := w.clone(w.maintainer.CloneURL())
	var shas []string
	for i := range 8 {
		shas = append(shas, must(w.maintainer.Commit(hub.Commit{Branch: "topic", From: "main", Message: fmt.Sprint(i)})))
	}
	c.git(append([]string{"fetch", "origin"}, shas...)...)
	w.equal(c.git("show", "--format=%s", shas[7]), "7")
}

func TestACompressedPush(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	w.openPull("topic")
	deletion := w.repo.Ref("topic") + " " + strings.Repeat("0", 40) + " refs/heads/topic\x00report-status"
	var body bytes.Buffer
	compressor := gzip.NewWriter(&body)
	must(fmt.Fprintf(compressor, "%04x%s0000", len(deletion)+4, deletion))
	check(compressor.Close())

	request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, w.repo.CloneURL()+"/git-receive-pack", &body))
	request.SetBasicAuth("maintainer", w.maintainer.Token())
	request.Header.Set("Content-Type", "application/x-git-receive-pack-request")
	request.Header.Set("Content-Encoding", "gzip")
	check(must(w.network().RoundTrip(request)).Body.Close())
	w.equal(w.repo.Ref("topic"), "")
	w.equal(w.events(1), []string{"pull_request closed by maintainer"})
}

func TestGitChecksAccess(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{People: map[string]hub.Permission{"maintainer": hub.Write, "triager": hub.Triage}})
	c := w.clone(w.repo.As("triager").CloneURL())
	c.fails("403", "push", "origin", "HEAD:topic")
	c.fails("Repository not found", "ls-remote", w.repo.As("stranger").CloneURL())
	c.fails("could not read Username", "ls-remote", w.repo.CloneURL())

	readOnly := w.cloneURL(w.token(&github.InstallationTokenOptions{Permissions: &github.InstallationPermissions{Contents: new("read")}}))
	c.git("fetch", readOnly)
	c.fails("403", "push", readOnly, "HEAD:topic")
	c.fails("403", "fetch", w.cloneURL(w.token(&github.InstallationTokenOptions{Permissions: &github.InstallationPermissions{Issues: new("read")}})))
	w.equal(w.repo.Ref("topic"), "")
}

func TestAnAppNeedsPermissionToPushAWorkflow(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	c := w.clone(w.cloneURL(w.token(nil)))
	c.commit(".github/workflows/ci.yml", "on: push\n")
	c.fails("workflow `.github/workflows/ci.yml` without `workflows` permission", "push", "origin", "HEAD:refs/fencepost/1")

	c.git("push", w.maintainer.CloneURL(), "HEAD:main")
	head := c.commit("a", "1")
	c.git("push", "origin", "HEAD:refs/fencepost/1")
	w.equal(w.repo.Ref("refs/fencepost/1"), head)

	t.Log("once no branch has that version, the same commit can have no new ref")
	if _, err := w.maintainer.Commit(hub.Commit{Files: hub.Files{".github/workflows/ci.yml": "on: pull_request\n"}}); err != nil {
		t.Fatal(err)
	}
	c.fails("without `workflows` permission", "push", "origin", "HEAD:refs/fencepost/2")
	_, reply, _ := w.app.Git.CreateRef(t.Context(), owner, name, &github.Reference{Ref: new("refs/fencepost/2"), Object: &github.GitObject{SHA: &head}})
	w.equal(reply.StatusCode, http.StatusForbidden)
}

func TestWritingCommitsAndRefsThroughREST(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx, git, base := t.Context(), w.app.Git, w.repo.Ref("main")
	ref := func(name, sha string) *github.Reference {
		return &github.Reference{Ref: &name, Object: &github.GitObject{SHA: &sha}}
	}
	ask := &github.Commit{Message: new("Start\n\nWhy"), Tree: got(git.GetCommit(ctx, owner, name, base)).Tree, Parents: []*github.Commit{{SHA: &base}}}
	commit := got(git.CreateCommit(ctx, owner, name, ask, nil))
	w.equal([]any{commit.GetMessage(), commit.GetAuthor().GetName(), commit.GetVerification().GetVerified()}, []any{"Start\n\nWhy", "fencepost[bot]", true})
	ask.Author = &github.CommitAuthor{Name: new("writer"), Email: new("writer@example.com")}
	w.equal(got(git.CreateCommit(ctx, owner, name, ask, nil)).GetVerification().GetVerified(), false)
	ask.Tree = &github.Tree{SHA: &base}
	w.refused(failure(git.CreateCommit(ctx, owner, name, ask, nil)), 422, "Tree SHA")

	const branch = "refs/heads/fix/#7"
	got(git.CreateRef(ctx, owner, name, ref(branch, base)))
	w.refused(failure(git.CreateRef(ctx, owner, name, ref(branch, base))), 422, "already exists")
	w.refused(failure(git.CreateRef(ctx, owner, name, ref("refs/heads/fix", base))), 422, "update failed")
	w.refused(failure(git.CreateRef(ctx, owner, name, ref("refs/pull/9/head", base))), 422, "read-only")
	got(git.UpdateRef(ctx, owner, name, ref(branch, commit.GetSHA()), false))
	w.equal(got(git.GetRef(ctx, owner, name, branch)).GetObject().GetSHA(), commit.GetSHA())
	w.refused(failure(git.GetRef(ctx, owner, name, "heads/fix")), 404, "")
	w.equal(len(got(git.ListMatchingRefs(ctx, owner, name, &github.ReferenceListOptions{Ref: "heads/fix"}))), 1)
	w.refused(failure(git.UpdateRef(ctx, owner, name, ref(branch, base), false)), 422, "not a fast forward")
	got(git.UpdateRef(ctx, owner, name, ref(branch, base), true))
	must(git.DeleteRef(ctx, owner, name, branch))
	w.equal(w.repo.Refs(), map[string]string{"refs/heads/main": base})
}

func TestReadingBranchesAndCommits(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{Files: hub.Files{"gone": "1\n", "kept": "1\n"}, RequiredChecks: []string{checkName}})
	ctx, repos, base := t.Context(), w.app.Repositories, w.repo.Ref("main")
	head := must(w.maintainer.Commit(hub.Commit{Branch: "fix/#7]", Files: hub.Files{"kept": "2\n", "new\tfile": "3\n"}, Remove: []string{"gone"}}))

	w.equal(got(repos.GetBranch(ctx, owner, name, "fix/#7]", 0)).GetCommit().GetSHA(), head)
	w.equal(got(repos.GetCommit(ctx, owner, name, head[:8], nil)).GetAuthor().GetLogin(), "maintainer")
	w.equal(len(got(repos.GetCommit(ctx, owner, name, base, nil)).Files), 2)
	w.refused(failure(repos.GetCommit(ctx, owner, name, "main~0", nil)), 422, "No commit found")
	w.contains(string(*got(repos.GetRulesForBranch(ctx, owner, name, "main"))[0].Parameters), checkName)
	w.equal(len(got(repos.GetRulesForBranch(ctx, owner, name, "other"))), 0)

	compare := func(a, b string) *github.CommitsComparison {
		return got(repos.CompareCommits(ctx, owner, name, a, b, nil))
	}
	w.equal([]string{compare("main", head).GetStatus(), compare(head, "main").GetStatus(), compare(head, head).GetStatus()}, []string{"ahead", "behind", "identical"})
	must(w.maintainer.Commit(hub.Commit{}))
	diverged := compare("main", "fix/#7]")
	w.equal([]any{diverged.GetStatus(), diverged.GetMergeBaseCommit().GetSHA(), len(diverged.Commits)}, []any{"diverged", base, 1})
	var files []string
	for _, f := range diverged.Files {
		files = append(files, fmt.Sprint(f.GetStatus(), " ", f.GetFilename(), " ", f.GetChanges()))
	}
	w.equal(files, []string{"removed gone 1", "modified kept 2", "added new\tfile 1"})
}

func TestReadingContents(t *testing.T) {
	text := strings.Repeat("label: fencepost\n", 9)
	w := newWorld(t, hub.RepoOptions{Files: hub.Files{".github/fencepost.yml": text, ".github/writs/a.yaml": "", "large": strings.Repeat("x", 1<<20+1)}})
	must(w.maintainer.Commit(hub.Commit{Branch: "fix/#7", Remove: []string{".github"}}))
	get := func(path, ref string) (*github.RepositoryContent, []*github.RepositoryContent, error) {
		file, folder, _, err := w.app.Repositories.GetContents(t.Context(), owner, name, path, &github.RepositoryContentGetOptions{Ref: ref})
		return file, folder, err
	}

	file, _, err := get(".github/fencepost.yml", "")
	check(err)
	w.equal(must(file.GetContent()), text)
	file, _, err = get("large", "")
	check(err)
	w.equal(file.GetEncoding(), "none")
	for path, want := range map[string]string{"": "dir .github, file large, ", ".github": "file .github/fencepost.yml, dir .github/writs, "} {
		_, folder, err := get(path, "main")
		check(err)
		var listing string
		for _, entry := range folder {
			listing += entry.GetType() + " " + entry.GetPath() + ", "
		}
		w.equal(listing, want)
	}
	_, _, err = get(".github/fencepost.yml", "fix/#7")
	w.refused(err, 404, "Not Found")
	_, _, err = get("large", "missing")
	w.refused(err, 404, "No commit found")
}
