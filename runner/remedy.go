package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/templates"
)

// errHalted ends a turn at an edit that breached the writ.
var errHalted = errors.New("a breach of the writ halted the job")

// conduct is how the writer has kept to the writ so far.
type conduct struct {
	// The trees to go back to; empty for the one that the job began with. Each
	// checkpoint holds a tree to more clauses than the one before, so each has its own.
	goodEdit              string // no commit holds it, so it is not remembered
	GoodRound, GoodInFull string

	BoundStrikes, InvariantStrikes int
	Strikes                        []record.Strike // of the round under way
	Halt                           *fence.Verdict  // on the edit that halted the job
}

func againstBounds(strike record.Strike) bool { return strike.Clauses[0].Section == fence.Bound }

// strike records a breach, and returns it with what the writer is told of it.
func (j *run) strike(clauses []fence.Clause) (record.Strike, string) {
	strike := record.Strike{Clauses: clauses}
	remedy, count := j.Writ.OnInvariantBreach, &j.InvariantStrikes
	if againstBounds(strike) {
		remedy, count = j.Writ.OnBoundBreach, &j.BoundStrikes
	}
	*count++
	strike.Number, strike.Of, strike.InformIssuer = *count, remedy.Strikes, remedy.InformIssuer
	strike.Reverted = remedy.Revert && strike.Number != remedy.Strikes
	j.Strikes = append(j.Strikes, strike)
	return strike, templates.Reverted(strike, remedy.InformHolder)
}

// checkpoint holds one edit to the invariants that are due then, and returns what the writer must be told.
func (j *run) checkpoint(ctx context.Context) (string, error) {
	defer j.clock.pause()()
	verdict, err := j.workspace.Checkpoint(ctx)
	switch {
	case err != nil || verdict == nil:
		return "", err
	case j.judgeIsBroke():
		return "", gateway.ErrBudgetSpent
	case verdict.Outcome == "":
		j.goodEdit = verdict.Tree
		return "", nil
	case len(verdict.Struck()) == 0:
		return "", nil // unanswered: no strike, and no good tree; the round's end asks again
	}
	strike, told := j.strike(verdict.Struck())
	if !strike.Reverted {
		j.Halt = verdict
		return "", errHalted
	}
	j.observer.Progress("The edit breached the writ, and was reverted")
	return told, j.revert(ctx, j.goodEdit)
}

// remedy answers a round's verdict, and returns the writer's feedback.
func (j *run) remedy(ctx context.Context, verdict *fence.Verdict) (string, error) {
	struck := verdict.Struck()
	if len(struck) == 0 {
		if j.keptTo(verdict) {
			j.goodEdit, j.GoodRound = verdict.Tree, verdict.Tree
			if !slices.ContainsFunc(verdict.Clauses, func(c fence.Clause) bool { return c.Section == fence.Invariant && c.State != fence.Met }) {
				j.GoodInFull = verdict.Tree
			}
		}
		return templates.Feedback(*verdict), nil
	}
	strike, told := j.strike(struck)
	if !strike.Reverted {
		return "", nil
	}
	if verdict.Suite.State == fence.Met {
		j.GoodRound = j.GoodInFull // the breach is of a clause that is checked only now
	}
	j.goodEdit = j.GoodRound
	return told, j.revert(ctx, j.GoodRound)
}

// revert puts the writer's checkout back to a good tree.
func (j *run) revert(ctx context.Context, tree string) error {
	j.Checkout = tree
	return j.workspace.Revert(ctx, j.orFirst(tree))
}

// keptTo reports whether a tree was seen to hold to every grant, bound and
// invariant. The suite runs only after those, and only unanswered ones can be left.
func (j *run) keptTo(verdict *fence.Verdict) bool {
	return verdict.Suite.State != fence.Unchecked &&
		!slices.ContainsFunc(verdict.Clauses, func(c fence.Clause) bool { return c.Unanswered && c.Section == fence.Invariant })
}

func (j *run) judgeIsBroke() bool { return j.judge != nil && j.judge.broke }
