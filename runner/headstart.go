package runner

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/templates"
)

// headStart is a writer's turn that began on the first failures of the round
// before, while the rest of that round's suite ran. It counts only if they turn out to be all of that round's.
type headStart struct {
	told []fence.Failure
	// These three are as the turn found them. A resume goes on from that conversation.
	conversation []byte
	clock        time.Duration
	failure      error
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
		h := &headStart{told: early.Suite.Failures, conversation: conversation, clock: j.clock.elapsed(), failure: j.failure, judged: make(chan struct{})}
		ctx, cancel := context.WithCancel(ctx)
		h.cancel, j.headStart = cancel, h
		turn := harness.Turn{Round: round.Number + 1, Brief: j.brief, Feedback: templates.RoundFeedback(nil, templates.EarlyFeedback(early), j.record.OpenFindings())}
		j.observer.Progress(atWork(turn.Round) + ", while the rest of the suite runs")
		h.turn.Go(func() {
			h.in, h.err = j.converse(ctx, j.harness, earlyWorkspace{workspace{j.workspace, j}, h.judged}, turn)
		})
	}
}

// weighHeadStart takes back a head start, with all that the writer has done in it, unless the verdict has nothing to add.
func (j *run) weighHeadStart(ctx context.Context, verdict *fence.Verdict, tree string) error {
	h := j.headStart
	if h == nil {
		return nil
	}
	sameTest := func(a, b fence.Failure) bool { return a.Unit == b.Unit && a.Test == b.Test && a.Why == b.Why }
	if verdict.Outcome == fence.Failed && len(verdict.Struck()) == 0 && slices.EqualFunc(verdict.Suite.Failures, h.told, sameTest) {
		close(h.judged)
		return nil
	}
	j.stopHeadStart()
	j.clock.setBack(h.clock)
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
