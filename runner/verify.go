package runner

import (
	"context"
	"errors"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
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
	// Review has the operator's reviewer read it, if it is done.
	Review bool
}

// Verify is Run for work that is already there: a job of one round, with no writer, which delivers nothing.
// Its ending has the verdict's outcome, whatever a review says. If ctx ends first, it emits no ending, and can be resumed.
func (r *Runner) Verify(ctx context.Context, job Job, head Head, observer Observer) error {
	job.Writ.Bounds.Rounds = 1
	j := r.newRun(job, observer)
	defer j.close()
	err := j.verify(ctx, r.host, head)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ending := record.Ending{At: time.Now().UTC(), Outcome: record.Error, Spend: j.spend()}
	if err != nil {
		ending.Fault = fault.Public(err)
	} else {
		ending.Outcome = j.record.Rounds[0].Outcome
	}
	return errors.Join(err, j.failure, j.emit(ctx, record.Event{Ending: &ending}))
}

func (j *run) verify(ctx context.Context, host fence.Host, head Head) (err error) {
	if j.judge, err = newJudge(j.operator, j.Writ, statementText(j.Statement, j.Amendments...), j.meter); err != nil {
		return err
	}
	if err := j.openFence(ctx, host); err != nil {
		return err
	}
	if j.record.Start == nil {
		if err := j.startVerifying(ctx, head); err != nil {
			return err
		}
	}
	if len(j.record.Rounds) == 0 {
		if err := j.judgeHead(ctx, head); err != nil {
			return err
		}
	}
	if j.record.Rounds[0].Outcome != fence.Done || j.reviewer() == "" || len(j.record.Reviews) > 0 {
		return nil
	}
	return j.review(ctx)
}

func (j *run) startVerifying(ctx context.Context, head Head) error {
	baseline, err := j.fence.Survey(ctx)
	if err != nil {
		return err
	}
	start := &record.Start{
		At: time.Now().UTC(), Statement: j.Statement, Amendments: j.Amendments, Base: j.Base, Joined: j.Joined.People(), Writ: j.Writ, Baseline: baseline,
	}
	if head.Review {
		start.Reviewer = j.reviewer()
	}
	return j.emit(ctx, record.Event{Start: start})
}

func (j *run) judgeHead(ctx context.Context, head Head) error {
	give := j.fence.Judge
	if head.SuiteOnly {
		give = j.fence.JudgeSuite
	}
	verdict, err := give(ctx, head.Commit)
	if err != nil {
		return err
	}
	tree, err := j.Repo.TreeOf(ctx, head.Commit)
	if err != nil {
		return err
	} else if verdict.Outcome == fence.Done && verdict.Tree != tree {
		return fault.New("The commit lacks part of its suite, so the tree that passed is not the commit's own.").Then("Put the suite's tests in it.")
	}
	patch, err := j.recordedPatch(ctx, tree)
	if err != nil {
		return err
	}
	return j.emit(ctx, record.Event{Round: &record.Round{
		Number: 1, At: time.Now().UTC(), Outcome: verdict.Outcome, Commit: head.Commit, Verdict: &verdict, Patch: patch,
		Spend: j.spend(), Carried: true, Last: verdict.Outcome != fence.Done || j.reviewer() == "",
	}})
}
