package runner

import (
	"context"
	"errors"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/gateway"
)

// Open returns a fence on this machine, for a caller that has to know what is fenced.
func (r *Runner) Open(ctx context.Context, terms fence.Terms) (*fence.Fence, error) {
	return fence.Open(ctx, r.host, terms)
}

// Head is a commit that someone else made. The job's base is its ancestor.
type Head struct {
	Commit string
	// SuiteOnly leaves out all but the suite and the hidden tests.
	SuiteOnly bool
}

// Verify is Run for work that is already there: a job of one round, with no writer and no
// reviewer, which delivers nothing. If ctx ends first, it emits no ending, and can be resumed.
func (r *Runner) Verify(ctx context.Context, job Job, head Head, observer Observer) error {
	job.Writ.Bounds = job.Writ.Bounds.Within(r.operator.Limits.Bounds)
	v := &verification{Job: job, observer: observer, meter: gateway.NewMeter(job.Writ.Bounds.Cost)}
	if job.Resume != nil {
		v.record = job.Resume.Record
	}
	var err error
	if len(v.record.Rounds) == 0 {
		err = v.judge(ctx, r, head)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ending := record.Ending{At: time.Now().UTC(), Outcome: record.Error, Spend: v.meter.Spend()}
	if err != nil {
		ending.Fault = fault.Public(err)
	} else {
		ending.Outcome, ending.Spend = v.record.Rounds[0].Outcome, v.record.Rounds[0].Spend
	}
	return errors.Join(err, v.emit(ctx, record.Event{Ending: &ending}))
}

type verification struct {
	Job
	observer Observer
	record   record.Record
	meter    *gateway.Meter
}

func (v *verification) emit(ctx context.Context, event record.Event) error {
	v.record.Apply(event)
	return v.observer.Event(ctx, event)
}

func (v *verification) judge(ctx context.Context, r *Runner, head Head) error {
	judge, err := newJudge(r.operator, v.Writ, statementText(v.Statement), v.meter)
	if err != nil {
		return err
	} else if judge != nil {
		v.Judge = judge.opinion
	}
	host := r.host
	host.Progress = v.observer.Progress
	f, err := fence.Open(ctx, host, v.Terms)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := v.start(ctx, f); err != nil {
		return err
	}
	give := f.Judge
	if head.SuiteOnly {
		give = f.JudgeSuite
	}
	verdict, err := give(ctx, head.Commit)
	if err != nil {
		return err
	}
	if tree, err := v.Repo.TreeOf(ctx, head.Commit); err != nil {
		return err
	} else if verdict.Outcome == fence.Done && verdict.Tree != tree {
		return fault.New("The commit lacks part of its suite, so the tree that passed is not the commit's own.").Then("Put the suite's tests in it.")
	}
	return v.emit(ctx, record.Event{Round: &record.Round{
		Number: 1, At: time.Now().UTC(), Outcome: verdict.Outcome, Commit: head.Commit, Verdict: &verdict,
		Spend: v.meter.Spend(), Carried: true, Last: true,
	}})
}

func (v *verification) start(ctx context.Context, f *fence.Fence) error {
	baseline, err := f.Survey(ctx)
	if err != nil || v.record.Start != nil {
		return err
	}
	return v.emit(ctx, record.Event{Start: &record.Start{
		At: time.Now().UTC(), Statement: v.Statement, Base: v.Base, Writ: v.Writ, Baseline: baseline,
	}})
}
