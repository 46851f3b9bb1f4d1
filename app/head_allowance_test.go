package app_test

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/model"
)

func TestModelsReadHeadsThroughRestartsAndWithinTheWritsBounds(t *testing.T) {
	const branch = "agent/fix"
	files := redShellBase()
	files[".github/fencepost.yml"] += "writ: judged\n"
	files[".github/writs/judged.yaml"] = writFile("judged", anyCommand) + "satisfaction: {all: [{layer: judgment, clause: It is tidy.}]}\nbounds: {iterations: 2}\n"
	w := newIdleShellWorld(t, files)
	var asked atomic.Int64
	var pondering sync.Mutex
	judge := must(model.Start(model.Script{Plays: []model.Play{{Respond: func(model.Request) model.Step {
		asked.Add(1)
		pondering.Lock()
		defer pondering.Unlock()
		return model.Do(model.Tool("answer", model.Args{"holds": true, "reason": "It is."}))
	}}}}))
	t.Cleanup(judge.Close)
	stall := func() (goOn func()) {
		pondering.Lock()
		goOn = sync.OnceFunc(pondering.Unlock)
		t.Cleanup(goOn)
		return goOn
	}
	w.cfg.Reviewer, w.cfg.Judge, w.cfg.Holders["judge"] = "default", "judge", judge.Holder(model.Messages)
	w.planFor("reviewer", reviewHardCoding)
	w.serve()
	push := func(comment string) string {
		return must(w.repo.As(agent).Commit(hub.Commit{Branch: branch, Files: hub.Files{"calc.sh": doubles + "# " + comment + "\n"}}))
	}
	first := push("first")
	pull := w.propose(branch, "")

	t.Log("the server stops before the verdict, and again before the review")
	jobs, answer, review := w.listed(), stall(), w.hold()
	w.ok(w.maintainer.Label(pull, "fencepost"))
	w.until("the judge is asked", func() bool { return asked.Load() == 1 })
	w.stop()
	answer()
	w.serve()
	w.until("there is a verdict", func() bool { return jobs()[0].Rounds == 1 })
	w.stop()
	review()
	w.serve()
	w.quiet()
	w.wantCheck(first, "success", "It doubles")
	if rec := w.lastRecord(); len(jobs()) != 1 || len(rec.Reviews) != 1 || !strings.Contains(rec.Rounds[0].Patch, "+# first") {
		t.Errorf("%d jobs, and the last has %+v", len(jobs()), rec)
	}

	t.Log("a head that was admitted in time finds the bounds used up by its turn")
	answer = stall()
	second := push("second")
	w.until("the judge is asked", func() bool { return asked.Load() == 3 })
	third := push("third")
	w.quiet("judges")
	answer()
	w.quiet()
	w.wantCheck(third, "failure", "bounds allow", "/fencepost verify")

	t.Log("from then on a maintainer has to ask, and that verdict stands")
	fourth := w.moved(push("fourth"), nil)
	w.wantCheck(fourth, "action_required", "judgment clause", "/fencepost verify")
	w.order(pull, "/fencepost verify")
	w.ok(w.maintainer.Push("copy", fourth))
	w.propose("copy", "")
	w.wantCheck(fourth, "success")
	w.wantEverPassing(first, second, fourth)
	if asked.Load() != 4 {
		t.Errorf("the judge was asked %d times, want twice for the first head and once each for the second and the fourth", asked.Load())
	}
}
