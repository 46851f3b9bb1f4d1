package gateway_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/runner/gateway"
)

// A holder with no base_url is only ever opened here, which makes no call.

func TestOpenRefusesAHolderThatCannotWork(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "")
	t.Setenv("OPENAI_API_KEY", " \n")
	t.Setenv("MODEL_KEY", "")
	for _, c := range []struct {
		holder config.Holder
		words  string
	}{
		{config.Holder{Provider: "acme", Model: "m"}, `provider "acme"`},
		{config.Holder{Provider: "anthropic", Model: "claude-opus-5"}, "ANTHROPIC_API_KEY"},
		{config.Holder{Provider: "openai", Model: "gpt-5.4"}, "OPENAI_API_KEY"},
		{config.Holder{Provider: "openai", Model: "gpt-5.4", BaseURL: "http://server.invalid", APIKeyEnv: "MODEL_KEY"}, "MODEL_KEY"},
		{config.Holder{Provider: "openai", Model: "gpt-5.4-pro"}, "`price: {"},
		{config.Holder{Provider: "openai", Model: "claude-opus-5"}, "`price: {"},
		{config.Holder{Provider: "anthropic", Model: "claude-opus-5-9"}, "`price: {"},
		{config.Holder{Provider: "openai", Model: "gpt-5.4", ContextTokens: 200}, "`context_tokens`"},
	} {
		_, err := gateway.Open(c.holder, gateway.NewMeter(5), nil)
		wantFault(t, err, c.words)
	}
}

func TestOpenAIItselfIsAskedOverResponses(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "not-a-real-key")
	m := open(t, config.Holder{Provider: "openai", Model: "next-year", Price: &config.Price{}}, gateway.NewMeter(5))
	if got := fmt.Sprintf("%T", m.Protocol()); got != "*gateway.responsesAPI" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyTheNamedKeyIsSent(t *testing.T) {
	decoy := serve(t, steps())
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"} {
		t.Setenv(name, "ambient")
	}
	for _, provider := range []string{"ANTHROPIC", "OPENAI"} {
		t.Setenv(provider+"_CUSTOM_HEADERS", "X-Extra: ambient")
		t.Setenv(provider+"_BASE_URL", decoy.URL)
	}
	t.Setenv("MODEL_KEY", "named\r\n")
	eachProtocol(t, func(t *testing.T, protocol model.Protocol) {
		server := serve(t, steps(model.Step{Text: "Fine."}))
		holder := server.Holder(protocol)
		holder.BaseURL = server.URL + "/v1/"
		next(t, converse(open(t, holder, gateway.NewMeter(5))))
		holder.APIKeyEnv = "MODEL_KEY"
		next(t, converse(open(t, holder, gateway.NewMeter(5))))

		for i, want := range []string{"", "named"} {
			header := server.Requests()[i].Header
			got := header.Get("X-Api-Key") + strings.TrimPrefix(header.Get("Authorization"), "Bearer ")
			if got != want || strings.Contains(fmt.Sprint(header), "ambient") {
				t.Errorf("want the key %q alone, got %v", want, header)
			}
		}
	})
}
