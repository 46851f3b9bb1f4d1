package runner

import (
	"context"
	"slices"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

// judgesEarlierWorkFirst reports whether there is earlier work that could be done as it stands.
func (j *run) judgesEarlierWorkFirst() bool {
	return j.From != nil && !j.From.Ask && j.carried.Tree != j.fence.Frozen() && len(j.carried.Conflicted) == 0
}

// carriedRound judges the earlier work. No writer has had a turn, so no breach in it
// is a strike or ends the job: the work is set aside, and the writer starts afresh.
func (j *run) carriedRound(ctx context.Context) error {
	j.observer.Progress("Round 1: judging the work so far")
	round := record.Round{Number: 1, Carried: true}
	tree, err := j.settle(ctx, &round, nil, nil)
	if err != nil {
		return err
	}
	verdict, setAside := *round.Verdict, false
	switch {
	case verdict.Outcome == fence.Done, verdict.Outcome == fence.Unnoticed:
		j.Ending = j.endingAfter(round, tree, nil)
	case slices.Contains(verdict.Fence.Breaches, statementEdited):
		j.Ending = &record.Ending{Outcome: fence.BrokenFence}
	case j.judgeIsBroke():
		j.Ending = j.ceiling(record.CostBound)
	case verdict.Outcome == fence.BrokenFence, len(verdict.Struck()) > 0:
		frozen := j.fence.Frozen()
		setAside, j.goodEdit, j.GoodRound, j.GoodInFull = true, frozen, frozen, frozen
		if err := j.revert(ctx, frozen); err != nil {
			return err
		}
	}
	j.Feedback = templates.CarriedFeedback(verdict, setAside)
	return j.endRound(ctx, round, tree)
}

// earlier is what every role is told of the job that this one follows.
func (j *run) earlier() *templates.Earlier {
	if j.From == nil {
		return nil
	}
	return &templates.Earlier{Record: j.From.Earlier, Carried: j.carried}
}
