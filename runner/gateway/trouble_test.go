package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/runner/gateway"
)

var longText = strings.Repeat("Some words. ", 100)

func TestRejectionsThatPassAreRetriedForNothing(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		server := serve(t, steps(model.Step{Text: "Fine.", After: []model.Step{{Status: 429}, {Status: 500}, {Status: 529}, {Status: 408}}}))
		meter := gateway.NewMeter(5)
		if reply := next(t, converse(open(t, server.Holder(protocol), meter))); reply.Text != "Fine." {
			t.Errorf("got %+v", reply)
		}
		if got := meter.Spend().Cost; len(server.Requests()) != 5 || !near(got, billed(server)) {
			t.Errorf("%d requests cost $%v, want 5 and $%v", len(server.Requests()), got, billed(server))
		}
	})
}

func TestBrokenStreamsAreRetriedAndCharged(t *testing.T) {
	for name, how := range map[string]model.Break{"cut": model.Cut, "ended": model.Ended, "overloaded": model.Overloaded} {
		t.Run(name, func(t *testing.T) {
			eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
				server := serve(t, steps(model.Step{Text: "Fine.", After: []model.Step{{Text: longText, Break: how}}}))
				meter := gateway.NewMeter(5)
				if reply := next(t, converse(open(t, server.Holder(protocol), meter))); reply.Text != "Fine." {
					t.Errorf("got %+v", reply)
				}
				prompt := server.Requests()[0].Usage.Input
				if spend := meter.Spend(); spend.InputTokens < 2*prompt || spend.OutputTokens < int64(len(longText)/2/4) {
					t.Errorf("two prompts of %d tokens and half a reply cost %+v", prompt, spend)
				}
			})
		})
	}
}

func TestACallThatTheServerCannotParseIsChargedAndDropped(t *testing.T) {
	server := serve(t, steps(model.Step{Status: 500, Reason: "error parsing tool call: raw='maximum context length'"}))
	meter := gateway.NewMeter(5)
	_, err := converse(open(t, server.Holder(model.Chat), meter)).Next(t.Context())
	if !errors.Is(err, gateway.ErrReplyDropped) || len(server.Requests()) != 1 || meter.Spend().Cost == 0 {
		t.Errorf("got %v after %d requests and %+v", err, len(server.Requests()), meter.Spend())
	}
}

func TestASilentServerIsGivenUpOn(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		t.Parallel()
		server := serve(t, steps(model.Step{Text: "Fine.", After: []model.Step{{Text: longText, Break: model.Stalled}}}))
		m := open(t, server.Holder(protocol), gateway.NewMeter(5))
		m.Hurry(time.Second)
		if reply := next(t, converse(m)); reply.Text != "Fine." || len(server.Requests()) < 2 {
			t.Errorf("got %+v after %d requests", reply, len(server.Requests()))
		}
	})
}

func TestRetryAfterSetsTheDelayAndTheContextEndsIt(t *testing.T) {
	server := serve(t, steps(model.Step{Status: 429, RetryAfter: "200"}))
	ctx, cancel := context.WithCancelCause(t.Context())
	outOfTime := errors.New("out of time")
	var told string
	m, err := gateway.Open(server.Holder(model.Messages), gateway.NewMeter(5), func(line string) {
		told = line
		cancel(outOfTime)
	})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := converse(m).Next(ctx); !errors.Is(err, outOfTime) || !strings.HasSuffix(told, "in 3m20s") {
		t.Errorf("got %v after %q", err, told)
	}
}

func TestACancelledCallIsCharged(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := serve(t, model.Script{Plays: []model.Play{{Respond: func(model.Request) model.Step {
		cancel()
		return model.Step{Text: longText, Break: model.Stalled}
	}}}})
	meter := gateway.NewMeter(5)
	if _, err := converse(open(t, server.Holder(model.Chat), meter)).Next(ctx); !errors.Is(err, context.Canceled) || meter.Spend().Cost == 0 {
		t.Errorf("got %v and %+v", err, meter.Spend())
	}
}

func TestProviderErrorsBecomeFaultsThatKeepSecrets(t *testing.T) {
	const key = "sk-not-a-real-key"
	t.Setenv("MODEL_KEY", key)
	tomorrow := time.Now().Add(24 * time.Hour).UTC().Format(http.TimeFormat)
	for name, c := range map[string]struct {
		step          model.Step
		serverKey     string
		words, detail string
		requests      int
	}{
		"wrong key":     {serverKey: "another", words: "refused the key", detail: "provided: [key]", requests: 1},
		"unknown model": {step: model.Step{Status: 404}, words: "does not know the model", detail: "HTTP 404", requests: 1},
		"no credit":     {step: model.Step{Status: 402}, words: "out of credit", detail: "HTTP 4", requests: 1},
		"bad request":   {step: model.Step{Status: 400}, words: "rejected the request", detail: "HTTP 400", requests: 1},
		"outage":        {step: model.Step{Status: 503}, words: "kept failing", detail: "HTTP 503", requests: 9},
		"long wait":     {step: model.Step{Status: 429, RetryAfter: tomorrow}, words: "rate limit", detail: "HTTP 429", requests: 1},
	} {
		t.Run(name, func(t *testing.T) {
			eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
				script := steps(c.step)
				script.Key = c.serverKey
				server := serve(t, script)
				holder, meter := server.Holder(protocol), gateway.NewMeter(5)
				holder.APIKeyEnv = "MODEL_KEY"

				_, err := converse(open(t, holder, meter)).Next(t.Context())
				if public := fmt.Sprintf("%+v", wantFault(t, err, c.words)); strings.Contains(public, "127.0.0.1") {
					t.Errorf("the fault holds the address: %s", public)
				}
				if !strings.Contains(err.Error(), c.detail) || strings.Contains(err.Error(), key) {
					t.Errorf("the log would read %q", err)
				}
				if len(server.Requests()) != c.requests || meter.Spend().Cost != 0 {
					t.Errorf("%d requests, spend %+v", len(server.Requests()), meter.Spend())
				}
			})
		})
	}
}

