package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/templates/prompts"
)

const (
	judgeTries = 2
	maxReason  = 2000
)

var answerTool = gateway.Tool{
	Name:        "answer",
	Description: "Give your answer. Call it exactly once.",
	Parameters: []gateway.Parameter{
		{Name: "reason", Type: "string", Description: "One to three sentences that point to the lines that decide it.", Required: true},
		{Name: "holds", Type: "boolean", Description: "Whether the clause holds of the diff.", Required: true},
	},
}

// judge answers a writ's judgment clauses, each in a conversation of its own.
// It sees the clause, the statement and the diff, and never the writer's account.
type judge struct {
	model     *gateway.Model
	statement string
	// broke is set once the cost bound has left a clause unanswered.
	broke bool
}

// NewJudge returns the judge for a writ's judgment clauses, which spends from
// its cost bound; or nil when the writ has none.
func NewJudge(operator *config.Operator, w writ.Writ, statement string) (fence.Judge, error) {
	j, err := newJudge(operator, w, statement, gateway.NewMeter(w.Bounds.Within(operator.Limits.Bounds).Cost))
	if j == nil {
		return nil, err
	}
	return j.opinion, nil
}

func newJudge(operator *config.Operator, w writ.Writ, statement string, meter *gateway.Meter) (*judge, error) {
	if !fence.NeedsJudge(w) {
		return nil, nil
	}
	holder := operator.Holders[cmp.Or(operator.Judge, w.Holder)]
	if holder.Harness != "builtin" {
		holder = operator.Holders["default"]
	}
	if holder.Harness != "builtin" {
		return nil, fault.New("The writ `%s` has a judgment clause, and no model is configured to judge it.", w.Name).
			Then("In the operator's configuration, set `judge` to a holder with the `builtin` harness.")
	}
	model, err := gateway.Open(holder, meter, nil)
	if err != nil {
		return nil, err
	}
	if w.Mandate != "" && w.Mandate != statement {
		statement += "\n\n" + w.Mandate
	}
	return &judge{model: model, statement: statement}, nil
}

func (j *judge) opinion(ctx context.Context, clause, diff string) (fence.Opinion, error) {
	conversation := j.model.Converse(prompts.Judge, []gateway.Tool{answerTool})
	conversation.Say(prompts.Question(clause, j.statement, diff))
	for range judgeTries {
		reply, err := conversation.Next(ctx)
		switch {
		case errors.Is(err, gateway.ErrBudgetSpent):
			j.broke = true
			return fence.Opinion{Reason: "Too little of the cost bound was left to ask the judge."}, nil
		case errors.Is(err, gateway.ErrContextFull):
			return fence.Opinion{Reason: "The diff is too large for the judge's context."}, nil
		case err != nil && !errors.Is(err, gateway.ErrReplyDropped):
			return fence.Opinion{}, err
		}
		var answer struct {
			Holds  *bool  `json:"holds"`
			Reason string `json:"reason"`
		}
		if calls := reply.Calls; len(calls) == 1 && calls[0].Name == answerTool.Name &&
			json.Unmarshal([]byte(calls[0].Arguments), &answer) == nil && answer.Holds != nil {
			return fence.Opinion{Given: true, Holds: *answer.Holds, Reason: harness.Clip(answer.Reason, maxReason)}, nil
		}
		for _, call := range reply.Calls {
			conversation.Answer(call, "That is no answer.", true)
		}
		conversation.Say(prompts.AnswerNow)
	}
	return fence.Opinion{Reason: "The judge gave no answer that could be read."}, nil
}

// statementText does not repeat a title that the body starts with, as a file's does.
func statementText(statement record.Statement, amendments ...record.Amendment) string {
	text := statement.Title + "\n\n" + statement.Body
	if first, _, _ := strings.Cut(statement.Body, "\n"); strings.Contains(first, statement.Title) {
		text = statement.Body
	}
	for _, amendment := range amendments {
		if amendment.Kind != record.CIAmendment { // a log is no one's words
			text += "\n\nAmended: " + amendment.Text
		}
	}
	return text
}
