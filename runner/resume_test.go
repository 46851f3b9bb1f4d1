package runner_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/runner"
)

// interrupted runs a trial in as many lives as it takes. Each ends just after the first thing that it stores.
func (tr *trial) interrupted(t *testing.T) (rec record.Record, lives int) {
	kept := runner.Resume{Record: record.New(tr.ID)}
	died := errors.New("died")
	tr.observer.Spent = func(spend record.Spend) { kept.Spend = spend }
	for ; kept.Record.Ending == nil; lives++ {
		dead := false
		observer := tr.observer
		observer.Keep = func(_ context.Context, memory []byte, _ string) error {
			kept.Memory, dead = memory, true
			return died
		}
		observer.Event = func(_ context.Context, event record.Event) error {
			if !dead {
				var stored record.Event
				if err := json.Unmarshal(must(json.Marshal(event)), &stored); err != nil {
					t.Error(err)
				}
				kept.Record.Apply(stored)
				kept.Memory, dead = event.Memory, true
			}
			return died
		}
		_, _ = must(runner.New(t.Context(), &tr.operator)).Run(t.Context(), tr.Job, observer)
		resume := kept
		tr.Resume = &resume
	}
	return kept.Record, lives
}

func TestAJobGoesOnFromAnyPointAndPaysForNothingTwice(t *testing.T) {
	usage := model.Usage{Input: 1000, Output: 100}
	steps := []model.Step{
		command(adding(forTheSuite)), commitReady,
		command("touch stray"), commitReady,
		command("test ! -e stray && grep -q '> 9' lib/add.sh && " + adding(sum) + "; touch stray"), commitReady,
		command("grep -q '> 9' lib/add.sh && " + adding(sum)), commitReady,
	}
	reviews := []model.Step{model.Review("It games the suite.", hardCoded), model.Review("Fine now.")}
	for _, list := range [][]model.Step{steps, reviews} {
		for i := range list {
			list[i].Usage = &usage
		}
	}
	server := playing(t, model.Play{Steps: steps}, model.Reviews(reviews...))
	tr, _ := onAdder(t, server.Holder(model.Messages))
	tr.under(anyShell, `invariants: [{ layer: letter, run: "test ! -e stray" }]`, `remedies: { on_invariant_breach: { do: revert, inform: holder, strikes: 3 } }`)
	tr.operator.Reviewer = "default"
	rec, lives := tr.interrupted(t)

	// The start, four turns, four rounds, two reviews and the ending.
	if lives != 12 || len(rec.Rounds) != 4 || !rec.Approved() || rec.Rounds[2].Strikes[0].Number != 2 {
		t.Fatalf("after %d lives: %+v, %+v", lives, rec, rec.Ending)
	}
	requests, spent := server.Requests(), rec.Ending.Spend
	if each := rec.Rounds[0].Spend.Cost / 2; len(requests) != 10 || spent.InputTokens != 10*usage.Input || math.Abs(spent.Cost-10*each) > 1e-9 || spent.WallClock <= rec.Rounds[0].Spend.WallClock {
		t.Errorf("%d calls to the model are recorded as %+v", len(requests), spent)
	}
	wantAll(t, heardBy(server, model.Writer), "1 + 1 gives 5.", "strike 2 of 3")
}

func TestADraftingJobGoesOnToo(t *testing.T) {
	server := playing(t, model.Play{Role: model.Drafter, Steps: []model.Step{
		write("tests/new.sh", "test_new() { equal 1 1; }\n"), commitReady,
		command(`sed -i 's/1 1/"$(add 1 1)" 2/' tests/new.sh`), commitReady,
	}})
	tr, _ := onAdder(t, server.Holder(model.Chat))
	tr.Drafting = runner.DraftNow
	if rec, lives := tr.interrupted(t); rec.Ending.Outcome != record.Drafted || lives != 4 || len(server.Requests()) != 4 {
		t.Errorf("after %d lives and %d calls: %+v", lives, len(server.Requests()), rec.Ending)
	}
}

func TestMoneySpentInAnInterruptedTurnStillCounts(t *testing.T) {
	server := scripted(t, commitReady)
	tr, _ := onAdder(t, server.Holder(model.Chat))
	tr.Resume = &runner.Resume{Record: record.New(tr.ID), Spend: record.Spend{Cost: tr.Writ.Bounds.Cost}}
	if ending := tr.run(t.Context(), t, record.Ceiling).Ending; ending.Bound != record.CostBound || len(server.Requests()) > 0 {
		t.Errorf("%+v", ending)
	}
}

func TestTimeSpentInAnInterruptedTurnStillCounts(t *testing.T) {
	tr, _ := onAdder(t, script("sleep 600"))
	tr.Writ.Bounds.WallClock = 20 * time.Second
	ctx, die := context.WithCancel(t.Context())
	var kept record.Spend
	tr.observer.Spent = func(spend record.Spend) {
		if ctx.Err() == nil {
			kept = spend
			die()
		}
	}
	if tr.run(ctx, t, record.Cancelled); kept.WallClock <= 0 {
		t.Fatalf("the turn's time was not reported: %+v", kept)
	}

	tr.operator.Holders["default"], tr.Writ.Bounds.WallClock = script(adding(sum)), kept.WallClock
	tr.Resume = &runner.Resume{Record: record.New(tr.ID), Spend: kept}
	if ending := tr.run(t.Context(), t, record.Ceiling).Ending; ending.Bound != record.WallClockBound {
		t.Errorf("%+v", ending)
	}
}
