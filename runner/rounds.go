package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

// rounds goes on until a verdict, a review, a conflict, a remedy or a bound ends the job.
// The record and the memory alone say which step is next, so a job can be taken up between any two.
func (j *run) rounds(ctx context.Context) (record.Ending, error) {
	defer j.stopHeadStart()
	for j.Ending == nil {
		step := j.writersRound
		switch n := len(j.record.Rounds); {
		case n == 0 && j.judgesEarlierWorkFirst():
			step = j.carriedRound
		case n > 0 && j.record.Rounds[n-1].Outcome == fence.Done && j.record.ReviewOf(n) == nil:
			step = j.review
		}
		if err := step(ctx); err != nil {
			return record.Ending{}, err
		}
	}
	return j.conclude(ctx, *j.Ending)
}

func atWork(round int) string { return fmt.Sprintf("Round %d: the writer is at work", round) }

// writersRound is a writer's turn, and the host's check of it.
func (j *run) writersRound(ctx context.Context) error {
	number := len(j.record.Rounds) + 1
	in, err := j.turn(ctx, workspace{j.workspace, j}, number, atWork(number))
	if err != nil {
		return err
	}
	// Work that a bound or a failure cut short has been paid for, so it is judged if there is anything new.
	if in.CutShort != nil && len(j.Strikes) == 0 {
		tree, err := j.workspace.Offered(ctx)
		if err != nil || slices.Contains(j.Offered, tree) || tree == j.carried.Tree {
			j.Ending = in.CutShort
			return err
		}
	}
	round := record.Round{Number: number, Account: in.Account, Transcript: in.Transcript}
	tree, err := j.settle(ctx, &round, in.Conflict, j.forewarned(ctx, round, in))
	if err == nil {
		err = j.weighHeadStart(ctx, round.Verdict, tree)
	}
	if err != nil {
		return err
	}
	if round.Outcome == fence.Done && tree == j.carried.Tree && !slices.Contains(j.Offered, tree) {
		if j.Ending = in.unrevised(); j.Ending != nil {
			return nil
		}
		round.Unchanged = j.From != nil && j.From.Ask
	}
	if in.CutShort == nil && in.Conflict == nil && j.Halt == nil {
		round.CommitReady = commitReady(round)
	}
	if j.Checkout = tree; round.Verdict != nil && j.Halt == nil {
		if j.Feedback, err = j.remedy(ctx, round.Verdict); err != nil {
			return err
		}
		j.Feedback = templates.RoundFeedback(round.Unconfirmed, j.Feedback, j.record.OpenFindings())
	}
	round.Strikes, j.Strikes = j.Strikes, nil
	if j.headStart == nil { // or there was room for the next round when it began
		j.Ending = j.endingAfter(round, tree, in.CutShort)
	}
	return j.endRound(ctx, round, tree)
}

// endRound records a round, once it is settled what follows.
func (j *run) endRound(ctx context.Context, round record.Round, tree string) error {
	round.Last, j.Offered = j.Ending != nil, append(j.Offered, tree)
	if round.Outcome == fence.Done {
		j.Scripts = nil
	}
	if err := j.emit(ctx, record.Event{Round: &round}); err != nil {
		return err
	}
	if round.Outcome == fence.Done {
		j.Scripts = j.noteFunctions(ctx, round.Verdict.Elapsed)
	}
	return nil
}

// noteFunctions looks for functions that no test needs. The verdict is out and
// stands whatever this finds, so it may hold the delivery back only briefly.
func (j *run) noteFunctions(ctx context.Context, verdictTook time.Duration) []fence.Script {
	ctx, cancel := context.WithTimeout(ctx, max(30*time.Second, verdictTook))
	defer cancel()
	verdict, err := j.fence.UnnoticedFunctions(ctx)
	if err != nil {
		j.observer.Progress("Not every function was blanked alone: " + err.Error())
	}
	return verdict.Blanking.Scripts
}
