package runner

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/harness"
)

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
	if reply.Conflict == nil || slices.ContainsFunc(breaches, func(b fence.Breach) bool { return !b.OfWrit }) {
		if round.Verdict, tree, err = j.verdict(ctx); err != nil {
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

func (j *run) verdict(ctx context.Context) (*fence.Verdict, string, error) {
	if j.halt != nil {
		return j.halt, j.halt.Tree, nil
	}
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
