package runner

import (
	"context"
	"fmt"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/templates"
)

// maxReviews is the most for one job. Two models that have not agreed by then need a person.
const maxReviews = 4

// review has the last round's commit read, and settles what follows.
func (j *run) review(ctx context.Context) error {
	round := j.record.Rounds[len(j.record.Rounds)-1]
	in, err := j.read(ctx, round)
	if err != nil {
		return err
	}
	var review record.Review
	switch {
	case in.CutShort != nil:
		review.Fault, j.Ending = whyUnread(*in.CutShort), in.CutShort
	case in.Review == nil || !in.Review.Approves() && len(in.Review.Open()) == 0:
		review.Fault = harness.NoReview("it neither approved nor said what to change")
		j.Ending = &record.Ending{Outcome: record.Error, Fault: review.Fault}
	default:
		review = record.Review{Verdict: in.Review.Verdict, Findings: in.Review.Findings, Summary: in.Review.Summary}
		j.Ending = j.endingAfterReview(review, round)
	}
	review.Round, review.Commit, review.Holder = round.Number, round.Commit, j.reviewer()
	review.At, review.Spend, review.Transcript, review.Last = time.Now().UTC(), j.spend(), in.Transcript, j.Ending != nil
	j.Reviewed, j.Feedback = append(j.Reviewed, round.Verdict.Tree), templates.ReviewFeedback(review)
	return j.emit(ctx, record.Event{Review: &review})
}

func (j *run) endingAfterReview(review record.Review, round record.Round) *record.Ending {
	switch {
	case review.Approves():
		return &record.Ending{Outcome: fence.Done}
	case len(j.record.Reviews)+1 >= maxReviews:
		return &record.Ending{Outcome: record.Ceiling, Bound: record.ReviewsBound}
	}
	return j.boundReached(round.Number)
}

// read gives a round's commit to a new conversation, in a checkout that lasts no longer than its turn.
func (j *run) read(ctx context.Context, round record.Round) (handIn, error) {
	j.observer.Progress(fmt.Sprintf("Round %d: the reviewer is reading", round.Number))
	verdict := *round.Verdict
	if j.Scripts != nil {
		verdict.Blanking.Scripts = j.Scripts
	}
	patch, err := j.fence.Patch(ctx, verdict.Tree)
	if err != nil {
		return handIn{}, err
	}
	checkout, err := j.fence.ReadOnlyWorkspace(ctx, verdict.Tree, patch)
	if err != nil {
		return handIn{}, err
	}
	defer checkout.Close()
	reviewer, err := j.engage(j.reviewer(), harness.Reviewer)
	if err != nil {
		return handIn{}, err
	}
	data := templates.ReviewBriefData{Wanted: j.wanted, Baseline: j.record.Start.Baseline, Verdict: verdict, Patch: patch, Open: j.record.OpenFindings()}
	if len(j.record.Reviews) == 0 && j.From != nil {
		data.Open = j.From.Earlier.OpenFindings()
	}
	return j.converse(ctx, reviewer, reviewerWorkspace{workspace{checkout, j}, verdict}, harness.Turn{Round: round.Number, Brief: templates.ReviewBrief(data)})
}

func whyUnread(cutShort record.Ending) *fault.Fault {
	const next = "Raise the writ's bound."
	switch cutShort.Bound {
	case record.CostBound:
		return fault.New("Too little of the cost bound was left for the review.").Then(next)
	case record.WallClockBound:
		return fault.New("The job's time ran out before the review was finished.").Then(next)
	}
	return cutShort.Fault
}
