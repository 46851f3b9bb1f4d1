package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/runner/gateway"
)

const (
	realKey = "sk-known-only-to-the-host"
	hello   = `{"role":"user","content":"Hello."}`
)

// caller is a program that reaches a scripted model through a proxy.
type caller struct {
	t        *testing.T
	protocol model.Protocol
	server   *model.Server
	meter    *gateway.Meter
	model    *gateway.Model
	proxy    *gateway.Proxy
	front    *httptest.Server
	endTurn  func()
}

func behindAProxy(t *testing.T, protocol model.Protocol, dollars float64, script model.Script) *caller {
	if script.Key == "" {
		script.Key = realKey
	}
	server := serve(t, script)
	c := newCaller(t, protocol, dollars, server.Holder(protocol))
	c.server = server
	return c
}

func newCaller(t *testing.T, protocol model.Protocol, dollars float64, holder config.Holder) *caller {
	t.Setenv("MODEL_KEY", realKey)
	holder.APIKeyEnv = "MODEL_KEY"
	c := &caller{t: t, protocol: protocol, meter: gateway.NewMeter(dollars)}
	c.model = open(t, holder, c.meter)
	turn, endTurn := context.WithCancel(t.Context())
	c.proxy, c.endTurn = c.model.Proxy(turn), endTurn
	c.front = httptest.NewServer(c.proxy)
	t.Cleanup(c.front.Close)
	return c
}

// body is a call with those messages. A further member replaces an earlier one of its name.
func (c *caller) body(messages string, members ...string) string {
	field := "messages"
	if c.protocol == model.Responses {
		field = "input"
	}
	all := append([]string{fmt.Sprintf(`"model":%q,"stream":true,%q:[%s]`, c.model.Name(), field, messages)}, members...)
	return "{" + strings.Join(all, ",") + "}"
}

func (c *caller) send(ctx context.Context, method, path, body string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.front.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{
		"Anthropic-Version": {"2023-06-01"}, "X-Api-Key": {"its-own"}, "Authorization": {"Bearer its-own"}, "Openai-Project": {"its-own"},
	}
	return c.front.Client().Do(req)
}

// ask returns the status, then the answer, then the error that broke it off.
func (c *caller) ask(method, path, body string) string {
	res, err := c.send(c.t.Context(), method, path, body)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = res.Body.Close() }()
	answer, err := io.ReadAll(res.Body)
	return fmt.Sprintf("%d %s %v", res.StatusCode, answer, err)
}

func (c *caller) call(messages string, members ...string) string {
	return c.ask(http.MethodPost, string(c.protocol), c.body(messages, members...))
}

// spent waits for the calls under way.
func (c *caller) spent() float64 {
	c.front.Close()
	return c.meter.Spend().Cost
}

func answered(answer string) bool { return strings.HasPrefix(answer, "200 ") }

func TestTheProxyAddsTheKeyAndMetersWithTheHostsOwnCalls(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		usage := model.Usage{Input: 100, CacheRead: 2000, CacheWrite: 300, Output: 40}
		script := steps(model.Step{Thinking: "Hm.", Text: "Fine.", Calls: []model.Call{readCall}, Usage: &usage})
		c := behindAProxy(t, protocol, 5, script)
		for _, stream := range []string{"true", "false"} {
			got := c.call(hello, `"stream":`+stream, `"n":50,"service_tier":"priority","speed":"fast","n_predict":-1,"Model":"other"`,
				`"max_tokens":1e9,"max_output_tokens":1e9,"stream_options":{"include_usage":false}`)
			if !answered(got) || !strings.Contains(got, "Fine.") || strings.Contains(got, "data: ") != (stream == "true") {
				t.Errorf("stream %s: %s", stream, got)
			}
		}
		for _, r := range c.server.Requests() {
			dear := slices.ContainsFunc([]string{"n", "service_tier", "speed", "n_predict", "Model"}, func(name string) bool { return r.Members[name] != nil })
			if dear || r.MaxTokens < 1 || r.MaxTokens > 32_000 || strings.Contains(fmt.Sprint(r.Header), "its-own") {
				t.Errorf("the provider got %q, a limit of %d and %v", r.Members, r.MaxTokens, r.Header)
			}
		}
		next(t, converse(c.model))
		if cost, spend := c.spent(), c.meter.Spend(); !near(cost, 3*usage.Dollars()) || spend.CachedTokens != 6000 || spend.OutputTokens != 120 {
			t.Errorf("three calls of %+v cost %+v", usage, spend)
		}
	})
}

