package gateway_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/record"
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
	if got := fmt.Sprintf("%T", m.Protocol()); got != "*gateway.responsesAPI" || m.ContextTokens() != 128_000 {
		t.Errorf("got %s and a context of %d", got, m.ContextTokens())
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

func TestAKeyWithSeveralWorkspaces(t *testing.T) {
	script := steps(model.Step{Text: "Fine."})
	script.Workspace = "wrkspc_01"
	holder := serve(t, script).Holder(model.Messages)
	_, err := converse(open(t, holder, gateway.NewMeter(5))).Next(t.Context())
	wantFault(t, err, "`workspace_id`")

	holder.WorkspaceID = script.Workspace
	c := newCaller(t, model.Messages, 5, holder)
	if next(t, converse(c.model)); !answered(c.call(hello)) {
		t.Errorf("the proxy failed: %v", c.proxy.Err())
	}
}

func TestAListedModelAtOpenAIIsHeldToItsListPrice(t *testing.T) {
	server := serve(t, steps(model.Step{Text: "Fine."}))
	holder := server.Holder(model.Responses)
	holder.Price = nil
	c := newCaller(t, model.Responses, 5, holder)
	c.call(hello, `"service_tier":"priority"`)
	next(t, converse(c.model))
	compacted := converse(c.model)
	compacted.Say("The notes.")
	compacted.Show([]record.Image{picture(t, 8, 8)})
	next(t, compacted)

	r := server.Requests()
	got := fmt.Sprintf("%s %s %s", r[0].Members["service_tier"], r[1].Members["service_tier"], r[1].Members["include"])
	if got != `"default" "default" ["reasoning.encrypted_content"]` || !strings.Contains(string(r[2].Members["input"]), `"detail":"high"`) {
		t.Errorf("got %s, and the input %s", got, r[2].Members["input"])
	}
	if first, second := string(r[1].Members["prompt_cache_key"]), string(r[2].Members["prompt_cache_key"]); first == "" || first != second {
		t.Errorf("two conversations that open alike have the cache keys %s and %s", first, second)
	}
}
