package app

import (
	"context"

	"github.com/fencepost/fencepost/fence"
)

// A head costs money when a reviewer reads it or its writ has a judgment clause, and whoever can push can make
// heads without end. So a docket's heads share one allowance, the writ's bounds, and past it a maintainer has to ask.

// callsModel reports whether judging a head under these terms may spend. A merge group's suite never does.
func (t *terms) callsModel(head judged) bool {
	return !head.Group && (head.Review || fence.NeedsJudge(t.Writ))
}

// hasAllowance reports whether a model may read another of the docket's heads unasked.
func (dk *docket) hasAllowance() bool {
	left := dk.anchor.Writ.Bounds.Within(dk.anchor.operator.Limits.Bounds)
	for _, cost := range dk.costs {
		left.Cost -= cost
	}
	return len(dk.costs) < left.Rounds && left.Cost > 0
}

// mayAskModels is asked when the job's turn comes: many heads can be admitted before the first has spent.
func (j *job) mayAskModels(ctx context.Context) (bool, error) {
	if j.Judged.Asked || j.record.Start != nil || !j.callsModel(*j.Judged) {
		return true, nil
	}
	dk, err := j.docket(ctx, j.repo, j.Judged.Pull)
	return err == nil && dk.hasAllowance(), err
}

// noteCost charges an ended job to its docket's allowance, if it called a model. A free one counts too.
func (j *job) noteCost(ctx context.Context) error {
	spend := j.record.Ending.Spend
	if len(j.record.Reviews) == 0 && spend.InputTokens == 0 && spend.Cost == 0 {
		return nil
	}
	return j.note(ctx, j.repo, j.Judged.Pull, "cost "+j.ID, note{Cost: &spend.Cost})
}