func TestAnAddressThatIsNoAPI(t *testing.T) {
	elsewhere := serve(t, steps(model.Step{Text: "Fine."}))
	for name, handler := range map[string]http.Handler{
		"redirect": http.RedirectHandler(elsewhere.URL+string(model.Messages), http.StatusTemporaryRedirect),
		"page":     http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "<html>Sign in</html>") }),
	} {
		t.Run(name, func(t *testing.T) {
			wrong := httptest.NewServer(handler)
			defer wrong.Close()
			holder := elsewhere.Holder(model.Messages)
			holder.BaseURL = wrong.URL
			_, err := converse(open(t, holder, gateway.NewMeter(5))).Next(t.Context())
			wantFault(t, err, "`base_url`")
			if len(elsewhere.Requests()) > 0 {
				t.Error("the redirect was followed")
			}
		})
	}
}

func TestAServerThatCannotBeReachedCostsNothing(t *testing.T) {
	server := serve(t, steps())
	holder, meter := server.Holder(model.Chat), gateway.NewMeter(5)
	holder.BaseURL = strings.Replace(holder.BaseURL, "http:", "https:", 1) // the handshake fails
	_, err := converse(open(t, holder, meter)).Next(t.Context())
	if wantFault(t, err, "could not be reached"); meter.Spend().Cost != 0 {
		t.Errorf("spend %+v", meter.Spend())
	}
}

func TestARequestOverTheAccountsRateIsMadeSmaller(t *testing.T) {
	script := steps(model.Step{Text: "Fine."})
	script.TokensAMinute = 30_000
	program := behindAProxy(t, model.Responses, 5, script)
	program.call(hello)
	wantFault(t, program.proxy.Err(), "may send in a minute")

	c := converse(program.model)
	next(t, c)
	c.Say(strings.Repeat("word ", 30_000))
	_, err := c.Next(t.Context())
	if requests := program.server.Requests(); !errors.Is(err, gateway.ErrContextFull) || len(requests) != 4 || requests[2].MaxTokens != 7500 {
		t.Errorf("got %v after %d requests", err, len(requests))
	}
}

// The shapes are those of the providers' SDKs and error guides.
func TestWhatEachFailureLeadsTo(t *testing.T) {
	failed := func(code, message string) string {
		return fmt.Sprintf(`{"type":"response.failed","response":{"error":{"code":%q,"message":%q}}}`, code, message)
	}
	const rateLimit, serverError = http.StatusTooManyRequests, http.StatusInternalServerError
	for _, c := range []struct {
		status       int // zero for an event in a stream
		header, body string
		want         string // the first wait, or the error
	}{
		{rateLimit, "Retry-After-Ms: 20500", "", "in 20.5s"},
		{rateLimit, "Retry-After: 7.5", "", "in 7.5s"},
		{rateLimit, "Retry-After: 0", "", "00ms"},
		{serverError, "X-Should-Retry: false", "", "kept failing"},
		{http.StatusBadRequest, "X-Should-Retry: true", "", "attempt 2"},
		{rateLimit, "", `{"error":{"code":"project_spend_limit_exceeded"}}`, "out of credit"},
		{rateLimit, "", `{"error":{"code":"credit_balance_exhausted"}}`, "out of credit"},
		{0, "", failed("rate_limit_exceeded", "Please try again in 1m11.2s. Visit"), "in 1m11.2s"},
		{0, "", failed("rate_limit_exceeded", "Please try again in 2h3m."), "its rate limit"},
		{0, "", failed("image_parse_error", ""), "rejected the request"},
		{0, "", failed("image_content_policy_violation", ""), "rejected the request"},
		{0, "", failed("data_residency_mismatch", ""), "rejected the request"},
		{0, "", failed("bio_policy", ""), "declined"},
		{0, "", `{"type":"message_delta","delta":{"stop_reason":"schema_enforcement_failed"}}`, "was dropped"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if name, value, ok := strings.Cut(c.header, ": "); ok {
				w.Header().Set(name, value)
			}
			if c.status == 0 {
				_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", gjson.Get(c.body, "type").Str, c.body)
			} else {
				http.Error(w, c.body, c.status)
			}
		}))
		holder := config.Holder{Provider: "openai", Model: "gpt-6-sol", BaseURL: server.URL}
		if strings.Contains(c.body, "stop_reason") {
			holder.Provider, holder.Model = "anthropic", "claude-opus-5"
		}
		ctx, cancel := context.WithCancelCause(t.Context())
		m, err := gateway.Open(holder, gateway.NewMeter(5), func(line string) { cancel(errors.New(line)) })
		if err == nil {
			_, err = converse(m).Next(ctx)
		}
		if server.Close(); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
