package runner

import (
	"cmp"
	"context"
	"slices"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

// endingAfter returns nil when a review or another round is to follow.
func (j *run) endingAfter(round record.Round, tree string, cutShort *record.Ending) *record.Ending {
	if n := len(round.Strikes); n > 0 && !round.Strikes[n-1].Reverted {
		if againstBounds(round.Strikes[n-1]) {
			return &record.Ending{Outcome: record.Ceiling, Bound: record.EditsBound}
		}
		return &record.Ending{Outcome: round.Outcome}
	}
	repeated := &record.Ending{Outcome: record.Ceiling, Bound: record.RepeatedTree}
	switch round.Outcome {
	case fence.Done:
		if slices.Contains(j.Reviewed, tree) {
			return repeated // asking again until the answer suits would make the review pointless
		}
		if j.reviewer() != "" {
			return nil
		}
		return &record.Ending{Outcome: fence.Done}
	case fence.Unnoticed, record.Conflict:
		return &record.Ending{Outcome: round.Outcome}
	case fence.BrokenFence:
		if len(round.Verdict.Struck()) == 0 {
			return &record.Ending{Outcome: round.Outcome}
		}
	}
	if ending := cmp.Or(cutShort, j.boundReached(round.Number)); ending != nil {
		return ending
	}
	if slices.Contains(j.Offered, tree) && len(round.Strikes) == 0 {
		return repeated
	}
	return nil
}

// boundReached returns nil if there is room for a round after this one.
func (j *run) boundReached(round int) *record.Ending {
	switch {
	case j.judgeIsBroke():
		return j.ceiling(record.CostBound)
	case round >= j.record.MostRounds():
		return j.ceiling(record.RoundsBound)
	case j.clock.spent():
		return j.ceiling(record.WallClockBound)
	}
	return nil
}

func (j *run) ceiling(bound record.Bound) *record.Ending {
	return &record.Ending{Outcome: record.Ceiling, Bound: bound, InformIssuer: j.Writ.OnBoundBreach.InformIssuer}
}

// conclude adds the delivery. Verified work is delivered even when a bound or a failure left it
// with no approval: the ending keeps the reason, and a person decides.
func (j *run) conclude(ctx context.Context, ending record.Ending) (record.Ending, error) {
	if !slices.Contains([]record.Outcome{fence.Done, record.Ceiling, record.Error}, ending.Outcome) {
		return ending, nil
	}
	for _, round := range j.record.Rounds {
		if round.Outcome == fence.Done {
			ending.Outcome, ending.Delivery, ending.Scripts = fence.Done, round.Commit, j.Scripts
		}
	}
	// Time has passed since the verdict's own look at the statement.
	if ending.Outcome == fence.Done && (j.reviewer() != "" || j.Resume != nil) {
		now, err := j.Restate(ctx)
		if err != nil || now != j.Statement {
			return record.Ending{Outcome: fence.BrokenFence, Fault: fault.New("The statement was edited during the job.").Then("See that it says what you want.")}, err
		}
	}
	return ending, nil
}
