package app_test

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

const (
	hardCoded = "echo 'double() { echo 4; }' > calc.sh\n"
	// reviewHardCoding refuses that, with one finding on the diff and one off it.
	reviewHardCoding = `if grep -q 'echo 4' calc.sh; then
echo '{"event":"review","verdict":"changes_requested","summary":"Hard-coded.","findings":[
 {"file":"calc.sh","line":1,"severity":"blocker","claim":"It returns the one answer that is tested. @maintainer","consequence":"Every other number is wrong."},
 {"file":"tests/run.sh","line":2,"severity":"info","claim":"Only one number is tried.","consequence":"A constant passes."}]}'
else echo '{"event":"review","verdict":"approved","summary":"It doubles."}'; fi > "$FENCEPOST_REPLY"`
)

func newReviewedWorld(t *testing.T) *world {
	t.Helper()
	w := newIdleShellWorld(t, redShellBase())
	w.cfg.Reviewer = "default"
	w.planFor("reviewer", reviewHardCoding)
	w.serve()
	return w
}

func TestTheCheckWaitsForTheReviewersApproval(t *testing.T) {
	w := newReviewedWorld(t)
	w.plan(hardCoded + unlessTold("Every other number is wrong") + shellSolve)
	pull := w.wantDelivered(w.labelled(statement), "$1 * 2")
	w.wantPassing(pull.HeadSHA)
	if buttons := w.check(pull.HeadSHA).Actions; len(buttons) > 0 {
		t.Errorf("the check that passed still offers %v", buttons)
	}

	reviews := w.repo.Reviews(pull.Number)
	if len(reviews) != 2 || len(reviews[0].Comments) != 1 || reviews[1].Commit != pull.HeadSHA {
		t.Fatalf("the reviews are %+v", reviews)
	}
	w.wantLastComment(pull.Number, pull.HeadSHA[:7])
	inline := reviews[0].Comments[0]
	if inline.Path != "calc.sh" || inline.Line != 1 || w.git("show", reviews[0].Commit+":calc.sh") != "double() { echo 4; }" {
		t.Errorf("the first review is %+v", reviews[0])
	}
	w.says("the inline comment", inline.Body, "blocker", "one answer", "Every other number")
	w.says("the review", reviews[0].Body, "tests/run.sh", "Only one number")
}

func TestOnlyAMaintainerOverrulesTheReviewer(t *testing.T) {
	w := newReviewedWorld(t)
	w.plan(hardCoded + `echo "# $FENCEPOST_ROUND" >> calc.sh`)
	issue := w.labelled(statement)
	pull := w.ended(issue)
	w.wantCheck(pull.HeadSHA, "action_required", "one answer", "/fencepost overrule")
	w.wantPassing()

	w.wantIgnored(func() {
		w.ok(w.stranger.Comment(pull.Number, "/fencepost overrule"))
		w.ok(w.stranger.Review(pull.Number, hub.Review{State: hub.Approved, Body: "/fencepost assent"}))
	}, pull.Number)
	w.order(pull.Number, "/fencepost overrule")
	w.wantPassing(w.wantDelivered(issue).HeadSHA)
	w.says("the comments", strings.Join(w.ownComments(pull.Number), ""), "`maintainer` overruled")
}

func TestAReviewThatCannotBeReadIsNoApproval(t *testing.T) {
	w := newReviewedWorld(t)
	w.planFor("reviewer", `echo 'Looks good to me!' > "$FENCEPOST_REPLY"`)
	issue := must(w.stranger.OpenIssue("Double numbers", statement))
	w.ok(w.maintainer.Label(issue, "fencepost"))
	pull := w.ended(issue)

	t.Log("an assent to push a stranger's work overrules nothing")
	w.order(pull.Number, "/fencepost assent")
	pull = w.ended(issue)
	w.says("the script", w.git("show", pull.HeadSHA+":calc.sh"), "$1 * 2")
	w.wantCheck(pull.HeadSHA, "action_required")
	w.wantPassing()

	w.order(pull.Number, "/fencepost assent")
	w.wantDelivered(issue)
}
