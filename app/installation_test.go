package app_test

import (
	"slices"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestInstallingAndRemovingTheApp(t *testing.T) {
	files := redShellBase()
	files[".github/fencepost.yml"] += "label: build-it\n"
	w := newWorld(t, hub.RepoOptions{NotInstalled: true, Files: files})
	head := w.branch("early", "trunk")
	must(w.stranger.OpenPull(hub.NewPull{Head: "early"}))
	foreign := must(w.hub.CreateRepo(hub.RepoOptions{Owner: "elsewhere", NotInstalled: true}))
	outsider := foreign.As("maintainer")
	must(outsider.Commit(hub.Commit{Branch: "early"}))
	must(outsider.OpenPull(hub.NewPull{Head: "early"}))
	w.ok(outsider.Install())
	w.ok(w.maintainer.Install())
	w.quiet()
	w.wantCheck(head, "success")
	if !slices.Equal(w.repo.Labels(), []string{"build-it"}) || len(foreign.Labels())+len(foreign.AllCheckRuns()) > 0 {
		t.Errorf("labels: %v; in an account that is not allowed: %v, %v", w.repo.Labels(), foreign.Labels(), foreign.AllCheckRuns())
	}

	// The writer never starts its round, so the server is idle only once the job has been ended.
	w.hold()
	var earlier hub.Pull
	for _, way := range []struct{ remove, restore func() error }{
		{func() error { return w.maintainer.Suspend(true) }, func() error { return w.maintainer.Suspend(false) }},
		{w.maintainer.Deselect, w.maintainer.Install},
		{w.maintainer.Uninstall, w.maintainer.Install},
	} {
		earlier = w.running(must(w.maintainer.OpenIssue("Double numbers", statement, "build-it")))
		w.ok(way.remove())
		w.quiet()
		w.ok(way.restore())
		w.quiet()
		w.wantCheck(earlier.HeadSHA, "failure", "removed or suspended")
	}

	// An event that comes late ends nothing.
	issue := must(w.maintainer.OpenIssue("Double numbers", statement, "build-it"))
	pull := w.running(issue)
	release := w.hub.HoldWebhooks()
	w.ok(w.maintainer.Suspend(true))
	w.ok(w.maintainer.Suspend(false))
	w.hub.ReverseWebhooks()
	release()
	w.quiet("writers")
	w.wantCheck(pull.HeadSHA, "")
	w.ok(w.maintainer.Close(issue))
	w.ended(issue)
	w.wantPassing(head)

	// A pull request from before the App was installed anew is still judged.
	solved := must(w.maintainer.Commit(hub.Commit{Branch: earlier.Head, Files: hub.Files{"calc.sh": "double() { echo $(($1 * 2)); }\n"}}))
	w.quiet()
	w.wantCheck(solved, "success", "four conditions")
}
