// Package runner takes a job from its frozen terms to its ending: a writer's
// turn, the host's verdict, and the failures fed back, round after round.
//
// It knows no GitHub. A job goes in and events come out; the App and the
// command line are two fronts on it.
package runner

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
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
	observer Observer
	record   record.Record

	meter *gateway.Meter
	clock clock
	judge *judge // nil when the writ has no judgment clause
	conduct
	harness   harness.Harness
	fence     *fence.Fence
	workspace *fence.Workspace
	parent    string // the commit that each round's is made on
	brief     string
}

// Run sees a job to its ending, which the record always has. The error is the
// whole story behind an ending's fault, and is for the operator alone.
func (r *Runner) Run(ctx context.Context, job Job, observer Observer) (record.Record, error) {
	if observer.Progress == nil {
		observer.Progress = func(string) {}
	}
	job.Writ.Bounds = job.Writ.Bounds.Within(r.operator.Limits.Bounds)
	j := &run{Job: job, observer: observer, record: record.New(job.ID), meter: gateway.NewMeter(job.Writ.Bounds.Cost)}
	j.clock.limit = job.Writ.Bounds.WallClock
	defer j.close()

	var ending record.Ending
	err := j.start(ctx, r)
	if err == nil {
		ending, err = j.rounds(ctx)
	}
	switch {
	case err == nil:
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

func (j *run) close() {
	if j.fence != nil {
		j.fence.Close()
	}
}

func (j *run) emit(ctx context.Context, event record.Event) error {
	j.record.Apply(event)
	return j.observer.Event(ctx, event)
}

func (j *run) spend() record.Spend {
	spend := j.meter.Spend()
	spend.WallClock = j.clock.used
	return spend
}

var errNoTests = fault.New("There are no tests, so nothing could show that the work is done.").
	Then("Add a test that fails until it is, on the base or on a branch that you name as the suite.")

// start makes every check that can refuse a job before it spends, the cheapest first.
func (j *run) start(ctx context.Context, r *Runner) error {
	if strings.TrimSpace(j.Statement.Body) == "" {
		return fault.New("The statement is empty.").Then("Describe what is wanted, in words that the tests can be read against.")
	}
	holder, err := j.engage(r.operator)
	if err != nil {
		return err
	}
	host := r.host
	host.Progress = j.observer.Progress
	terms := j.Terms
	if j.judge != nil {
		terms.Judge = j.judge.opinion
	}
	if j.fence, err = fence.Open(ctx, host, terms); err != nil {
		return err
	}
	j.conduct = conduct{goodEdit: j.fence.Frozen(), goodRound: j.fence.Frozen(), goodInFull: j.fence.Frozen(), counts: map[bool]int{}}
	baseline, err := j.fence.Survey(ctx)
	if err != nil {
		return err
	}
	if err := j.provesSomething(ctx, baseline); err != nil {
		return err
	}
	if err := j.fence.CheckInvariantsHold(ctx); err != nil {
		return err
	}
	if j.workspace, err = j.fence.NewWorkspace(ctx); err != nil {
		return err
	}
	if j.brief, err = j.writeBrief(ctx, baseline); err != nil {
		return err
	}
	start := record.Start{
		At: time.Now().UTC(), Statement: j.Statement, Base: j.Base, Suite: j.Suite,
		Writ: j.Writ, Model: holder.Model, Baseline: baseline,
	}
	if j.parent = j.Base; len(baseline.SuiteChanges) > 0 {
		if start.SuiteCommit, err = j.Repo.Commit(ctx, j.fence.Frozen(), "Add the suite\n\nTaken from "+j.Suite+".", j.Base); err != nil {
			return err
		}
		j.parent = start.SuiteCommit
	}
	return j.emit(ctx, record.Event{Start: &start})
}

// engage readies the writer and the judge. Neither is called yet.
func (j *run) engage(operator *config.Operator) (config.Holder, error) {
	holder, err := operator.Holder(j.Writ.Holder)
	if err != nil {
		return holder, err
	}
	if err := checkGrants(j.Writ.Holder, holder, harness.Writer, j.Writ); err != nil {
		return holder, err
	}
	if editable, limited := j.Writ.Grants.Patterns(writ.Edit); limited && len(editable) == 0 {
		return holder, fault.New("The writ's edit grant has no assent, so the writer could change nothing.").Then("Answer yes when asked, or give `--assent`.")
	}
	if j.harness, err = newHarness(harness.Setup{Holder: holder, Role: harness.Writer, Meter: j.meter, Progress: j.observer.Progress}); err != nil {
		return holder, err
	}
	j.judge, err = newJudge(operator, j.Writ, statementText(j.Statement), j.meter)
	return holder, err
}

func (j *run) provesSomething(ctx context.Context, baseline fence.Baseline) error {
	if len(baseline.Failing) > 0 {
		return nil
	}
	if baseline.Tests == 0 {
		return errNoTests
	}
	if other, err := j.fence.HasOtherProof(ctx); other || err != nil {
		return err
	}
	return fault.New("The suite is green before any work, so its passing would prove nothing.").
		Then("Add a test that fails until the work is done, on the base or on a branch that you name as the suite.")
}
