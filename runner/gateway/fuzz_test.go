package gateway

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/fencepost/fencepost/internal/config"
)

var fuzzedPaths = []string{"/v1/messages", "/v1/responses", "/v1/chat/completions"}

func events(data ...string) []byte {
	var stream bytes.Buffer
	for _, each := range data {
		if name := gjson.Get(each, "type").Str; name != "" {
			stream.WriteString("event: " + name + "\n")
		}
		stream.WriteString("data: " + each + "\n\n")
	}
	return stream.Bytes()
}

func addStreams(f *testing.F) {
	for i, stream := range [][]byte{
		events(`{"type":"message_start","message":{"usage":{"input_tokens":9,"cache_read_input_tokens":-5}}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"read","input":{}}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"path\":"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":9223372036854775807}}`),
		events(`{"type":"response.output_text.delta","delta":"Hi"}`,
			`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"a","name":"read","arguments":"{"}}`,
			`{"type":"response.completed","response":{"usage":{"input_tokens":9,"input_tokens_details":{"cached_tokens":99},"output_tokens":1e30}}}`),
		events(`{"choices":[{"delta":{"reasoning_content":"Hm","tool_calls":[{"index":-1,"extra_content":{},"function":{"arguments":"["}}]}}]}`,
			`{"choices":[{"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":9,"total_tokens":-9223372036854775808}}`, `[DONE]`),
	} {
		f.Add(uint8(i), stream)
		f.Add(uint8(i), bytes.ReplaceAll(stream, []byte("\n"), []byte("\r\n")))
		f.Add(uint8(i), events(`{"type":"error","error":{"message":"Overloaded"}}`))
	}
}

// canned answers every request with its bytes.
type canned []byte

func (c canned) response() *http.Response {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: io.NopCloser(bytes.NewReader(c))}
}

func (c canned) RoundTrip(*http.Request) (*http.Response, error) { return c.response(), nil }

func wantNoRefund(t *testing.T, seen tally) {
	if u := seen.usage; min(u.input, u.cacheRead, u.cacheWrite, u.output, u.prompt()+u.output) < 0 {
		t.Errorf("counted %+v", u)
	}
}

func fuzzedModel(t testing.TB) *Model {
	m, err := Open(config.Holder{Provider: providerOpenAI, Model: "m", BaseURL: "http://unused.invalid", Price: &config.Price{}}, NewMeter(0), nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// The program gets the provider's lines as they came, and the count does not depend on their endings.
func FuzzRelay(f *testing.F) {
	addStreams(f)
	f.Fuzz(func(t *testing.T, which uint8, stream []byte) {
		pass := func(stream []byte, streamed bool) (string, tally) {
			var seen tally
			got, call := httptest.NewRecorder(), &admitted{route: routes[fuzzedPaths[which%3]], stream: streamed}
			err := (&relay{ResponseWriter: got}).copy(canned(stream).response(), call, &seen, strings.Clone)
			if wantNoRefund(t, seen); err == nil && streamed && !seen.final {
				t.Error("a stream with no end was taken for a whole one")
			}
			return got.Body.String(), seen
		}
		stream = append(bytes.ReplaceAll(stream, []byte("\r"), nil), '\n')
		document, _ := pass(stream, false)
		plain, counted := pass(stream, true)
		fromCRLF, countedCRLF := pass(bytes.ReplaceAll(stream, []byte("\n"), []byte("\r\n")), true)
		if document != string(stream) || plain != document || fromCRLF != plain || counted != countedCRLF {
			t.Errorf("passed on %q, %q and %q; counted %+v and %+v", document, plain, fromCRLF, counted, countedCRLF)
		}
	})
}

// Any reply that the built-in harness accepts can be saved and sent back.
func FuzzReply(f *testing.F) {
	addStreams(f)
	m := fuzzedModel(f)
	protocols := []protocol{newMessages(m.address, "", ""), newResponses(m.address, "", true), m.protocol}
	f.Fuzz(func(t *testing.T, which uint8, stream []byte) {
		var seen tally
		c := m.Converse("System.", nil)
		c.Say("Hello.")
		reply, _ := protocols[which%3].stream(t.Context(), request{c, leastOutput, &http.Client{Transport: canned(stream)}}, &seen)
		wantNoRefund(t, seen)
		for _, raw := range reply.replay {
			if !json.Valid(raw) {
				t.Errorf("would send back %q", raw)
			}
		}
	})
}

// What is passed on names the holder's model, bounds the reply, and has only tools that the program runs.
func FuzzAdmit(f *testing.F) {
	for which := range uint8(3) {
		f.Add(which, []byte(`{"model":"m","stream":true,"max_tokens":-1,"tools":[{"type":"custom","name":"a"}],"messages":[{"role":"user","content":"a"}]}`))
		f.Add(which, []byte(`{"model":"x","model":"m","thinking":{"budget_tokens":9999},"tools":[{"type":"web_search"}],"tools":[]}`))
	}
	m := fuzzedModel(f)
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		route := routes[fuzzedPaths[which%3]]
		call, err := m.admit(route, body)
		if err != nil {
			return
		}
		sent, err := call.body(route.limits[0], 2000)
		if err != nil || gjson.GetBytes(sent, "model").Str != "m" || gjson.GetBytes(sent, route.limits[0]).Raw != "2000" ||
			gjson.GetBytes(sent, `tools.#(type%"web_*")`).Exists() {
			t.Errorf("would send %s, %v", sent, err)
		}
		if _, err := m.admit(route, sent); err != nil {
			t.Errorf("would send %s, which is refused: %v", sent, err)
		}
	})
}
