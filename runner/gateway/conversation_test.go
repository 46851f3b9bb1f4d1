package gateway_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/runner/gateway"
)

// The stand-in rejects thinking that is missing, changed, or behind a changed prefix.
func TestConversationCarriesCallsAndThinking(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		server := serve(t, steps(
			model.Step{Thinking: "First <look> & “see”.", Text: "Looking.", Calls: []model.Call{readCall, {Name: "finish"}}},
			model.Step{Thinking: "Again.", Text: "\n\n", Calls: []model.Call{{Name: "read", Arguments: `{"path": "cut`}}},
			model.Step{Text: "Done."},
		))
		c := converse(open(t, server.Holder(protocol), gateway.NewMeter(5)))

		first := next(t, c)
		if first.Text != "Looking." || len(first.Calls) != 2 || first.Calls[0].Name != "read" || first.Calls[0].Arguments != readCall.Arguments {
			t.Fatalf("first reply: %+v", first)
		}
		c.Say("Said before the results.")
		c.Say(" \n")
		c.Answer(first.Calls[0], "package a", false)
		c.Answer(first.Calls[1], "", true)
		c.Answer(next(t, c).Calls[0], "malformed", true)
		if last := next(t, c); last.Text != "Done." {
			t.Errorf("last reply: %+v", last)
		}

		requests := server.Requests()
		last := requests[len(requests)-1]
		if len(requests) != 3 || last.Protocol != protocol || last.System != "You write code." || !slices.Equal(last.Tools, []string{"read", "finish"}) {
			t.Errorf("%d requests, the last: %+v", len(requests), last)
		}
		if got, want := last.Messages[2].String(), "package a\n(no output)\nSaid before the results."; got != want {
			t.Errorf("the model was told %q, want %q", got, want)
		}
	})
}

func TestEachPromptIsReadFromTheCacheByTheNext(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		server := serve(t, steps(model.Do(slices.Repeat([]model.Call{readCall}, 15)...)))
		meter := gateway.NewMeter(5)
		m := open(t, server.Holder(protocol), meter)
		brief := strings.Repeat("A long statement. ", 500)
		c := m.Converse("You write code.", tools)
		c.Say(brief)
		for range 6 {
			for _, call := range next(t, c).Calls {
				c.Answer(call, "contents", false)
			}
		}
		var previous, cached int64
		for i, r := range server.Requests() {
			if r.Usage.CacheRead != previous {
				t.Errorf("request %d read %d tokens from the cache, want %d", i, r.Usage.CacheRead, previous)
			}
			cached += r.Usage.CacheRead
			previous = r.Usage.Input + r.Usage.CacheRead + r.Usage.CacheWrite
		}
		if spend := meter.Spend(); !near(spend.Cost, billed(server)) || spend.CachedTokens != cached {
			t.Errorf("spend %+v, want $%v and %d cached", spend, billed(server), cached)
		}
	})
}

func TestRepliesThatCannotBeUsedArePaidForAndDropped(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		server := serve(t, steps(model.Step{Text: "Fine.", After: []model.Step{
			{Thinking: "Hm.", Calls: []model.Call{readCall}, Stop: model.OutOfTokens},
			{Text: "No.", Stop: model.Refused},
			{Thinking: "Nothing but thought."},
		}}))
		meter := gateway.NewMeter(5)
		c := converse(open(t, server.Holder(protocol), meter))

		if _, err := c.Next(t.Context()); !errors.Is(err, gateway.ErrReplyTooLong) {
			t.Errorf("a call cut off: %v", err)
		}
		_, err := c.Next(t.Context())
		wantFault(t, err, "declined")
		if empty := next(t, c); empty.Text != "" || !c.Fresh() {
			t.Errorf("an empty reply was kept: %+v", empty)
		}
		if reply := next(t, c); reply.Text != "Fine." {
			t.Errorf("got %+v", reply)
		}
		if got := meter.Spend().Cost; !near(got, billed(server)) {
			t.Errorf("charged $%v, billed $%v", got, billed(server))
		}
	})
}

func TestOverflowTeachesTheRealContext(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		script := steps(model.Step{Text: "Fine."})
		script.ContextTokens = 10_000
		meter := gateway.NewMeter(5)
		m := open(t, serve(t, script).Holder(protocol), meter)
		c := converse(m)
		c.Say(strings.Repeat("word ", 9000))
		if _, err := c.Next(t.Context()); !errors.Is(err, gateway.ErrContextFull) {
			t.Fatalf("got %v", err)
		}
		if m.ContextTokens() > 20_000 || meter.Spend().Cost != 0 {
			t.Errorf("context %d, spend %+v", m.ContextTokens(), meter.Spend())
		}
	})
}

func TestChatUsesTheLimitThatTheServerAsksFor(t *testing.T) {
	script := steps(model.Step{Text: "Fine."})
	script.NewLimitOnly = true
	server := serve(t, script)
	c := converse(open(t, server.Holder(model.Chat), gateway.NewMeter(5)))
	next(t, c)
	c.Say("More.")
	next(t, c)
	if requests := server.Requests(); len(requests) != 3 || requests[2].MaxTokens == 0 {
		t.Errorf("want one rejection and two limited requests, got %+v", requests)
	}
}

// rawChat serves these chunks to every request, and passes on each request's body.
func rawChat(t *testing.T, chunks ...string) (config.Holder, <-chan string) {
	bodies := make(chan string, 20)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		for _, chunk := range chunks {
			_, _ = fmt.Fprintf(w, ": keep-alive\r\n\r\ndata: %s\r\n\r\n", chunk)
		}
	}))
	t.Cleanup(server.Close)
	return config.Holder{Provider: "openai", Model: "local", BaseURL: server.URL, Price: &config.Price{Input: 1, Output: 1}}, bodies
}

func TestChatTakesTheHabitsOfCompatibleServers(t *testing.T) {
	holder, bodies := rawChat(t,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"read","arguments":"{\"path\":"},"extra_content":{"signature":"s1"}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"read","arguments":"\"x\"}"}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"b","function":{"name":"finish"}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":7,"function":{"name":"finish","arguments":"{}"}}]},"finish_reason":"stop"}],`+
			`"usage":{"prompt_tokens":100,"completion_tokens":10,"total_tokens":150}}`)
	meter := gateway.NewMeter(5)
	c := converse(open(t, holder, meter))

	calls := next(t, c).Calls
	if len(calls) != 3 || calls[0] != (gateway.Call{ID: "a", Name: "read", Arguments: `{"path":"x"}`}) || calls[1].ID != "b" || calls[2].ID == "" {
		t.Fatalf("calls: %+v", calls)
	}
	if got := meter.Spend().OutputTokens; got != 50 {
		t.Errorf("%d output tokens, want the 50 that the total implies", got)
	}
	for _, call := range calls {
		c.Answer(call, "ok", false)
	}
	next(t, c)
	<-bodies
	if body := <-bodies; !strings.Contains(body, `"extra_content":{"signature":"s1"}`) {
		t.Errorf("the call's signature was not passed back: %s", body)
	}
}

func TestAnUnreadableReplyIsStillPaidFor(t *testing.T) {
	holder, _ := rawChat(t, `{"choices":[],"usage":{"prompt_tokens":1000,"completion_tokens":500}}`, `{not JSON`)
	meter := gateway.NewMeter(5)
	_, err := converse(open(t, holder, meter)).Next(t.Context())
	wantFault(t, err, "kept failing")
	if spend := meter.Spend(); spend.InputTokens != 9*1000 || spend.OutputTokens < 9*500 {
		t.Errorf("nine attempts cost %+v", spend)
	}
}
