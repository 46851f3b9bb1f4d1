package app_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestTakeoverIsTheRecordedWayOut(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	w.plan("echo true > tests/double.t")
	job := w.ended(w.labelled(statement))
	head := w.pushAs("maintainer", job.Head, hub.Files{"calc.sh": triples})
	w.wantCheck(head, "failure")
	w.wantIgnored(func() {
		w.ok(w.stranger.Comment(job.Number, "/fencepost takeover"))
		w.ok(w.repo.As(agent).Comment(job.Number, "/fencepost takeover"))
		w.ok(w.repo.As("triager").Press(w.check(head).ID, "takeover"))
	}, job.Number)

	t.Log("taking over another pull request frees the writer's work there, but not as the job's own head")
	refused := w.repo.Ref(w.refs("/round-1")[0])
	w.ok(w.maintainer.Push("copy", refused))
	other := w.propose("copy", "")
	w.order(other, "/fencepost takeover")
	w.wantCheck(refused, "success", "Taken over", "maintainer")
	w.ok(w.repo.As(agent).Push(job.Head, refused))
	w.quiet()
	w.wantCheck(refused, "action_required", "tests/double.t")
	w.order(other, "/fencepost takeover")
	w.wantCheck(refused, "action_required", "tests/double.t")

	t.Log("the pull request becomes an ordinary one")
	w.ok(w.maintainer.Press(w.check(refused).ID, "takeover"))
	w.quiet()
	w.wantCheck(refused, "success", "Taken over", "no signed manifest")
	later := w.pushAs(agent, job.Head, hub.Files{"calc.sh": triples})
	w.wantCheck(later, "success", "Taken over")
	w.says("the status", w.status(job.Number), "`maintainer` took")
	w.order(job.Number, "/fencepost retry")
	w.wantLastComment(job.Number, "was taken over")

	t.Log("until it is labelled")
	w.ok(w.maintainer.Label(job.Number, "fencepost"))
	w.quiet()
	w.wantCheck(later, "action_required", "tests/double.t")
	w.wantEverPassing(refused, later)
}

func TestTakeoverEndsARunningJob(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	w.hold()
	issue := w.labelled(statement)
	start := w.running(issue)
	w.order(issue, "/fencepost takeover")
	if pull := w.ended(issue); pull.HeadSHA != start.HeadSHA {
		t.Errorf("the branch moved to %s", pull.HeadSHA)
	}
	w.wantCheck(start.HeadSHA, "success", "Taken over")
	if ending := w.lastRecord().Ending; ending.Outcome != record.Cancelled || !strings.Contains(ending.Fault.Cause, "`maintainer` took") {
		t.Errorf("the record ends with %+v", ending)
	}

	t.Log("a review of it is none of Fencepost's business, nor is it meant for the issue's next job")
	review := func() {
		w.ok(w.maintainer.Review(start.Number, hub.Review{State: hub.ChangesRequested, Body: "Mine."}))
	}
	w.wantIgnored(review, start.Number)
	w.relabel(issue)
	var next hub.Pull
	w.until("the next job has its pull request", func() bool {
		next = w.repo.PullFrom(branchOf(issue) + "-2")
		return next.Open && w.check(next.HeadSHA).Status == "in_progress"
	})
	review()
	w.ok(w.maintainer.Comment(start.Number, "/fencepost cancel"))
	w.quiet("writers")
	w.wantLastComment(start.Number, "has moved to")
	w.wantComments(next.Number)
	w.order(next.Number, "/fencepost cancel")
}

func TestTheLaterOfALabelAndATakeoverCounts(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	head := w.pushAs(agent, "agent/fix", hub.Files{"tests/double.t": weakenedTest})
	pull := w.propose("agent/fix", "")
	backwards := func(first, second func()) {
		stop := w.hub.DropWebhooks()
		before := len(w.hub.Deliveries())
		first()
		late := w.hub.Deliveries()[before:]
		stop()
		w.nextSecond()
		second()
		w.quiet()
		for _, delivery := range late {
			w.ok(w.hub.Redeliver(delivery.GUID))
		}
		w.quiet()
	}
	label := func() { w.relabel(pull) }
	takeover := func() { w.ok(w.maintainer.Comment(pull, "/fencepost takeover")) }

	t.Log("a label counts even if GitHub refuses what its terms need")
	mend := w.hub.Fail(hub.Failure{Path: "/collaborators/stranger/", Status: http.StatusForbidden})
	w.ok(w.maintainer.Label(pull, "fencepost"))
	w.quiet()
	w.wantCheck(head, "failure", "refused")
	mend()

	backwards(takeover, label)
	w.wantCheck(head, "action_required", "tests/double.t")
	w.wantLastComment(pull, "labelled after")
	backwards(label, takeover)
	w.wantCheck(head, "success", "Taken over")

	t.Log("a closed pull request's verdict follows its head to another, which can be taken over")
	label()
	w.ok(w.maintainer.Close(pull))
	w.quiet()
	again := w.propose("agent/fix", "")
	w.wantCheck(head, "action_required", "/fencepost assent")
	w.order(again, "/fencepost takeover")
	w.wantCheck(head, "success", "Taken over")
}
