package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
)

// rounds goes on until a verdict, a conflict, a remedy or a bound ends the job.
func (j *run) rounds(ctx context.Context) (record.Ending, error) {
	offered := map[string]bool{}
	feedback := ""
	for number := 1; ; number++ {
		reply, cutShort := j.turn(ctx, harness.Turn{Round: number, Brief: j.brief, Feedback: feedback})
		if ctx.Err() != nil {
			return record.Ending{}, context.Cause(ctx)
		}
		// Work that a bound or a failure cut short has been paid for, so it is judged if there is anything new.
		if cutShort != nil && len(j.strikes) == 0 {
			tree, err := j.workspace.Offered(ctx)
			if err != nil {
				return record.Ending{}, err
			}
			if offered[tree] || tree == j.fence.Frozen() {
				return j.endedBy(cutShort)
			}
		}
		round, tree, err := j.settle(ctx, number, reply)
		if err == nil && round.Verdict != nil && j.halt == nil {
			feedback, err = j.remedy(ctx, round.Verdict)
		}
		if err != nil {
			return record.Ending{}, err
		}
		round.Strikes, j.strikes = j.strikes, nil

		ending, err := j.endingAfter(round, cutShort, offered[tree])
		round.Last = ending.Outcome != "" || err != nil
		if err := j.emit(ctx, record.Event{Round: &round}); err != nil {
			return record.Ending{}, err
		}
		if round.Outcome == fence.Done {
			ending.Scripts = j.noteFunctions(ctx, round.Verdict.Elapsed)
		}
		if round.Last {
			return ending, err
		}
		offered[tree] = true
	}
}

// endingAfter returns no outcome when another round is to follow.
func (j *run) endingAfter(round record.Round, cutShort error, repeated bool) (record.Ending, error) {
	if n := len(round.Strikes); n > 0 && !round.Strikes[n-1].Reverted {
		if againstBounds(round.Strikes[n-1]) {
			return record.Ending{Outcome: record.Ceiling, Bound: record.EditsBound}, nil
		}
		return record.Ending{Outcome: round.Outcome}, nil
	}
	switch round.Outcome {
	case fence.Done:
		return record.Ending{Outcome: fence.Done, Delivery: round.Commit}, nil
	case fence.Unnoticed, record.Conflict:
		return record.Ending{Outcome: round.Outcome}, nil
	case fence.BrokenFence:
		if len(round.Verdict.Struck()) == 0 {
			return record.Ending{Outcome: round.Outcome}, nil
		}
	}
	switch {
	case cutShort != nil:
		return j.endedBy(cutShort)
	case j.judgeIsBroke():
		return j.ceiling(record.CostBound), nil
	case round.Number >= j.Writ.Bounds.Rounds:
		return j.ceiling(record.RoundsBound), nil
	case j.clock.spent():
		return j.ceiling(record.WallClockBound), nil
	case repeated && len(round.Strikes) == 0:
		return record.Ending{Outcome: record.Ceiling, Bound: record.RepeatedTree}, nil
	}
	return record.Ending{}, nil
}

func (j *run) ceiling(bound record.Bound) record.Ending {
	return record.Ending{Outcome: record.Ceiling, Bound: bound, InformIssuer: j.Writ.OnBoundBreach.InformIssuer}
}

func (j *run) endedBy(err error) (record.Ending, error) {
	switch {
	case errors.Is(err, errWallClock):
		return j.ceiling(record.WallClockBound), nil
	case errors.Is(err, gateway.ErrBudgetSpent):
		return j.ceiling(record.CostBound), nil
	}
	return record.Ending{}, err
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

// turn runs the writer on what is left of the wall clock.
func (j *run) turn(ctx context.Context, turn harness.Turn) (harness.Reply, error) {
	j.observer.Progress(fmt.Sprintf("Round %d: the writer is at work", turn.Round))
	ctx, stop := j.clock.start(ctx)
	defer stop()
	reply, err := j.harness.Turn(ctx, workspace{j.workspace, j}, turn)
	if err != nil && ctx.Err() != nil {
		err = errWallClock
	}
	return reply, err
}
