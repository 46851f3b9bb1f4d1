// Package builtin is Fencepost's own coding agent. The conversation runs on the
// host, which holds the key; every tool runs in the sandbox.
package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/templates/prompts"
)

// These end a turn that the cost bound would not, as on a model that costs nothing.
const (
	maxReplies       = 250
	wrapUpReplies    = 10 // the warning comes this long before the end
	maxIdleReplies   = 4  // in a row
	maxCallsPerReply = 32
)

// agent is what lasts from one turn to the next.
type agent struct {
	model        *gateway.Model
	progress     func(string)
	conversation *gateway.Conversation
	notes        string   // from the last compaction
	latestCalls  []string // for the next
}

// New returns a harness for one job. It makes no network call, and its errors
// are faults. progress, if set, gets a short line for each tool call.
func New(holder config.Holder, meter *gateway.Meter, progress func(string)) (harness.Harness, error) {
	if progress == nil {
		progress = func(string) {}
	}
	model, err := gateway.Open(holder, meter, progress)
	if err != nil {
		return nil, err
	}
	return &agent{model: model, progress: progress}, nil
}

// work is one turn in progress.
type work struct {
	*agent
	ws     harness.Workspace
	turn   harness.Turn
	seen   history
	ending *harness.Reply // set by commit_ready or report_conflict
}

func (a *agent) Turn(ctx context.Context, ws harness.Workspace, turn harness.Turn) (harness.Reply, error) {
	w := &work{agent: a, ws: ws, turn: turn, seen: history{}}
	if a.conversation == nil {
		w.begin()
	}
	a.conversation.Say(turn.Feedback)

	var lastWords string
	idle := 0
	for left := maxReplies; left > 0; left-- {
		if left == wrapUpReplies {
			a.conversation.Say(prompts.WrapUp)
		}
		words, useful, err := w.step(ctx)
		switch {
		case err != nil:
			return harness.Reply{}, err
		case w.ending != nil:
			return *w.ending, nil
		case useful:
			idle = 0
		default:
			idle++
		}
		if strings.TrimSpace(words) != "" {
			lastWords = words
		}
		if idle == maxIdleReplies {
			return w.cutOff(fmt.Sprintf("%d replies in a row did nothing new", idle), lastWords), nil
		}
	}
	return w.cutOff(fmt.Sprintf("%d replies is the most for one round", maxReplies), lastWords), nil
}

func (w *work) begin() {
	w.conversation = w.model.Converse(prompts.System, definitions())
	w.conversation.Say(w.turn.Brief)
}

// step gets one reply and acts on it. A useful reply made a call that could tell the writer something new.
func (w *work) step(ctx context.Context) (words string, useful bool, err error) {
	reply, err := w.next(ctx)
	switch {
	case errors.Is(err, gateway.ErrReplyTooLong):
		w.progress("the reply was too long, and was dropped")
		w.conversation.Say(prompts.TooLong)
		return "", false, nil
	case err != nil:
		return "", false, err
	case len(reply.Calls) == 0:
		w.conversation.Say(prompts.NoCall)
	}
	for i, call := range reply.Calls {
		switch {
		case w.ending != nil || err != nil:
			w.conversation.Answer(call, "Not run: your turn had already ended.", true)
		case i >= maxCallsPerReply:
			w.conversation.Answer(call, fmt.Sprintf("Not run: a reply may hold at most %d calls.", maxCallsPerReply), true)
		default:
			var fresh bool
			fresh, err = w.perform(ctx, call)
			useful = useful || fresh
		}
	}
	return reply.Text, useful, err
}

// cutOff hands in whatever is in the checkout, for the host to judge like any other round.
func (w *work) cutOff(reason, lastWords string) harness.Reply {
	w.progress("ending the turn: " + reason)
	summary := "The writer did not call commit_ready. Its turn was ended because " + reason + "."
	if lastWords != "" {
		summary += " Its last words:\n\n" + lastWords
	}
	return harness.CommitReady(summary, nil)
}

// history spots a writer that goes round in circles. It maps each call to the
// number of different calls that had been made when it was last made.
type history map[[2]string]int

// repeats reports whether the call was made before with nothing new tried since.
// Running the suite again after a new edit is no repeat.
func (h history) repeats(call gateway.Call) bool {
	key := [2]string{call.Name, call.Arguments}
	before, made := h[key]
	distinct := len(h)
	if !made {
		distinct++
	}
	h[key] = distinct
	return before == distinct
}
