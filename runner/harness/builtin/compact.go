package builtin

import (
	"context"
	"errors"
	"strings"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/templates/prompts"
)

const maxLatestCalls = 25

// next gets the model's reply, compacting the conversation when it is nearly full or the provider says that it is.
// Once a turn, it does so too for a conversation that the provider rejects, as it may for one reply's thinking.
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
	rejected := errors.Is(err, gateway.ErrRejected)
	if !w.conversation.Fresh() && (errors.Is(err, gateway.ErrContextFull) || rejected && !w.wasRejected) {
		w.wasRejected = w.wasRejected || rejected
		if err := w.compact(ctx); err != nil {
			return gateway.Reply{}, err
		}
		reply, err = w.conversation.Next(ctx)
	}
	return reply, err
}

// takeNotes keeps the earlier notes if the model cannot write new ones.
func (w *work) takeNotes(ctx context.Context) error {
	w.conversation.Say(prompts.Compact)
	reply, err := w.conversation.Next(ctx)
	if errors.Is(err, gateway.ErrContextFull) || errors.Is(err, gateway.ErrReplyDropped) || errors.Is(err, gateway.ErrRejected) {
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
