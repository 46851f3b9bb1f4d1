package builtin_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/runner/harness/harnesstest"
	"github.com/fencepost/fencepost/templates/prompts"
)

const smallWindow = 16_000

func smallContext(holder *config.Holder) { holder.ContextTokens = smallWindow }

// glutton reads a long file until it has been compacted twice.
func glutton() model.Script {
	n, openings := 0, 0
	script := respond(func(r model.Request) model.Step {
		if n++; r.Replies() == 0 {
			openings++
		}
		switch {
		case strings.Contains(r.Last().Text, prompts.Compact):
			return model.Step{Text: "The bug is in the parser."}
		case openings == 3:
			return model.Do(commit)
		}
		return model.Step{Thinking: "More.", Calls: []model.Call{model.Tool("read", model.Args{"path": "long", "start_line": n})}}
	})
	script.ContextTokens = smallWindow
	return script
}

func TestCompaction(t *testing.T) {
	ws := harnesstest.New(t, nil, "seq 100000 110000 > long")
	ws.Shell("touch new.go")
	turn := harness.Turn{Round: 2, Brief: firstTurn.Brief, Feedback: "TestAnswer failed."}

	// A compaction in time follows the one after an overflow, so each protocol has both.
	for name, c := range map[string]struct {
		protocol model.Protocol
		context  int64
		rejected bool
	}{
		"in time": {model.Messages, smallWindow, false}, "overflow, messages": {model.Messages, 200_000, true},
		"overflow, chat": {model.Chat, 200_000, true}, "overflow, responses": {model.Responses, 200_000, true},
	} {
		t.Run(name, func(t *testing.T) {
			j := start(t, c.protocol, glutton(), func(h *config.Holder) { h.ContextTokens = c.context })
			if reply := j.turn(t, ws, turn); reply.Account.Summary != "Done." {
				t.Fatalf("got %+v", reply)
			}
			opening := j.lastRequest().Messages[0].Text
			if !strings.HasPrefix(opening, turn.Brief) {
				t.Errorf("the brief was lost: %s", opening)
			}
			wantIn(t, opening, turn.Feedback, "The bug is in the parser.", "- read long", "?? new.go")

			var rejections []string
			for _, r := range j.server.Requests() {
				if r.Rejected != "" {
					rejections = append(rejections, r.Rejected)
				}
			}
			if want := map[bool]string{true: "[too long]", false: "[]"}[c.rejected]; fmt.Sprint(rejections) != want {
				t.Errorf("rejections: %v, want %s", rejections, want)
			}
		})
	}
}

func TestABriefThatCannotFit(t *testing.T) {
	j := start(t, model.Messages, glutton())
	_, err := j.Turn(t.Context(), harnesstest.New(t, nil, ""), harness.Turn{Round: 1, Brief: strings.Repeat("word ", smallWindow)})
	if f, ok := errors.AsType[*fault.Fault](err); !ok || !strings.Contains(f.Next, "context_tokens") || len(j.server.Requests()) != 1 {
		t.Errorf("got %v after %d requests", err, len(j.server.Requests()))
	}
}

func TestARejectedConversationStartsAgainOnce(t *testing.T) {
	j := start(t, model.Messages, steps(model.Step{Text: "Hm."}, model.Step{Status: 400, Reason: "`thinking` blocks cannot be modified"}))
	_, err := j.Turn(t.Context(), harnesstest.New(t, nil, ""), firstTurn)
	harnesstest.WantFault(t, err, "rejected the request")
	if requests := j.server.Requests(); len(requests) != 4 || requests[2].Replies() != 0 {
		t.Errorf("want a reply and a rejection in each of two conversations, got %d requests", len(requests))
	}
}