func TestTheProxyPassesOnOnlyCallsToTheHoldersModel(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		c := behindAProxy(t, protocol, 5, steps(model.Step{Text: "Fine."}))
		other := model.Messages
		if protocol == model.Messages {
			other = model.Chat
		}
		own := string(protocol)
		for _, request := range []string{
			"GET " + own, "DELETE " + own, "POST " + string(other), "POST " + own + "/batches", "POST " + own + "/../files",
			"POST /v1/files", "GET /v1/models", "POST /v1/embeddings",
		} {
			method, path, _ := strings.Cut(request, " ")
			if got := c.ask(method, path, c.body(hello)); !strings.HasPrefix(got, "404") {
				t.Errorf("%s: %s", request, got)
			}
		}
		for body, words := range map[string]string{
			c.body(hello, `"model":"other"`): "no other may be called",
			"null":                           "no other may be called",
			c.body(hello) + "{}":             "not one JSON object",
			c.body(`{"role":"user","content":"a","content":"b"}`):       "twice",
			c.body(strings.Repeat("[", 200) + strings.Repeat("]", 200)): "too deep",
		} {
			if got := c.ask(http.MethodPost, own, body); !strings.HasPrefix(got, "400") || !strings.Contains(got, words) {
				t.Errorf("%.200s: %s", body, got)
			}
		}
		if wantFault(t, c.proxy.LastFailure(), "refused a call"); len(c.server.Requests()) > 0 {
			t.Errorf("%d requests got through", len(c.server.Requests()))
		}
		if got := c.call(hello); !answered(got) || c.proxy.LastFailure() != nil {
			t.Errorf("after those, a good call got %s, %v", got, c.proxy.LastFailure())
		}
	})
}

func TestTheProviderMayRunNoToolAndFetchNothing(t *testing.T) {
	// Each call is refused before it is sent, and the stand-in fetches nothing.
	const url = `"https://example.invalid/a"`
	said := func(field, block string) string {
		return fmt.Sprintf(`%q:[{"role":"user","content":[%s]}]`, field, block)
	}
	tool := func(definition string) string { return `"tools":[` + definition + `]` }
	refused := map[model.Protocol][]string{
		model.Messages: {
			tool(`{"type":"web_search_20250305","name":"web_search"}`), tool(`{"type":"web_fetch_20250910","name":"web_fetch"}`),
			tool(`{"type":"code_execution_20250825","name":"code_execution"}`), tool(`{"type":"mcp_toolset"}`), tool(`{"type":"invented_tomorrow"}`),
			tool(`{"t\u0079pe":"web_search_20250305"}`), tool(`{"type":["custom"]}`), tool(`{"name":"a","input_schema":{"$ref":` + url + `}}`),
			`"mcp_servers":[{"type":"url","url":` + url + `}]`, `"container":"container_1"`, `"container":{"skills":[]}`,
			said("messages", `{"type":"image","source":{"type":"url","url":`+url+`}}`),
			said("messages", `{"type":"document","source":{"type":"url","url":`+url+`}}`),
			said("messages", `{"type":"document","source":{"type":"file","file_id":"file_1"}}`),
			said("messages", `{"type":"tool_result","content":[{"type":"image","source":{"url":`+url+`}}]}`),
			said("messages", `{"type":"container_upload","file_id":"file_1"}`),
			said("messages", `{"type":"text","text":"a","cache_control":{"type":"ephemeral","ttl":"1h"}}`),
		},
		model.Responses: {
			tool(`{"type":"web_search"}`), tool(`{"type":"file_search"}`), tool(`{"type":"image_generation"}`), tool(`{"type":"tool_search"}`),
			tool(`{"type":"mcp","server_url":` + url + `}`), tool(`{"type":"code_interpreter","container":{"type":"auto"}}`),
			tool(`{"type":"shell","environment":{"type":"container_auto"}}`), tool(`{"type":"namespace","name":"a","tools":[{"type":"web_search"}]}`),
			`"input":[{"type":"additional_tools","tools":[{"type":"web_search"}]}]`, `"tool_choice":{"type":"web_search"}`,
			`"previous_response_id":"resp_1"`, `"conversation":"conv_1"`, `"prompt":{"id":"pmpt_1"}`, `"background":true`,
			`"input":[{"type":"item_reference","id":"msg_1"}]`, `"input":[{"id":"msg_1"}]`,
			said("input", `{"type":"input_image","image_url":`+url+`}`), said("input", `{"type":"input_image","file_id":"file_1"}`),
			said("input", `{"type":"input_file","file_url":`+url+`}`),
			`"input":[{"type":"function_call_output","output":[{"type":"input_image","image_url":` + url + `}]}]`,
		},
		model.Chat: {
			`"web_search_options":{}`, tool(`{"type":"browser_search"}`),
			said("messages", `{"type":"image_url","image_url":{"url":`+url+`}}`), said("messages", `{"type":"image_url","image_url":`+url+`}`),
			said("messages", `{"type":"image_url","image_url":{"URL":`+url+`}}`), said("messages", `{"type":"file","file":{"file_id":"file_1"}}`),
		},
	}
	// The same words in a schema, or in a call's arguments, ask nothing of the provider.
	const schema = `{"type":"object","properties":{"url":{"type":"string","default":` + url + `},"file_id":{"$ref":"#/$defs/id"}}}`
	allowed := map[model.Protocol][]string{
		model.Messages: {tool(`{"name":"web_search","input_schema":` + schema + `}`), `"thinking":{"type":"between_tools"}`, `"messages":[` + hello +
			`,{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"a","input":{"type":"url","url":` + url + `}}]}` +
			`,{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":` + url + `}]}]`},
		model.Responses: {tool(`{"type":"function","name":"web_search","parameters":` + schema + `}`), `"background":false,"previous_response_id":null`,
			`"input":[` + hello + `,{"type":"function_call","call_id":"a","caller":{"type":"direct"}},{"type":"function_call_output","call_id":"a"}]`},
		model.Chat: {tool(`{"type":"function","function":{"name":"web_search","parameters":` + schema + `}}`)},
	}
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		c := behindAProxy(t, protocol, 5, steps(model.Step{Text: "Fine."}))
		for _, member := range refused[protocol] {
			if got := c.call(hello, member); !strings.Contains(got, "gateway refused") || len(c.server.Requests()) > 0 {
				t.Fatalf("%s: %s", member, got)
			}
		}
		if got := c.call(hello, allowed[protocol]...); !answered(got) {
			t.Error(got)
		}
	})
}

