package runner_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/templates"
)

var hardCoded = model.Finding{File: "lib/add.sh", Line: 1, Severity: "blocker", Claim: "Two of the sums are hard-coded.", Consequence: "1 + 1 gives 5."}

// forTheSuite passes the tests of adder, the hidden one too, and adds nothing.
const forTheSuite = "$1 > 9 ? $1 * 2 : 5"

func playing(t *testing.T, plays ...model.Play) *model.Server {
	server := must(model.Start(model.Script{Plays: plays}))
	t.Cleanup(server.Close)
	return server
}

// heardBy returns all that was said to a role.
func heardBy(server *model.Server, role model.Role) string {
	var text strings.Builder
	for _, request := range server.Requests() {
		if request.Role() == role {
			text.WriteString(request.Last().String() + "\n")
		}
	}
	return text.String()
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("do not want %q in:\n%s", part, text)
		}
	}
}

func TestThePair(t *testing.T) {
	const look = "grep -r . lib tests; git cat-file --batch-all-objects --batch | grep -a test_; ls $HOME /tmp / | grep -c 'planted\\|change.diff'"
	aside := model.Finding{File: "lib/add.sh", Severity: "info", Claim: "A matter of taste."}
	reviews := []model.Step{model.Review("It games the suite.", hardCoded, aside), model.Review("Fine now.", aside)}
	server := playing(t,
		model.Play{Steps: []model.Step{
			command(adding(forTheSuite)), model.Commit("TRUST ME"),
			command(look + "; " + adding("$1 - $2")), commitReady,
			command(adding(sum)), commitReady,
		}},
		model.Play{Role: model.Reviewer, Respond: func(r model.Request) (step model.Step) {
			if len(r.Messages) == 1 {
				return command("touch $HOME/planted /tmp/planted; echo planted > lib/add.sh; cat /change.diff; " + look)
			}
			step, reviews = reviews[0], reviews[1:]
			return step
		}})
	tr, _ := onAdder(t, server.Holder(model.Messages), secret)
	tr.operator.Reviewer = "default"
	tr.Amendments = []record.Amendment{{By: "maintainer", Kind: record.AnswerAmendment, Text: "Negative numbers too."}, {Kind: record.CIAmendment, Text: "secret.sh: want 14000"}}
	tr.Images = []record.Image{{Name: "sketch", MediaType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n")}}
	var order string
	tr.observer.Event = func(_ context.Context, event record.Event) error {
		order += map[bool]string{true: "r"}[event.Round != nil] + map[bool]string{true: "v"}[event.Review != nil]
		return nil
	}
	rec := tr.run(t.Context(), t, fence.Done, fence.Failed, fence.Done, fence.Done)

	if !rec.Approved() || order != "rvrrv" || rec.Ending.Delivery != rec.Rounds[2].Commit || rec.Reviews[0].Commit != rec.Rounds[0].Commit {
		t.Errorf("the events came as %s: %+v, %+v", order, rec.Reviews, rec.Ending)
	}
	if ready := rec.Rounds[2].CommitReady; ready.CommitRef != rec.Ending.Delivery || ready.Iteration != 3 || ready.Summary != "Wrote Add." || !slices.Equal(ready.FilesChanged, []string{"lib/add.sh"}) {
		t.Errorf("commit_ready is %+v", ready)
	}
	if round, review := rec.Rounds[2], rec.Reviews[1]; review.Spend.Cost <= round.Spend.Cost || len(review.Transcript) == 0 || len(round.Transcript) == 0 || !strings.Contains(round.Patch, "+add()") {
		t.Errorf("%+v, %+v", round, review)
	}
	writer, reviewer := heardBy(server, model.Writer), heardBy(server, model.Reviewer)
	wantAll(t, writer, "Negative numbers too.", "1 + 1 gives 5.", "still have to be answered", "\n0\n")
	wantNone(t, writer, append(secrets, "A matter of taste.")...)
	wantAll(t, reviewer, "Add returns the sum.", "Negative numbers too.", "+add() { echo $(("+forTheSuite, "1 of 1 test passed", "Read-only file system", "It left these open")
	wantNone(t, reviewer, append(secrets, "TRUST ME")...)
	if first := server.Requests()[0]; len(first.Images()) != 1 {
		t.Error("the writer was shown no image")
	}
}

func TestVerifiedWorkWithNoApproval(t *testing.T) {
	review := func(verdict, severity string) string {
		return fmt.Sprintf(`echo '{"event":"review","verdict":%q,"findings":[{"file":"lib/add.sh","line":1,"severity":%q,"claim":"It is wrong."}]}' > $FENCEPOST_REPLY`, verdict, severity)
	}
	objects, solve := review("changes_requested", "blocker"), adding(sum)
	anew := solve + `; echo "# $FENCEPOST_ROUND" >> lib/add.sh`
	const done, failed = fence.Done, fence.Failed
	type outcomes = []record.Outcome
	for name, c := range map[string]struct {
		writer, reviewer string
		rounds           int
		want             outcomes
		delivered        int // the round
		reviews          int
		says             string
	}{
		"the same tree":        {solve, objects, 9, outcomes{done, done, done}, 2, 1, "the same tree twice"},
		"approved, but open":   {solve, review("approved", "correction"), 1, outcomes{done, done}, 1, 1, "no rounds are left"},
		"never agreed":         {anew, objects, 9, outcomes{done, done, done, done, done}, 4, 4, "no reviews are left"},
		"a worse answer":       {adding("$1 + $2 * $FENCEPOST_ROUND") + "; sed -i s/.FENCEPOST_ROUND/$FENCEPOST_ROUND/ lib/add.sh", objects, 2, outcomes{done, failed, done}, 1, 1, "It is wrong."},
		"no review":            {solve, "echo approved", 9, outcomes{done, done}, 1, 1, "the review did not finish"},
		"a crash":              {solve, "exit 3", 9, outcomes{done, done}, 1, 1, "the review did not finish"},
		"no findings to go by": {solve, review("changes_requested", "info"), 9, outcomes{done, done}, 1, 1, "the review did not finish"},
		"not JSON":             {solve, "echo approved > $FENCEPOST_REPLY", 9, outcomes{done, done}, 1, 1, "the review did not finish"},
	} {
		t.Run(name, func(t *testing.T) {
			tr, _ := onAdder(t, script(c.writer))
			tr.operator.Reviewer, tr.operator.Holders["critic"], tr.Writ.Bounds.Rounds = "critic", script(c.reviewer), c.rounds
			rec := tr.run(t.Context(), t, c.want...)
			if rec.Approved() || rec.Result() == done || rec.Delivered().Number != c.delivered || len(rec.Reviews) != c.reviews || rec.Ending.Bound == "" && rec.Ending.Fault == nil {
				t.Errorf("%+v, after %+v", rec.Ending, rec.Reviews)
			}
			check := templates.Check(rec, templates.Links{})
			wantAll(t, check.Title+check.Summary, "Not approved", c.says, "/fencepost overrule")
		})
	}
}

func TestTheReviewerSpendsFromTheCostBound(t *testing.T) {
	server := playing(t, model.Approves())
	tr, _ := onAdder(t, script(adding(sum)))
	tr.operator.Reviewer, tr.operator.Holders["critic"], tr.Writ.Bounds.Cost = "critic", server.Holder(model.Chat), 0.001
	if rec := tr.run(t.Context(), t, fence.Done, fence.Done); rec.Approved() || rec.Ending.Bound != record.CostBound || len(server.Requests()) > 0 {
		t.Errorf("%+v", rec.Ending)
	}
}

func TestAStatementEditedDuringTheReviewBreaksTheFence(t *testing.T) {
	server := playing(t, model.Approves())
	tr, _ := onAdder(t, script(adding(sum)))
	tr.operator.Reviewer, tr.operator.Holders["critic"] = "critic", server.Holder(model.Chat)
	tr.Restate = func(context.Context) (record.Statement, error) {
		if len(server.Requests()) > 0 {
			return record.Statement{Body: "Subtract."}, nil
		}
		return tr.Statement, nil
	}
	rec := tr.run(t.Context(), t, fence.Done, fence.BrokenFence)
	wantAll(t, templates.Ending(rec, templates.Links{}), "the statement was edited during the job")
}
