package runner

import (
	"cmp"
	"context"
	"errors"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
)

// handIn is how a writer's or a drafter's turn ended.
type handIn struct {
	harness.Reply
	// CutShort is the ending that the job is due, if a bound or a failure stopped the turn.
	CutShort *record.Ending
	Commit   string // of the checkout, if Observer.Keep was given one
}

// unrevised is the ending for a revision that changed nothing, or nil if the writer called that ready.
// The earlier work passes as it always did, which shows nothing of what was asked since.
func (in handIn) unrevised() *record.Ending {
	const next = "Read why, and put the cause right or reword what you asked for."
	switch {
	case in.CutShort != nil:
		return in.CutShort
	case in.Conflict != nil:
		return &record.Ending{Outcome: record.Error, Fault: fault.New("The writer changed nothing, and reported a conflict that the host could not confirm.").
			Then(next).With(in.Conflict.Test + ": " + in.Conflict.Why)}
	case in.Unfinished != "":
		return &record.Ending{Outcome: record.Error, Fault: fault.New("The writer stopped before it had changed anything.").Then(next).With(in.Unfinished)}
	}
	return nil
}

// converse gives a holder a turn on what is left of the wall clock. Only the job's own end is an error.
func (j *run) converse(ctx context.Context, holder harness.Harness, ws harness.Workspace, turn harness.Turn) (handIn, error) {
	if j.clock.spent() {
		return handIn{CutShort: j.ceiling(record.WallClockBound)}, nil
	}
	timed, stop := j.clock.start(ctx)
	defer stop()
	defer j.tally.follow(ctx)()
	turn.Images = j.Images
	reply, err := holder.Turn(timed, ws, turn)
	in := handIn{Reply: reply}
	switch {
	case ctx.Err() != nil:
		return in, context.Cause(ctx)
	case err == nil, errors.Is(err, errHalted):
	case timed.Err() != nil:
		in.CutShort = j.ceiling(record.WallClockBound)
	case errors.Is(err, gateway.ErrBudgetSpent):
		in.CutShort = j.ceiling(record.CostBound)
	default:
		in.CutShort, j.failure = &record.Ending{Outcome: record.Error, Fault: fault.Public(err)}, errors.Join(j.failure, err)
	}
	return in, nil
}

// turn returns the writer's or the drafter's next turn, which it may have taken before an interruption.
func (j *run) turn(ctx context.Context, ws harness.Workspace, number int, doing string) (handIn, error) {
	if j.HandedIn == nil {
		j.observer.Progress(doing)
		in, err := j.nextTurn(ctx, ws, number)
		if err != nil {
			return in, err
		}
		j.HandedIn = &in
		if err := j.keep(ctx, ws); err != nil {
			return in, err
		}
	}
	in := *j.HandedIn
	j.HandedIn = nil
	return in, nil
}

func (j *run) nextTurn(ctx context.Context, ws harness.Workspace, number int) (handIn, error) {
	if j.headStart != nil {
		return j.finishHeadStart()
	}
	return j.converse(ctx, j.harness, ws, harness.Turn{Round: number, Brief: j.brief, Feedback: j.Feedback})
}

// keep puts a turn that has been paid for in the observer's hands, before the host takes its time to judge it.
func (j *run) keep(ctx context.Context, ws harness.Workspace) error {
	if j.observer.Keep == nil {
		return nil
	}
	tree, err := ws.Offered(ctx)
	if err != nil {
		return err
	}
	if j.HandedIn.Commit, err = j.Repo.Commit(ctx, tree, "A turn that is not yet judged\n\nFencepost job "+j.ID+".", j.parent()); err != nil {
		return err
	}
	memory, err := j.remember()
	if err != nil {
		return err
	}
	return j.observer.Keep(ctx, memory, j.HandedIn.Commit)
}

// parent is the commit that each of the job's own is made on.
func (j *run) parent() string { return cmp.Or(j.record.Start.SuiteCommit, j.Base) }
