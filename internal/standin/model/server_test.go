package model_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/model"
)

func start(t *testing.T, plays ...model.Play) *model.Server {
	t.Helper()
	server, err := model.Start(model.Script{Key: "right", ContextTokens: 1000, Plays: plays})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

// post returns the status and the body.
func post(t *testing.T, server *model.Server, protocol model.Protocol, key string, messages ...string) string {
	t.Helper()
	field := map[model.Protocol]string{model.Messages: "messages", model.Chat: "messages", model.Responses: "input"}[protocol]
	body := fmt.Sprintf(`{"model":"m","max_tokens":100,"stream":true,%q:[%s]}`, field, strings.Join(messages, ","))
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+string(protocol), strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header = http.Header{"X-Api-Key": {key}, "Authorization": {"Bearer " + key}, "Anthropic-Version": {"2023-06-01"}}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = res.Body.Close() }()
	answer, err := io.ReadAll(res.Body)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(res.StatusCode, " ", string(answer))
}

func user(text string) string { return fmt.Sprintf(`{"role":"user","content":%q}`, text) }

func TestRejectsWhatProvidersReject(t *testing.T) {
	server := start(t, model.Play{Steps: []model.Step{{Thinking: "Hm.", Calls: []model.Call{model.Tool("read", nil)}}}})
	hello := user("Hello.")
	if got := post(t, server, model.Messages, "right", hello); !strings.Contains(got, "call_000001") {
		t.Fatalf("a good request got %s", got)
	}
	const (
		marked = `{"type":"text","text":"a","cache_control":{"type":"ephemeral"}}`
		use    = `{"role":"assistant","content":[{"type":"tool_use","id":"call_000001","name":"read","input":{}}]}`
		result = `{"type":"tool_result","tool_use_id":"call_000001","content":"ok"}`
	)
	blocks := func(role string, all ...string) string {
		return fmt.Sprintf(`{"role":%q,"content":[%s]}`, role, strings.Join(all, ","))
	}
	long := user(strings.Repeat("word ", 1000))
	for _, c := range []struct {
		protocol model.Protocol
		want     string
		messages []string
	}{
		{model.Messages, "non-whitespace", []string{user(" ")}},
		{model.Messages, "non-empty content", []string{blocks("user")}},
		{model.Messages, "maximum of 4", []string{blocks("user", marked, marked, marked, marked, marked)}},
		{model.Messages, "end with a user", []string{hello, use}},
		{model.Messages, "holds results", []string{hello, strings.Replace(use, "call_000001", "other", 1), hello}},
		{model.Messages, "holds results", []string{blocks("user", result)}},
		{model.Messages, "before any text", []string{hello, use, blocks("user", marked, result)}},
		{model.Messages, "must be passed back", []string{hello, use, blocks("user", result)}},
		{model.Messages, "invalid `signature`", []string{hello, blocks("assistant", `{"type":"thinking","thinking":"Hm.","signature":"x"}`), hello}},
		{model.Messages, "prompt is too long", []string{long}},
		{model.Chat, "holds results", []string{hello, `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"read","arguments":"{}"}}]}`, hello}},
		{model.Chat, "content or tool_calls", []string{hello, `{"role":"assistant"}`, hello}},
		{model.Chat, "context_length_exceeded", []string{long}},
		{model.Responses, "holds results", []string{hello, `{"type":"function_call","call_id":"a","name":"read","arguments":"{}"}`, hello}},
		{model.Responses, "could not be verified", []string{hello, `{"type":"reasoning","encrypted_content":"x"}`, hello}},
	} {
		if got := post(t, server, c.protocol, "right", c.messages...); !strings.HasPrefix(got, "400") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %.300s, want a 400 with %q", c.protocol, got, c.want)
		}
		if got := post(t, server, c.protocol, "wrong", hello); !strings.HasPrefix(got, "401") {
			t.Errorf("%s with a wrong key: %.300s", c.protocol, got)
		}
	}
}

func TestAConversationFindsItsOwnPlace(t *testing.T) {
	server := start(t,
		model.Play{When: "apples", Steps: []model.Step{{Text: "apple-one", After: []model.Step{{Status: 529}}}, {Text: "apple-two"}}},
		model.Play{When: "pears", Steps: []model.Step{{Text: "pear-one"}}})
	const reply = `{"role":"assistant","content":"Yes."}`
	apples, pears := user("Count apples."), user("Count pears.")
	for i, c := range []struct {
		want     string
		messages []string
	}{
		{"529", []string{apples}},
		{"apple-one", []string{apples}},
		{"pear-one", []string{pears, reply, apples}},
		{"apple-two", []string{apples, reply, pears}},
		{"apple-one", []string{apples}},
		{"no play", []string{user("Count plums.")}},
	} {
		if got := post(t, server, model.Chat, "right", c.messages...); !strings.Contains(got, c.want) {
			t.Errorf("request %d: got %s, want %s", i, got, c.want)
		}
	}
}