// dearest bills a token for each byte, with no cache, and as long a reply as is allowed.
func dearest(step model.Step) model.Script {
	return model.Script{Plays: []model.Play{{Respond: func(r model.Request) model.Step {
		step.Usage = &model.Usage{Output: r.MaxTokens}
		for _, m := range r.Messages {
			step.Usage.CacheWrite += int64(len(m.String()))
		}
		return step
	}}}}
}

func TestParallelCallsUseTheBoundAndNeverPassIt(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		c := behindAProxy(t, protocol, 1, dearest(model.Step{Text: "On and on."}))
		var group sync.WaitGroup
		for i := range 12 {
			group.Go(func() {
				message := fmt.Sprintf(`{"role":"user","content":"%d %s"}`, i, longText)
				for n := 1; answered(c.call(strings.Repeat(message+",", n)+hello, fmt.Sprint(`"stream":`, i%2 == 0), `"max_tokens":2000,"max_output_tokens":2000`)); n++ {
				}
			})
		}
		group.Wait()
		if cost := c.spent(); !errors.Is(c.proxy.Err(), gateway.ErrBudgetSpent) || !near(cost, billed(c.server)) || cost > 1 || cost < 0.9 {
			t.Errorf("got %v after $%v, billed $%v", c.proxy.Err(), cost, billed(c.server))
		}
	})
}

