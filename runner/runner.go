// Package runner takes a job from its frozen terms to its ending: a writer's
// turn, the host's verdict, and the failures fed back, round after round; then a
// reviewer's findings, in the same way. Where there is no suite, a job drafts one instead.
//
// It knows no GitHub. A job goes in and events come out; the App and the
// command line are two fronts on it.
package runner

import (
	"context"
	"errors"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/templates"
)

// Runner runs jobs, any number at once.
type Runner struct {
	operator *config.Operator
	host     fence.Host
}

// New fails when this machine cannot sandbox a job.
func New(ctx context.Context, operator *config.Operator) (*Runner, error) {
	host, err := fence.NewHost(ctx, operator)
	if err != nil {
		return nil, err
	}
	return &Runner{operator, host}, nil
}

// run is one job under way.
type run struct {
	Job
	memory
	operator *config.Operator
	observer Observer
	record   record.Record

	meter *gateway.Meter
	clock clock
	tally tally
	judge *judge // nil when the writ has no judgment clause
	// failure is the whole story behind a fault that the job has taken in its stride.
	failure error

	fence   *fence.Fence
	carried fence.Carried // the frozen tree, with any earlier work
	wanted  templates.Wanted

	// The writer's, or in a drafting job, the drafter's.
	harness   harness.Harness
	workspace *fence.Workspace
	brief     string
	lastDraft draftTrial
	headStart *headStart
}

// Run sees a job to its ending, which the record always has. The error is the
// whole story behind an ending's fault, and is for the operator alone.
func (r *Runner) Run(ctx context.Context, job Job, observer Observer) (record.Record, error) {
	if job.Resume != nil && job.Resume.Record.Ending != nil {
		return job.Resume.Record, nil
	}
	j := r.newRun(job, observer)
	defer j.close()

	ending, err := j.work(ctx, r.host)
	switch {
	case err == nil:
		err = j.failure
	case ctx.Err() != nil:
		ending = record.Ending{Outcome: record.Cancelled}
	case errors.Is(err, errNoTests):
		ending = record.Ending{Outcome: fence.Failed, Fault: fault.Public(err)}
	default:
		ending = record.Ending{Outcome: record.Error, Fault: fault.Public(err)}
	}
	ending.At, ending.Spend = time.Now().UTC(), j.spend()
	err = errors.Join(err, j.emit(context.WithoutCancel(ctx), record.Event{Ending: &ending}))
	return j.record, err
}

func (r *Runner) newRun(job Job, observer Observer) *run {
	if observer.Progress == nil {
		observer.Progress = func(string) {}
	}
	job.Writ.Bounds = job.Writ.Bounds.Within(r.operator.Limits.Bounds)
	j := &run{Job: job, operator: r.operator, observer: observer, record: record.New(job.ID)}
	spent := j.takeUpRecord()
	j.meter = gateway.NewMeter(j.Writ.Bounds.Cost)
	j.meter.Resume(spent)
	j.clock.limit, j.clock.used = j.Writ.Bounds.WallClock, spent.WallClock
	j.tally.clock, j.tally.tell, j.tally.most = &j.clock, observer.Spent, spent
	j.meter.Report(j.tally.note)
	return j
}

func (j *run) work(ctx context.Context, host fence.Host) (record.Ending, error) {
	if err := j.start(ctx, host); err != nil {
		return record.Ending{}, err
	}
	if j.record.Start.Drafting {
		return j.draft(ctx)
	}
	return j.rounds(ctx)
}

func (j *run) close() {
	if j.fence != nil {
		j.fence.Close()
	}
}

func (j *run) emit(ctx context.Context, event record.Event) (err error) {
	if event.Ending == nil {
		if event.Memory, err = j.remember(); err != nil {
			return err
		}
	}
	j.record.Apply(event)
	return j.observer.Event(ctx, event)
}

func (j *run) spend() record.Spend {
	spend := j.meter.Spend()
	spend.WallClock = j.clock.elapsed()
	return spend
}
