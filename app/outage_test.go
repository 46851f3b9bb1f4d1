package app_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/app"
	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/store"
)

// listed returns a function that lists the jobs as `fencepost jobs --all` does.
func (w *world) listed() func() []app.Summary {
	records := must(store.Open(w.Context(), w.cfg.Database))
	w.Cleanup(func() { _ = records.Close() })
	return func() []app.Summary { return must(app.Jobs(w.Context(), records, true, 10)) }
}

func TestAnOutageDelaysTheCommentsAndNotTheWork(t *testing.T) {
	w := newShellWorld(t, redShellBase())
	w.plan(`if [ "$FENCEPOST_ROUND" -lt 3 ]; then echo "double() { echo $FENCEPOST_ROUND; }" > calc.sh; exit; fi` + "\n" + shellSolve)
	jobs, goOn := w.listed(), w.hold()

	// The events come late, backwards and twice.
	send := w.hub.HoldWebhooks()
	issue := w.labelled(statement)
	w.ok(w.maintainer.Close(issue))
	w.ok(w.maintainer.Reopen(issue))
	for _, delivery := range w.hub.Deliveries() {
		w.ok(w.hub.Redeliver(delivery.GUID))
	}
	w.hub.ReverseWebhooks()
	send()
	pull := w.running(issue)
	w.quiet("writers")

	mend := w.hub.Fail(hub.Failure{})
	goOn()
	w.until("two rounds are recorded", func() bool { return jobs()[0].Rounds == 2 })
	w.wantComments(pull.Number)
	limit := hub.SecondaryLimit(http.StatusForbidden, time.Second)
	limit.Path, limit.Times = "/git-receive-pack", 1
	w.hub.Fail(limit)
	mend()

	pull = w.ended(issue)
	w.wantComments(pull.Number, "round 1", "round 2", "round 3")
	w.wantPassing(pull.HeadSHA)
	if len(jobs()) != 1 || len(w.refs("/round-")) != 3 {
		t.Errorf("the jobs are %+v, and the refs %v", jobs(), w.refs("fencepost/"))
	}
}

func TestOneInstallationsRateLimitHoldsNoWorker(t *testing.T) {
	w := newIdleShellWorld(t, redShellBase())
	w.cfg.Workers, w.cfg.Accounts = 1, []string{w.repo.Owner(), "globex"}
	w.serve()
	limit := hub.SecondaryLimit(http.StatusTooManyRequests, time.Hour)
	limit.Method, limit.Path, limit.Times = http.MethodPost, "/pulls", 1
	w.hub.Fail(limit)
	w.labelled(statement)
	limited := func() int {
		return slices.IndexFunc(w.hub.Requests(), func(r hub.Request) bool { return r.Status == limit.Status })
	}
	w.until("the limit is met", func() bool { return limited() >= 0 })

	other := must(w.hub.CreateRepo(hub.RepoOptions{Owner: "globex", Files: redShellBase()}))
	issue := must(other.As("maintainer").OpenIssue("Double numbers", statement))
	w.ok(other.As("maintainer").Label(issue, "fencepost"))
	w.until("the other installation's job passes", func() bool {
		return other.Check(other.Ref(branchOf(issue)), checkName).Conclusion == "success"
	})
	if first := w.listed()()[1]; first.Outcome != "" {
		t.Errorf("the job that has to wait has ended: %+v", first)
	}
	for _, request := range w.hub.Requests()[limited()+1:] {
		if strings.Contains(request.Path, w.repo.FullName()) {
			t.Errorf("during the limit: %s %s", request.Method, request.Path)
		}
	}
}

func TestAJobThatWaitsForMoneySaysThatItIsQueued(t *testing.T) {
	w := newIdleShellWorld(t, redShellBase())
	w.cfg.Server.DailyCost = 8 // the built-in writ may cost 5
	w.serve()
	w.hold()
	first := w.labelled(statement)
	w.running(first)
	second := w.labelled(statement)
	w.until("the second job says that it is queued", func() bool { return len(w.repo.Issue(second).Comments) > 0 })
	w.says("its comment", w.repo.Issue(second).Comments[0].Body, "queued behind 1 other")
	if len(w.repo.Pulls()) != 1 {
		t.Error("the second job has started")
	}
	w.ok(w.maintainer.Unlabel(first, "fencepost"))
	w.running(second)
}

func TestStoppingWaitsForTheRoundAndTheNextStartGoesOn(t *testing.T) {
	w := newIdleShellWorld(t, redShellBase())
	w.cfg.Server.Drain = time.Hour
	w.plan(`if [ "$FENCEPOST_ROUND" = 1 ]; then echo 'double() { echo 1; }' > calc.sh; exit; fi` + "\n" + shellSolve)
	w.serve()
	goOn := w.hold()
	issue := w.labelled(statement)
	pull := w.running(issue)
	w.untilTheWriterWorks()

	go w.stop()
	w.until("the server is no longer ready", func() bool {
		reply := must(http.DefaultClient.Do(must(http.NewRequestWithContext(w.Context(), http.MethodGet, w.url+"/readyz", nil))))
		w.ok(reply.Body.Close())
		return reply.StatusCode == http.StatusServiceUnavailable
	})
	goOn()
	w.stop()
	w.wantComments(pull.Number, "round 1")

	w.serve()
	w.wantPassing(w.ended(issue).HeadSHA)
	w.wantComments(pull.Number, "round 1", "round 2")
}

// untilTheWriterWorks waits for a sandbox whose command names this world's writer.
func (w *world) untilTheWriterWorks() {
	w.until("the writer has started", func() bool {
		return slices.ContainsFunc(must(filepath.Glob("/proc/[0-9]*/cmdline")), func(file string) bool {
			command, _ := os.ReadFile(file) // its process may have ended
			return strings.Contains(string(command), w.writerDir+"/hold")
		})
	})
}

func TestLateCommentsDoNotTakeADeliveryBack(t *testing.T) {
	w := newReviewedWorld(t)
	w.plan(hardCoded + unlessTold("Every other number is wrong") + shellSolve)
	mend := w.hub.Fail(hub.Failure{Method: http.MethodPost, Path: "/comments"})
	issue := w.labelled(statement)
	w.until("the work passes", func() bool { return w.check(w.repo.Ref(branchOf(issue))).Conclusion == "success" })
	delivery := w.repo.Ref(branchOf(issue))
	mend()
	pull := w.ended(issue)
	w.wantCheck(delivery, "success")
	if reviews := w.repo.Reviews(pull.Number); pull.HeadSHA != delivery || len(reviews) != 2 {
		t.Errorf("the branch went from %s to %s, and the reviews are %+v", delivery, pull.HeadSHA, reviews)
	}
}
