package builtin

import (
	"context"
	"errors"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/templates/prompts"
)

const maxLatestCalls = 25

// next gets the model's reply, compacting the conversation when it is nearly
// full or the provider says that it is.
func (w *work) next(ctx context.Context) (gateway.Reply, error) {
	if w.conversation.Crowded() {
		if err := w.takeNotes(ctx); err != nil {
			return gateway.Reply{}, err
		}
		if err := w.compact(ctx); err != nil {
			return gateway.Reply{}, err
		}
	}
	reply, err := w.conversation.Next(ctx)
	if errors.Is(err, gateway.ErrContextFull) && !w.conversation.Fresh() {
		if err := w.compact(ctx); err != nil {
			return gateway.Reply{}, err
		}
		reply, err = w.conversation.Next(ctx)
	}
	if errors.Is(err, gateway.ErrContextFull) {
		return reply, fault.New("The statement and the repository's guidance leave the model no room to work in its context.").
			Then("Shorten them, or use a holder with a larger context and set its `context_tokens` to match.")
	}
	return reply, err
}

// takeNotes keeps the earlier notes if the model cannot write new ones.
func (w *work) takeNotes(ctx context.Context) error {
	w.conversation.Say(prompts.Compact)
	reply, err := w.conversation.Next(ctx)
	if errors.Is(err, gateway.ErrContextFull) || errors.Is(err, gateway.ErrReplyDropped) {
		return nil
	}
	if strings.TrimSpace(reply.Text) != "" {
		w.Notes = reply.Text
	}
	return err
}

// compact starts a new conversation from the brief and a handover.
func (w *work) compact(ctx context.Context) error {
	w.progress("compacting the conversation")
	w.transcript.Add(record.HostEntry, "[The conversation was started again from notes.]")
	limit := w.box.OutputLimit()
	changes, err := w.box.Changes(ctx)
	if err != nil {
		return err
	}
	handover, err := prompts.Resume(prompts.Handover{
		Notes:    harness.Clip(w.Notes, limit),
		Calls:    w.LatestCalls,
		Changes:  changes,
		Feedback: harness.Clip(w.turn.Feedback, limit),
	})
	if err != nil {
		return err
	}
	w.begin()
	w.conversation.Say(handover)
	return nil
}

func (a *agent) remember(line string) {
	a.LatestCalls = append(a.LatestCalls, line)
	a.LatestCalls = a.LatestCalls[max(0, len(a.LatestCalls)-maxLatestCalls):]
}
