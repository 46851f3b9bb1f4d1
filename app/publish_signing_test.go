package app_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestGitHubSignsExactlyTheVerifiedTree(t *testing.T) {
	files := greenShellBase()
	files[".github/PULL_REQUEST_TEMPLATE.md"] = "## Checklist\n\n- [ ] The changelog says so\n"
	w := newShellWorld(t, files)
	w.repo.AddRuleset(hub.Ruleset{Branches: []string{"fencepost/*"}, Rules: []hub.Rule{hub.RequireSignatures, hub.BlockForcePushes}})
	must(w.maintainer.Commit(hub.Commit{Branch: "tests", Files: hub.Files{"tests/double.t": shellTest}}))
	w.plan(shellSolve + "chmod +x calc.sh; echo 'Doubles.' > 'ré ad#me.md'; ln -s 'ré ad#me.md' README.md")
	release := w.hold()
	issue := w.labelled(statement + "\n\nSuite: tests")
	start := w.running(issue)
	w.ok(w.maintainer.Edit(start.Number, start.Title, strings.Replace(start.Body, "- [ ]", "- [x]", 1)))
	release()
	pull := w.wantDelivered(issue)

	commits := strings.Fields(w.git("rev-list", "trunk.."+pull.HeadSHA))
	if len(commits) != 3 || commits[2] != start.HeadSHA || slices.ContainsFunc(commits, func(c string) bool { return !w.repo.Verified(c) }) {
		t.Errorf("want the start, the suite and the delivery, all signed:\n%s", w.git("log", "--format=raw", pull.HeadSHA))
	}
	if tree := w.git("rev-parse", pull.HeadSHA+"^{tree}"); tree != w.lastRecord().Rounds[0].Verdict.Tree {
		t.Errorf("the delivery's tree, %s, is not the verified one", tree)
	}
	if modes := w.git("ls-tree", "--format=%(objectmode)", pull.HeadSHA, "README.md", "calc.sh"); modes != "120000\n100755" {
		t.Errorf("the modes are %q", modes)
	}
	w.says("the body", pull.Body, "all four conditions", "## Checklist", "- [x] The changelog")
	w.wantPassing(pull.HeadSHA)
}

func TestARuleThatBlocksThePushIsExplainedAndTheWorkKept(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	lift := w.repo.AddRuleset(hub.Ruleset{Branches: []string{"fencepost/*"}, Rules: []hub.Rule{hub.RestrictUpdates}})
	issue := w.labelled(statement)
	pull := w.ended(issue)
	w.wantCheck(pull.HeadSHA, "action_required", "restricts who may update")
	w.wantLastComment(pull.Number, "restricts who may update", "bypass", "/fencepost retry", w.kept("delivery")[:7])
	w.says("the kept work", w.git("show", w.kept("delivery")+":calc.sh"), "$1 * 2")

	lift()
	w.plan("exit 1")
	w.order(pull.Number, "/fencepost retry")
	w.wantDelivered(issue, "$1 * 2")
}

func TestClassicProtectionGetsNoForcedPush(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	w.repo.Protect(branchOf(1))
	pull := w.wantDelivered(w.labelled(statement))
	if under := w.git("rev-parse", pull.HeadSHA+"^"); under != w.kept("start") {
		t.Errorf("the delivery is built on %s, and not on the empty first commit", under)
	}
}

func TestAWorkflowThatChangesDuringAJobIsExplained(t *testing.T) {
	const workflow = ".github/workflows/ci.yml"
	options := underWrit(writFile("own", anyCommand)) // so no branch of the job's holds the old version
	options.Files[workflow] = "on: push\n"
	w := newWorld(t, options)
	release := w.hold()
	issue := w.labelled(statement)
	w.quiet("writers")
	must(w.maintainer.Commit(hub.Commit{Files: hub.Files{workflow: "on: pull_request\n"}}))
	release()
	w.quiet()
	w.wantLastComment(issue, "workflows change after a job has frozen its base", "/fencepost retry")

	w.plan("exit 1")
	w.order(issue, "/fencepost retry")
	w.wantCheck(w.repo.Ref(branchOf(issue)), "success")
}
