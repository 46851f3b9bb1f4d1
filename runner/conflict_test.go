package runner_test

import (
	"fmt"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/testbed"
	"github.com/fencepost/fencepost/runner"
	"github.com/fencepost/fencepost/templates"
)

func disputing(test, words string) string {
	return fmt.Sprintf(`echo $FENCEPOST_ROUND > notes; echo '{"event":"conflict","test":%q,"words":%q,"why":"They disagree."}' > $FENCEPOST_REPLY`, test, words)
}

func TestAConflictStandsOnlyOnceTheHostConfirmsIt(t *testing.T) {
	const wrong = "test_wrong() { equal \"$(add 1 1)\" 0; }"
	tr, _ := onAdder(t, inRounds(
		disputing("test_classified", ""),
		"grep -q 'no test named' && "+disputing("test_wrong", ""),
		"grep -q 'does not see' && "+adding(sum)+";"+disputing("test_wrong", "returns the product"),
		`grep -q "not the statement's" && `+disputing("tests/wrong.sh: test_wrong", "“ADD  returns … sum”"),
	), secret, testbed.Files{"tests/wrong.sh": "test_other() { true; }\n\n" + wrong + "\n"})
	rec := tr.run(t.Context(), t, fence.Failed, fence.Failed, fence.Failed, record.Conflict, record.Conflict)
	for i, want := range []record.Objection{record.NoSuchTest, record.NotFailing, record.Misquoted} {
		if got := rec.Rounds[i].Unconfirmed; got == nil || got.Because != want {
			t.Errorf("round %d has %+v, want %s", i+1, got, want)
		}
	}
	comment := templates.Round(rec, 4, templates.Links{})
	wantAll(t, comment, wrong, "got 2, want 0", "returns … sum", "/fencepost draft", "/fencepost revise", "/fencepost retry")
	wantNone(t, comment, "test_other")

	tr.From, tr.Drafting = &runner.From{Base: tr.Base, Commit: rec.Rounds[3].Commit, Earlier: rec}, runner.DraftNow
	tr.operator.Holders["default"] = script("grep -q 'They disagree.' && rm tests/wrong.sh")
	tr.Suite, tr.Drafting = tr.run(t.Context(), t, record.Drafted).Ending.Draft.Commit, runner.NeverDraft
	tr.run(t.Context(), t, fence.Done, fence.Done)
}
