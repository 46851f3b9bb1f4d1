package runner_test

import (
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/internal/testbed"
	"github.com/fencepost/fencepost/runner"
	"github.com/fencepost/fencepost/templates"
)

// goesOnFrom commits earlier work on a branch, and then moves the trial's base.
func (tr *trial) goesOnFrom(repo *testbed.Repo, work, moved testbed.Files) {
	repo.Git("switch", "--quiet", "--create", "work")
	tr.From = &runner.From{Base: tr.Base, Commit: repo.Commit(work)}
	repo.Git("switch", "--quiet", "main")
	tr.Base = repo.Commit(moved)
}

func (tr *trial) file(t *testing.T, commit, name string) string {
	return string(must(tr.Repo.ReadFile(t.Context(), commit, name)))
}

const rightSum = "add() { echo $(($1 + $2)); }\n"

func TestEarlierWorkIsMergedAndJudgedForNothing(t *testing.T) {
	server := scripted(t, commitReady)
	tr, repo := onAdder(t, server.Holder(model.Chat), testbed.Files{"notes": "1\n2\n3\n4\n5\n"})
	tr.goesOnFrom(repo, testbed.Files{"lib/add.sh": rightSum, "notes": "one\n2\n3\n4\n5\n", "tests/add.sh": testbed.Removed}, testbed.Files{"notes": "1\n2\n3\n4\nfive\n"})
	tr.Revises = "job-0"
	rec := tr.run(t.Context(), t, fence.Done, fence.Done)
	if !rec.Rounds[0].Carried || rec.Rounds[0].CommitReady != nil || len(server.Requests()) > 0 || rec.Start.Revises != "job-0" {
		t.Errorf("%+v", rec)
	}
	wantAll(t, tr.file(t, rec.Ending.Delivery, "notes")+tr.file(t, rec.Ending.Delivery, "tests/add.sh"), "one\n", "five\n", "test_sum")
}

func TestEarlierWorkThatFailsCostsNoRound(t *testing.T) {
	tr, repo := onAdder(t, script(`grep -q 'got 6, want 5' && sed -i 's/\*/+/' lib/add.sh`))
	tr.goesOnFrom(repo, testbed.Files{"lib/add.sh": "add() { echo $(($1 * $2)); }\n"}, nil)
	tr.Writ.Bounds.Rounds = 1
	rec := tr.run(t.Context(), t, fence.Failed, fence.Done, fence.Done)
	wantAll(t, templates.Round(rec, 2, templates.Links{}), "Round 2 of 2")
}

func TestEarlierWorkThatBreachesIsSetAside(t *testing.T) {
	tr, repo := onAdder(t, script(`grep -q 'start afresh' && test ! -L out && `+adding(sum)))
	tr.goesOnFrom(repo, testbed.Files{"lib/add.sh": rightSum, "out": testbed.Link("../..")}, nil)
	rec := tr.run(t.Context(), t, fence.BrokenFence, fence.Done, fence.Done)
	wantAll(t, templates.Round(rec, 1, templates.Links{}), "set aside")
}

func TestAMergesConflictIsTheWritersToResolve(t *testing.T) {
	tr, repo := onAdder(t, inRounds("grep -q 'did not merge' || rm lib/add.sh", "grep -q 'still marked in notes' && grep -q ^mine notes && echo both > notes"), testbed.Files{"notes": "old\n"})
	tr.goesOnFrom(repo, testbed.Files{"lib/add.sh": rightSum, "notes": "mine\n"}, testbed.Files{"notes": "theirs\n"})
	tr.run(t.Context(), t, fence.Unpackable, fence.Done, fence.Done)
}

func TestARevision(t *testing.T) {
	tr, repo := onAdder(t, script(`grep -q 'Say what it does.' && echo '# Adds.' >> lib/add.sh`))
	tr.goesOnFrom(repo, testbed.Files{"lib/add.sh": rightSum}, nil)
	tr.From.Ask, tr.Amendments = true, []record.Amendment{{By: "maintainer", Kind: record.RevisionAmendment, Text: "Say what it does."}}
	if rec := tr.run(t.Context(), t, fence.Done, fence.Done); tr.file(t, rec.Ending.Delivery, "lib/add.sh") != rightSum+"# Adds.\n" || len(rec.Start.Amendments) != 1 {
		t.Errorf("%+v", rec)
	}

	// A writer that never got to work has not made the revision, though the tree that it was given is done.
	tr.operator.Holders["default"] = scripted(t, model.Step{Status: 401}).Holder(model.Chat)
	tr.run(t.Context(), t, record.Error)
	for why, text := range map[string]string{
		"out of memory": "echo out of memory; exit 1",
		"It cannot be":  `echo '{"event":"conflict","test":"test_nothing","why":"It cannot be."}' > $FENCEPOST_REPLY`,
	} {
		tr.operator.Holders["default"] = script(text)
		wantAll(t, tr.run(t.Context(), t, record.Error).Ending.Fault.Detail, why)
	}
}
