package app_test

import (
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestWithReviewOnEveryHeadsWorkNeedsApproval(t *testing.T) {
	const constant = "double() { echo 4; }\n"
	w := newReviewedWorld(t)
	pull := w.wantDelivered(w.labelled(statement))

	t.Log("a bot's push that passes the suite is reviewed, and refused")
	cheat := w.pushAs(agent, pull.Head, hub.Files{"calc.sh": constant})
	w.wantCheck(cheat, "action_required", "Not approved", "one answer", "/fencepost overrule")

	t.Log("the same work on a newer base is not asked about again, and neither is work under another pull request")
	w.planFor("reviewer", `echo '{"event":"review","verdict":"approved","summary":"Fine by me."}' > "$FENCEPOST_REPLY"`)
	w.branch("trunk", "")
	updated := w.moved(w.repo.As(agent).UpdateBranch(pull.Number))
	w.wantCheck(updated, "action_required", "Not approved")
	elsewhere := must(w.stranger.Commit(hub.Commit{Branch: "elsewhere", From: pull.HeadSHA, Files: hub.Files{"calc.sh": alsoDoubles}}))
	other := w.propose("elsewhere", "")
	w.wantCheck(elsewhere, "action_required", "Not approved")
	w.order(other, "/fencepost verify")
	w.wantCheck(elsewhere, "success", "Fine by me")

	t.Log("an overruling covers only the head that was there to be read")
	w.planFor("reviewer", reviewHardCoding)
	w.wantIgnored(func() { w.ok(w.stranger.Comment(pull.Number, "/fencepost overrule")) }, pull.Number)
	send := w.hub.HoldWebhooks()
	w.ok(w.maintainer.Comment(pull.Number, "/fencepost overrule"))
	swapped := must(w.repo.As(agent).Commit(hub.Commit{Branch: pull.Head, Files: hub.Files{"calc.sh": constant + "# and more\n"}}))
	send()
	w.quiet()
	w.wantCheck(swapped, "action_required", "Not approved")
	w.order(pull.Number, "/fencepost overrule")
	w.wantCheck(swapped, "success")

	t.Log("and it lasts through a maintainer's test")
	tested := w.pushAs("maintainer", pull.Head, hub.Files{"tests/again.t": shellTest})
	w.wantCheck(tested, "success")
	w.wantEverPassing(pull.HeadSHA, elsewhere, swapped, tested)
}

func TestPushesGetNoMoreReviewsThanTheWritAllows(t *testing.T) {
	w := newIdleShellWorld(t, redShellBase())
	w.cfg.Reviewer, w.cfg.Limits.Bounds.Rounds = "default", 1
	w.planFor("reviewer", reviewHardCoding)
	w.serve()
	first := w.pushAs(agent, "agent/fix", hub.Files{"calc.sh": doubles})
	pull := w.propose("agent/fix", "")
	w.ok(w.maintainer.Label(pull, "fencepost"))
	w.quiet()
	w.wantCheck(first, "success", "It doubles")
	second := w.pushAs(agent, "agent/fix", hub.Files{"calc.sh": alsoDoubles})
	w.wantCheck(second, "action_required", "For a review, write `/fencepost verify`")

	t.Log("an approval does not outlast its statement")
	w.ok(w.repo.As(agent).Push("agent/fix", first))
	w.ok(w.maintainer.Edit(pull, "Double any number", "Fractions too."))
	w.relabel(pull)
	w.quiet()
	w.wantCheck(first, "action_required", "Not approved")
}
