package app

import (
	"context"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
)

var errEdited = fault.New("The issue was edited after it was labelled, and a label approves only the text that it was set on.").
	Then("Once it says what you want, write `/fencepost retry` on the issue.")

// edited ends a writer's job whose statement has changed. Before there is a suite, a maintainer's edit leads to a new draft.
func (e *event) edited(ctx context.Context) error {
	return e.withLatest(ctx, e.Issue.Number, func(j *job) error {
		if j == nil || j.record.Ending != nil && !j.superseded() && !j.takesAnswers() {
			return nil
		}
		// It goes by the issue as it stands, since events can come late.
		issue, err := e.repo.Issue(ctx, j.Issue)
		if err != nil || j.unwanted(issue) != nil || statementNow(issue) == j.Statement {
			return err
		}
		if !j.drafts() && (j.record.Start != nil || j.givenSuite()) {
			return e.stopAs(ctx, j.ID, fence.BrokenFence, errEdited)
		}
		// A later edit has its own event, and its own sender.
		if may, err := e.senderMaySteer(ctx); !may || statementNow(issue) != e.statement() {
			return err
		}
		next, err := e.refreeze(ctx, j)
		if err != nil {
			return err
		}
		return e.supersede(ctx, j, next, "The issue was edited.")
	})
}
