package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/templates"
)

var errWallClock = errors.New("the wall clock ran out")

// rounds goes on until a verdict, a conflict or a bound ends the job.
func (j *run) rounds(ctx context.Context) (record.Ending, error) {
	offered := map[string]bool{}
	feedback := ""
	for number := 1; ; number++ {
		reply, cutShort := j.turn(ctx, harness.Turn{Round: number, Brief: j.brief, Feedback: feedback})
		if ctx.Err() != nil {
			return record.Ending{}, context.Cause(ctx)
		}
		// Work that a bound or a failure cut short has been paid for, so it is judged if it is new.
		if cutShort != nil {
			tree, err := j.workspace.Offered(ctx)
			if err != nil {
				return record.Ending{}, err
			}
			if offered[tree] || tree == j.fence.Frozen() {
				return endedBy(cutShort)
			}
		}
		round, tree, err := j.settle(ctx, number, reply)
		if err != nil {
			return record.Ending{}, err
		}

		ending := record.Ending{Outcome: round.Outcome}
		switch {
		case round.Outcome == fence.Done:
			ending.Delivery = round.Commit
		case round.Outcome == fence.BrokenFence || round.Outcome == fence.Unnoticed || round.Outcome == record.Conflict:
		case cutShort != nil:
			ending, err = endedBy(cutShort)
		default:
			ending = record.Ending{Bound: j.boundReached(number, offered[tree])}
			if ending.Bound != "" {
				ending.Outcome = record.Ceiling
			}
		}
		round.Last = ending.Outcome != "" || err != nil
		if err := j.emit(ctx, record.Event{Round: &round}); err != nil {
			return record.Ending{}, err
		}
		if round.Outcome == fence.Done {
			ending.Scripts = j.noteFunctions(ctx, round.Verdict.Elapsed)
		}
		if round.Last {
			return ending, err
		}
		offered[tree], feedback = true, templates.Feedback(*round.Verdict)
	}
}

// noteFunctions looks for functions that no test needs. The verdict is out and
// stands whatever this finds, so it may hold the delivery back only briefly.
func (j *run) noteFunctions(ctx context.Context, verdictTook time.Duration) []fence.Script {
	ctx, cancel := context.WithTimeout(ctx, max(30*time.Second, verdictTook))
	defer cancel()
	verdict, err := j.fence.UnnoticedFunctions(ctx)
	if err != nil {
		j.observer.Progress("Not every function was blanked alone: " + err.Error())
	}
	return verdict.Blanking.Scripts
}

// turn runs the writer on what is left of the wall clock.
func (j *run) turn(ctx context.Context, turn harness.Turn) (harness.Reply, error) {
	j.observer.Progress(fmt.Sprintf("Round %d: the writer is at work", turn.Round))
	ctx, cancel := context.WithTimeoutCause(ctx, j.Writ.Bounds.WallClock-j.wallClock, errWallClock)
	defer cancel()
	started := time.Now()
	reply, err := j.harness.Turn(ctx, workspace{j.workspace, j.fence}, turn)
	j.wallClock += time.Since(started)
	if err != nil && (ctx.Err() != nil || j.wallClock >= j.Writ.Bounds.WallClock) {
		err = errWallClock
	}
	return reply, err
}

func endedBy(err error) (record.Ending, error) {
	switch {
	case errors.Is(err, errWallClock):
		return record.Ending{Outcome: record.Ceiling, Bound: record.WallClockBound}, nil
	case errors.Is(err, gateway.ErrBudgetSpent):
		return record.Ending{Outcome: record.Ceiling, Bound: record.CostBound}, nil
	}
	return record.Ending{}, err
}

func (j *run) boundReached(round int, repeated bool) record.Bound {
	switch bounds := j.Writ.Bounds; {
	case round >= bounds.Rounds:
		return record.RoundsBound
	case j.wallClock >= bounds.WallClock:
		return record.WallClockBound
	case repeated:
		return record.RepeatedTree
	}
	return ""
}

// settle turns a writer's reply into a round, and returns the tree that it offered.
func (j *run) settle(ctx context.Context, number int, reply harness.Reply) (round record.Round, tree string, err error) {
	round = record.Round{Number: number, Account: reply.Account}
	// A conflict is no way around a fence that is already broken.
	var breaches []fence.Breach
	if reply.Conflict != nil {
		if breaches, err = j.workspace.Breaches(ctx); err != nil {
			return round, "", err
		}
	}
	if reply.Conflict == nil || len(breaches) > 0 {
		if round.Verdict, tree, err = j.judge(ctx); err != nil {
			return round, "", err
		}
		round.Outcome = round.Verdict.Outcome
	} else if tree, err = j.workspace.Offered(ctx); err != nil {
		return round, "", err
	}
	if reply.Conflict != nil && round.Outcome != fence.BrokenFence {
		round.Outcome, round.Conflict, round.Verdict = record.Conflict, reply.Conflict, nil
	}
	round.At, round.Spend = time.Now().UTC(), j.spend()
	round.Commit, err = j.Repo.Commit(ctx, tree, j.commitMessage(round), j.parent)
	return round, tree, err
}

func (j *run) judge(ctx context.Context) (*fence.Verdict, string, error) {
	verdict, tree, err := j.workspace.Judge(ctx)
	if err != nil || verdict.Outcome != fence.Done {
		return &verdict, tree, err
	}
	now, err := j.Restate(ctx)
	if err == nil && now != j.Statement {
		verdict.Outcome = fence.BrokenFence
		verdict.Fence = fence.FenceFinding{State: fence.Unmet, Breaches: []fence.Breach{{Path: "statement", What: "the statement was edited during the job"}}}
	}
	return &verdict, tree, err
}

// plainSubject matches a title that cannot mention, close or skip anything once it is in a commit.
var plainSubject = regexp.MustCompile("^[\\pL\\pN ,.'\"`()_:;!?+=<>*/-]{1,100}$")

func (j *run) commitMessage(round record.Round) string {
	subject := j.Statement.Title
	lower := strings.ToLower(subject)
	if !plainSubject.MatchString(subject) || strings.Contains(lower, "gh-") || strings.Contains(lower, "github.com") || strings.Contains(lower, "//") || strings.Contains(lower, "skip-checks") {
		subject = "Write the scripts for the statement"
	}
	// Without the nonce, someone could build this very commit first and get it an ordinary check.
	return fmt.Sprintf("%s\n\nFencepost job %s, round %d: %s.\n\nFencepost-Nonce: %s", subject, j.ID, round.Number, round.Outcome, rand.Text())
}
