package runner

import (
	"context"
	"errors"
	"sync"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/templates"
)

// headStart is a writer's turn that began on the first failures of the round
// before, while the rest of that round's suite ran. It counts only if that round's verdict bears them out.
type headStart struct {
	conversation []byte // as the turn found it, which is what a resume goes on from
	failure      error  // the job's, likewise
	judged       chan struct{}
	cancel       context.CancelFunc

	turn sync.WaitGroup
	in   handIn
	err  error
}

// forewarned returns what to do on early news of a round's failures. It is nil if the writer must wait for the verdict.
func (j *run) forewarned(ctx context.Context, round record.Round, in handIn) func(fence.Verdict) {
	if in.CutShort != nil || in.Conflict != nil || len(j.Strikes) > 0 || j.boundReached(round.Number) != nil {
		return nil
	}
	return func(early fence.Verdict) {
		round.Outcome = early.Outcome
		conversation, err := j.harness.Memory()
		if err != nil || j.endingAfter(round, early.Tree, nil) != nil {
			return
		}
		h := &headStart{conversation: conversation, failure: j.failure, judged: make(chan struct{})}
		ctx, cancel := context.WithCancel(ctx)
		h.cancel, j.headStart = cancel, h
		turn := harness.Turn{Round: round.Number + 1, Brief: j.brief, Feedback: templates.RoundFeedback(nil, templates.EarlyFeedback(early), j.record.OpenFindings())}
		j.observer.Progress(atWork(turn.Round) + ", while the rest of the suite runs")
		h.turn.Go(func() {
			h.in, h.err = j.converse(ctx, j.harness, earlyWorkspace{workspace{j.workspace, j}, h.judged}, turn)
		})
	}
}

// weighHeadStart takes back a head start, with all that the writer has done in it, unless the round has simply failed.
func (j *run) weighHeadStart(ctx context.Context, verdict *fence.Verdict, tree string) error {
	h := j.headStart
	if h == nil {
		return nil
	}
	if verdict.Outcome == fence.Failed && verdict.Suite.State == fence.Unmet && verdict.Suite.Hidden == nil && len(verdict.Struck()) == 0 {
		close(h.judged)
		return nil
	}
	j.stopHeadStart()
	return errors.Join(j.harness.Recall(h.conversation), j.workspace.Revert(ctx, tree))
}

func (j *run) stopHeadStart() {
	if h := j.headStart; h != nil {
		h.cancel()
		h.turn.Wait()
		j.headStart, j.failure = nil, h.failure
	}
}

// finishHeadStart waits for the end of the turn.
func (j *run) finishHeadStart() (handIn, error) {
	h := j.headStart
	h.turn.Wait()
	h.cancel()
	j.headStart = nil
	return h.in, h.err
}

// earlyWorkspace is the writer's while the fence may still be at the last round, as it judges one tree at a time.
type earlyWorkspace struct {
	workspace
	judged <-chan struct{}
}

func (w earlyWorkspace) RunSuite(ctx context.Context) (string, error) {
	resume := w.job.clock.pause()
	select {
	case <-w.judged:
		resume()
		return w.workspace.RunSuite(ctx)
	case <-ctx.Done():
		resume()
		return "", context.Cause(ctx)
	}
}
