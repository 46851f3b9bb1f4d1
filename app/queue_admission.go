package app

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

// recheck is how long a job waits before it looks again for money or room.
const recheck = 4 * time.Second

// writing is the task that puts a job in line.
func writing(id string) store.Task { return store.Task{Queue: lineQueue, Payload: id} }

// lineUp gives a job its place, or ends it if the day's budget cannot cover it.
func (a *App) lineUp(ctx context.Context, id string) error {
	j, err := a.job(ctx, id)
	if err != nil || j.record.Start != nil || j.record.Ending != nil {
		return err
	}
	turn := store.Turn{
		Job: id, Installation: j.Place.Installation, Queue: writersQueue,
		Share: cmp.Or(a.operator.Server.InstallationJobs, math.MaxInt32), Bound: j.bound(),
	}
	if j.Judged != nil {
		turn.Queue = judgesQueue
		return a.store.LineUp(ctx, turn) // its check says that it waits
	}
	ledger, err := a.store.Ledger(ctx, turn.Installation)
	if err != nil {
		return err
	}
	if why, refused := errors.AsType[*fault.Fault](j.afford(ledger)); refused {
		return j.end(ctx, record.Error, why)
	}
	return a.store.LineUp(ctx, turn, publishing(id))
}

// bound is the most that the job may spend.
func (j *job) bound() float64 {
	if j.Judged != nil && !j.callsModel(*j.Judged) {
		return 0
	}
	bounds := j.Writ.Bounds.Within(j.operator.Limits.Bounds)
	if j.Left != nil {
		bounds = bounds.Within(*j.Left)
	}
	return bounds.Cost
}

// afford returns a fault if the job's bound does not fit in what is left of a
// daily budget, and a wait if it fits only should running jobs spend less than theirs.
func (j *job) afford(ledger store.Ledger) (err error) {
	bound := j.bound()
	for _, b := range []struct {
		store.Spending
		limit          float64
		whose, setting string
	}{
		{ledger.Installation, j.operator.Server.InstallationDailyCost, "this installation's", "installation_daily_cost"},
		{ledger.All, j.operator.Server.DailyCost, "the server's", "daily_cost"},
	} {
		switch {
		case b.limit == 0 || bound == 0:
		case b.Spent+bound > b.limit:
			// The figures are the operator's business, and the comment may be public.
			j.log.Warn("the daily budget cannot cover a job", "setting", b.setting, "limit_usd", b.limit, "spent_usd", b.Spent, "bound_usd", bound)
			return fault.New("The job may cost up to $%.2f, which is more than is left of %s daily budget.", bound, b.whose).
				Then("Wait a day, lower the writ's bound on cost, or ask Fencepost's operator to raise `server.%s`. %s", b.setting, relabel)
		case b.Spent+b.Promised+bound > b.limit:
			err = wait{errors.New("the rest of the daily budget is promised to running jobs")}
		}
	}
	return err
}

// wait puts a task back in its queue for a moment, and does not count as a failure.
type wait struct{ error }

func (wait) RetryAt() time.Time { return time.Now().Add(recheck) }

// sayIfQueued tells the issue of a job that cannot start at once.
func (j *job) sayIfQueued(ctx context.Context) error {
	if j.record.Start != nil || j.record.Ending != nil {
		return nil
	}
	waiting, ahead, err := j.store.Waiting(ctx, j.ID)
	if !waiting {
		return err
	}
	talk := &conversation{job: j}
	talk.say(ctx, "queued", templates.Queued(ahead))
	return talk.err
}
