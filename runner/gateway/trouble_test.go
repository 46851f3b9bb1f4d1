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
		m.Hurry(2 * time.Second)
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
