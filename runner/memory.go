package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
)

// memory is all that a job needs, beside its terms and its record, to go on in another process.
// Each tree that it names is that of a commit in the record, or of the one given to Observer.Keep.
type memory struct {
	conduct
	Conversation []byte
	// Checkout is the tree in the holder's checkout; empty for the one that the job began with.
	Checkout string
	Feedback string   // for its next turn
	HandedIn *handIn  // a turn that is finished, and not yet judged
	Offered  []string // the trees of the rounds so far
	Reviewed []string // those of them that a reviewer has read
	// Scripts is the last verified commit's, after each changed function was blanked alone.
	Scripts []fence.Script
	// Ending is set once the job's last round or review has settled it.
	Ending *record.Ending

	Drafts     int            // how many the drafter has handed in
	Transcript []record.Entry // of all of those
}

// remember returns the memory as it stands.
func (j *run) remember() (_ []byte, err error) {
	kept := j.memory
	if j.headStart != nil {
		kept.Conversation = j.headStart.conversation
	} else if j.harness != nil { // a job that only judges has none
		if kept.Conversation, err = j.harness.Memory(); err != nil {
			return nil, err
		}
	}
	return json.Marshal(kept)
}

// takeUpRecord goes on with an interrupted job's record, under the bounds that it began with, and returns what it has spent.
func (j *run) takeUpRecord() record.Spend {
	if j.Resume == nil {
		return record.Spend{}
	}
	earlier, spent := j.Resume.Record, j.Resume.Spend
	if j.record.Start = earlier.Start; earlier.Start != nil {
		j.Writ.Bounds = earlier.Start.Writ.Bounds
	}
	atLeast := func(recorded record.Spend) {
		clock := max(spent.WallClock, recorded.WallClock)
		if recorded.Cost > spent.Cost || recorded.InputTokens > spent.InputTokens {
			spent = recorded
		}
		spent.WallClock = clock
	}
	for _, round := range earlier.Rounds {
		j.record.Apply(record.Event{Round: &round})
		atLeast(round.Spend)
	}
	for _, review := range earlier.Reviews {
		j.record.Apply(record.Event{Review: &review})
		atLeast(review.Spend)
	}
	return spent
}

// recall takes up an interrupted job's memory.
func (j *run) recall(ctx context.Context) error {
	if len(j.Resume.Memory) == 0 && len(j.record.Rounds) == 0 {
		return nil
	}
	if err := json.Unmarshal(j.Resume.Memory, &j.memory); err != nil {
		return fmt.Errorf("%w (%w)", fault.New("The job was interrupted, and what was kept of it cannot be read.").
			Then("Start it again; it can go on from its last round."), err)
	}
	j.goodEdit = j.GoodRound
	if err := j.harness.Recall(j.Conversation); err != nil {
		// As when the operator has given the holder another harness. The brief and the feedback are enough to go on with.
		j.observer.Progress("The conversation starts afresh: " + err.Error())
		if err := j.harness.Recall(nil); err != nil {
			return err
		}
	}
	if j.HandedIn == nil {
		return nil
	}
	tree, err := j.Repo.TreeOf(ctx, j.HandedIn.Commit)
	if errors.Is(err, git.ErrNotFound) {
		j.HandedIn, j.Strikes, j.Halt = nil, nil, nil // the turn is taken again
		return nil
	}
	j.Checkout = tree
	return err
}

// orFirst returns a remembered tree, or in place of none, the one that the writer began with.
func (j *run) orFirst(tree string) string { return cmp.Or(tree, j.carried.Tree) }
