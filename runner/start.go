package runner

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/runner/harness"
)

var (
	errNoTests = fault.New("There are no tests, so nothing could show that the work is done.").
			Then("Add a test that fails until it is, on the base or on a branch that you name as the suite.")
	errGreen = fault.New("The suite is green before any work, so its passing would prove nothing.").
			Then("Add a test that fails until the work is done, on the base or on a branch that you name as the suite.")
)

// WantsTests reports whether a job was refused for want of a failing test.
func WantsTests(err error) bool { return errors.Is(err, errNoTests) || errors.Is(err, errGreen) }

// start makes every check that can refuse a job before it spends, the cheapest first.
func (j *run) start(ctx context.Context, host fence.Host) error {
	if strings.TrimSpace(j.Statement.Title+j.Statement.Body) == "" {
		return fault.New("The statement is empty.").Then("Describe what is wanted, in words that the tests can be read against.")
	}
	if err := j.checkHolders(); err != nil {
		return err
	}
	if err := j.openFence(ctx, host); err != nil {
		return err
	}
	if j.record.Start != nil {
		return j.seat(ctx, j.record.Start)
	}
	start, err := j.freeze(ctx)
	if err != nil {
		return err
	}
	if err := j.seat(ctx, start); err != nil {
		return err
	}
	return j.emit(ctx, record.Event{Start: start})
}

// reviewer names the holder that reviews, if any does. A job keeps the one that it began with.
func (j *run) reviewer() string {
	if j.record.Start != nil {
		return j.record.Start.Reviewer
	}
	return j.operator.ReviewerFor(j.Writ.Holder)
}

// checkHolders refuses a job that its writer, reviewer or judge could not see through. None of them is called.
func (j *run) checkHolders() (err error) {
	if _, err := j.engage(j.Writ.Holder, harness.Writer); err != nil {
		return err
	}
	if name := j.reviewer(); name != "" {
		if _, err := j.engage(name, harness.Reviewer); err != nil {
			return AsReviewer(name, err)
		}
	}
	if editable, limited := j.Writ.Grants.Patterns(writ.Edit); limited && len(editable) == 0 {
		return fault.New("The writ's edit grant has no assent, so the writer could change nothing.").Then("Answer yes when asked, or give `--assent`.")
	}
	j.judge, err = newJudge(j.operator, j.Writ, statementText(j.Statement, j.Amendments...), j.meter)
	return err
}

// engage starts a new conversation with a holder.
func (j *run) engage(name string, role harness.Role) (harness.Harness, error) {
	holder, err := j.operator.Holder(name)
	if err != nil {
		return nil, err
	}
	if err := checkGrants(name, holder, role, j.Writ); err != nil {
		return nil, err
	}
	return newHarness(harness.Setup{Holder: holder, Role: role, Meter: j.meter, Progress: j.observer.Progress, AnyCommand: j.Writ.Grants.HasAnyCommand()})
}

func (j *run) openFence(ctx context.Context, host fence.Host) (err error) {
	host.Progress = j.observer.Progress
	terms := j.Terms
	if terms.Judge = nil; j.judge != nil {
		terms.Judge = j.judge.opinion
	}
	if j.fence, err = fence.Open(ctx, host, terms); err != nil {
		return err
	}
	j.wanted = j.whatIsWanted()
	j.carried = fence.Carried{Tree: j.fence.Frozen()}
	if j.From != nil && j.From.Commit != "" {
		j.carried, err = j.fence.Carry(ctx, cmp.Or(j.From.Base, j.Base), j.From.Commit)
	}
	return err
}

// freeze runs the suite on the base, and settles from that whether the job writes scripts or drafts tests.
func (j *run) freeze(ctx context.Context) (*record.Start, error) {
	baseline, err := j.fence.Survey(ctx)
	if err != nil {
		return nil, err
	}
	start := &record.Start{
		Statement: j.Statement, Amendments: j.Amendments, Base: j.Base, Suite: j.Suite, DraftedIn: j.DraftedIn, Revises: j.Revises, Joined: j.Joined.People(),
		Writ: j.Writ, Model: j.operator.Holders[j.Writ.Holder].Model, Reviewer: j.reviewer(), Baseline: baseline, Drafting: j.Drafting == DraftNow,
	}
	if j.From != nil {
		start.From = j.From.Commit
	}
	if !start.Drafting {
		err = j.provesSomething(ctx, baseline)
		start.Drafting = j.Drafting == DraftIfNeeded && WantsTests(err)
		if err != nil && !start.Drafting {
			return nil, err
		}
	}
	if err := j.fence.CheckInvariantsHold(ctx); err != nil {
		return nil, err
	}
	if len(baseline.SuiteChanges) > 0 {
		message := "Add the suite"
		if j.Suite != "" {
			message += "\n\nTaken from " + j.Suite + "."
		}
		if start.SuiteCommit, err = j.Repo.Commit(ctx, j.fence.Frozen(), message, j.Base); err != nil {
			return nil, err
		}
	}
	start.At = time.Now().UTC()
	return start, nil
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
	return errGreen
}

// seat readies the writer or the drafter: its conversation, its checkout and its brief.
func (j *run) seat(ctx context.Context, start *record.Start) (err error) {
	role, ready := harness.Writer, j.seatWriter
	if start.Drafting {
		role, ready = harness.Drafter, j.seatDrafter
	}
	if j.harness, err = j.engage(j.Writ.Holder, role); err != nil {
		return err
	}
	if j.record.Start != nil {
		if err := j.recall(ctx); err != nil {
			return err
		}
	}
	return ready(ctx, start.Baseline)
}
