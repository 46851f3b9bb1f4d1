// Package builtin is Fencepost's own coding agent. The conversation runs on the
// host, which holds the key; every tool runs in the sandbox.
package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/runner/harness/toolbox"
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
	role         harness.Role
	model        *gateway.Model
	progress     func(string)
	conversation *gateway.Conversation
	memory
}

// Kind is the built-in harness.
var Kind = harness.Kind{New: newAgent}

func newAgent(s harness.Setup) (harness.Harness, error) {
	model, err := gateway.Open(s.Holder, s.Meter, s.Progress)
	if err != nil {
		return nil, err
	}
	return &agent{role: s.Role, model: model, progress: s.Progress}, nil
}

// work is one turn in progress.
type work struct {
	*agent
	box        *toolbox.Box
	turn       harness.Turn
	seen       history
	transcript harness.Transcript
	// wasRejected is set once a conversation has been started again because the provider rejected it.
	wasRejected bool
}

func (a *agent) Turn(ctx context.Context, ws harness.Workspace, turn harness.Turn) (harness.Reply, error) {
	box, err := toolbox.Open(ctx, ws, a.role, a.model.ContextTokens())
	if err != nil {
		return harness.Reply{}, err
	}
	w := &work{agent: a, box: box, turn: turn, seen: history{}}
	reply, err := w.converse(ctx)
	reply.Transcript = w.transcript.Entries()
	return reply, err
}

// open starts the conversation, or goes on with it.
func (w *work) open(ctx context.Context) error {
	if w.Conversation != nil {
		w.conversation = w.model.Resume(prompts.System(string(w.role)), toolbox.Definitions(w.role), w.turn.Images, w.Conversation)
		w.Conversation = nil
	}
	switch {
	case !w.Begun:
		w.Begun = true
		w.begin()
		w.transcript.Add(record.HostEntry, w.turn.Brief)
	case w.conversation == nil:
		w.transcript.Add(record.HostEntry, w.turn.Feedback)
		return w.compact(ctx)
	}
	w.say(w.turn.Feedback)
	return nil
}

func (w *work) say(text string) {
	w.conversation.Say(text)
	w.transcript.Add(record.HostEntry, text)
}

func (w *work) converse(ctx context.Context) (harness.Reply, error) {
	if err := w.open(ctx); err != nil {
		return harness.Reply{}, err
	}
	var lastWords string
	idle := 0
	for left := maxReplies; left > 0; left-- {
		if left == wrapUpReplies {
			w.say(prompts.WrapUp)
		}
		words, useful, err := w.step(ctx)
		switch {
		case err != nil:
			return harness.Reply{}, err
		case w.box.Ending() != nil:
			return *w.box.Ending(), nil
		case useful:
			idle = 0
		default:
			idle++
		}
		if strings.TrimSpace(words) != "" {
			lastWords = words
		}
		if idle == maxIdleReplies {
			return w.cutOff(fmt.Sprintf("%d replies in a row did nothing new", idle), lastWords)
		}
	}
	return w.cutOff(fmt.Sprintf("%d replies is the most for one round", maxReplies), lastWords)
}

func (w *work) begin() {
	w.conversation = w.model.Converse(prompts.System(string(w.role)), toolbox.Definitions(w.role))
	w.conversation.Say(w.turn.Brief)
	w.conversation.Show(w.turn.Images)
}

// step gets one reply and acts on it. A useful reply made a call that could tell the writer something new.
func (w *work) step(ctx context.Context) (words string, useful bool, err error) {
	reply, err := w.next(ctx)
	w.transcript.Add(record.ModelEntry, reply.Text)
	switch {
	case errors.Is(err, gateway.ErrReplyTooLong):
		w.progress("the reply was too long, and was dropped")
		w.say(prompts.TooLong)
		return "", false, nil
	case errors.Is(err, gateway.ErrReplyDropped):
		w.progress("the reply could not be parsed, and was dropped")
		w.say(prompts.Garbled)
		return "", false, nil
	case err != nil:
		return "", false, err
	case len(reply.Calls) == 0:
		w.say(prompts.NoCall)
	}
	for i, call := range reply.Calls {
		switch {
		case w.box.Ending() != nil || err != nil:
			w.conversation.Answer(call, toolbox.TurnOver.Text, true)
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

// perform runs one call and answers it. A fresh call was well formed and no repeat.
func (w *work) perform(ctx context.Context, call gateway.Call) (fresh bool, err error) {
	line := toolbox.Label(call)
	w.progress(line)
	w.transcript.Add(record.CallEntry, call.Name+" "+call.Arguments)

	result, err := w.box.Perform(ctx, call)
	repeated := result.Ran && w.seen.repeats(call)
	if repeated && w.box.Ending() == nil {
		result.Text += "\n\n" + prompts.Repeated
	}
	if result.Failed {
		line += " (failed)"
	}
	w.remember(line)
	w.transcript.Add(record.ResultEntry, result.Text)
	w.conversation.Answer(call, result.Text, result.Failed)
	return result.Ran && !repeated, err
}

// cutOff hands in whatever is in the checkout, for the host to judge like any other round.
func (w *work) cutOff(reason, lastWords string) (harness.Reply, error) {
	w.progress("ending the turn: " + reason)
	if w.role == harness.Reviewer {
		return harness.Reply{}, harness.NoReview("its turn was ended because " + reason)
	}
	summary := "The " + string(w.role) + " did not call commit_ready. Its turn was ended because " + reason + "."
	if lastWords != "" {
		summary += " Its last words:\n\n" + lastWords
	}
	reply := harness.CommitReady(summary, nil)
	reply.Unfinished = reply.Account.Summary
	return reply, nil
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