func TestACallWaitsForMoneyThatOthersHold(t *testing.T) {
	// Each call sets aside all that there is, and uses next to nothing.
	c := behindAProxy(t, model.Messages, 0.1, steps(model.Step{Text: "Fine."}))
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got := c.call(hello); !answered(got) {
				t.Error(got)
			}
		})
		group.Go(func() {
			if _, err := converse(c.model).Next(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

// hangUp makes a call that the model never finishes, and drops it once the model has it.
func hangUp(t *testing.T, protocol model.Protocol, stream bool, first func(*caller)) *caller {
	ctx, drop := context.WithCancel(t.Context())
	script, asked := dearest(model.Step{Text: longText, Break: model.Stalled}), make(chan struct{})
	respond := script.Plays[0].Respond
	script.Plays[0].Respond = func(r model.Request) model.Step {
		close(asked)
		return respond(r)
	}
	c := behindAProxy(t, protocol, 1, script)
	go func() {
		<-asked
		first(c)
		drop()
	}()
	if res, err := c.send(ctx, http.MethodPost, string(protocol), c.body(hello, fmt.Sprint(`"stream":`, stream))); err == nil {
		_, _ = io.Copy(io.Discard, res.Body) // until it is dropped
		_ = res.Body.Close()
	}
	return c
}

func TestHangingUpIsNoWayToPayLess(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		for _, stream := range []bool{true, false} {
			c := hangUp(t, protocol, stream, func(*caller) {})
			if cost := c.spent(); cost < billed(c.server)-1e-9 || cost > 1 {
				t.Errorf("stream %t: charged $%v, billed $%v", stream, cost, billed(c.server))
			}
		}
		c := hangUp(t, protocol, true, func(c *caller) { c.endTurn() })
		if cost := c.spent(); cost == 0 || cost > billed(c.server)/2 {
			t.Errorf("a stream that the host ended was charged $%v, of $%v at most", cost, billed(c.server))
		}
	})
}

func TestACountIsTrustedOnlyForWhatWasCounted(t *testing.T) {
	long := fmt.Sprintf("%q", strings.Repeat(longText, 100)) // $0.45 at a token a byte
	for name, c := range map[string]struct {
		first []string
		paid  bool
	}{
		"the same message":     {[]string{`"input":[{"role":"user","content":` + long + `}]`}, true},
		"text that is ignored": {[]string{`"text":{"content":` + long + `}`}, false},
		"a truncated prompt":   {[]string{`"input":[{"role":"user","content":` + long + `}]`, `"truncation":"auto"`}, false},
	} {
		// The first call leaves $0.30.
		caller := behindAProxy(t, model.Responses, 0.525, steps(model.Step{Text: "Fine.", Usage: &model.Usage{Input: 60_000, Output: 3000}}))
		caller.call(hello, c.first...)
		if got := caller.call(`{"role":"user","content":` + long + `}`); answered(got) != c.paid || len(caller.server.Requests()) == 0 {
			t.Errorf("after %s: %.200s", name, got)
		}
	}
}

func TestTheProxyMeetsAFailingProvider(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		script := steps(model.Step{Text: "Fine.", After: []model.Step{
			{Status: 529}, {Status: 429}, {Text: longText, Break: model.Cut}, {Text: longText, Break: model.Overloaded}, {Status: 400},
		}})
		script.NewLimitOnly = true
		c := behindAProxy(t, protocol, 5, script)
		for _, want := range []string{"unexpected EOF", "verloaded", "400 "} {
			if got := c.call(hello); !strings.Contains(got, want) || c.proxy.LastFailure() == nil || c.proxy.Err() != nil {
				t.Errorf("got %s and %v, want %q", got, c.proxy.Err(), want)
			}
		}
		if got := c.call(hello); !answered(got) || c.meter.Spend().OutputTokens < int64(len(longText)/4) {
			t.Errorf("got %s, and two half replies cost %+v", got, c.meter.Spend())
		}
		c.proxy.Close()
		if got := c.call(hello); answered(got) || c.proxy.Err() != nil {
			t.Errorf("after the turn: %s, %v", got, c.proxy.Err())
		}

		c = behindAProxy(t, protocol, 5, model.Script{Key: "a newer key"}) // its answer quotes the old one
		got := c.call(hello) + c.call(hello)
		if wantFault(t, c.proxy.Err(), "refused the key"); strings.Contains(got+c.proxy.Err().Error(), realKey) || len(c.server.Requests()) != 1 {
			t.Errorf("after %d requests: %s", len(c.server.Requests()), got)
		}
	})
}

func TestAShortReplyLeavesRoomAfterThinking(t *testing.T) {
	sent := make(chan string, 1)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent <- string(body)
		http.Error(w, "No, "+r.Header.Get("X-Api-Key"), http.StatusBadRequest)
	}))
	defer provider.Close()
	c := newCaller(t, model.Messages, 5, config.Holder{Provider: "anthropic", Model: "claude-opus-5", BaseURL: provider.URL})

	answer := c.call(hello, `"max_tokens":64000,"thinking":{"type":"enabled","budget_tokens":63999}`)
	if got := <-sent; !strings.Contains(got, `"max_tokens":32000`) || !strings.Contains(got, `"budget_tokens":31488`) || !strings.HasPrefix(answer, "400 No, [key]") {
		t.Errorf("sent %s, and got %s", got, answer)
	}
}
