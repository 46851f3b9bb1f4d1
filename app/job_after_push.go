package app

import (
	"context"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/ledger"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
)

// goOn starts a job from the last tree when a maintainer's push gives an ended job what it
// waited for, or got in the way of its delivery. Nobody else's push spends anything.
func (e *event) goOn(ctx context.Context, pull *gh.Pull) error {
	dk, err := e.docket(ctx, e.repo, pull.Number)
	if err != nil || dk.anchor == nil || dk.label != nil || dk.takeover != nil {
		return err
	}
	j, head := dk.anchor, pull.Head.SHA
	if j.Active || j.record.Ending == nil || j.Depth >= maxFollowers || head == dk.origin() || pull.Base.Ref != dk.target {
		return nil
	}
	waited := j.record.Ending.Outcome == fence.Unnoticed || j.record.Ending.Outcome == record.Conflict
	overtaken := j.Overtaken && j.Undelivered != nil && j.approved()
	if !waited && !overtaken {
		return nil
	}
	if latest, err := e.latestJob(ctx, dk.number); err != nil || (latest.ID != j.ID && (!latest.drafts() || latest.Carried.Tip == head)) {
		return err
	}
	if marks, err := e.store.Marks(ctx, e.repo.ID, head); len(marks) > 0 || err != nil {
		return err
	}
	r, err := dk.read(ctx, head, itsHead, e.ownBranch(pull))
	if err == nil {
		err = dk.sort(ctx, r)
	}
	switch {
	case err != nil || r.contested():
		return ignoreFault(err) // the head's own check says why
	case waited && len(r.joinings) == 0:
		return nil
	case overtaken && slices.ContainsFunc(r.pushes, func(p ledger.Push) bool { return !p.Maintainer }):
		return nil
	}
	if err := j.stillStands(ctx); err != nil {
		return ignoreFault(err)
	}
	next := j.successor()
	next.Ask = false // the host judges the last tree first, which may be all it takes
	if next.Carried, err = dk.carry(ctx, r, head, j.Base); err != nil {
		return ignoreFault(err)
	}
	return ignoreFault(e.follow(ctx, j, *next))
}
