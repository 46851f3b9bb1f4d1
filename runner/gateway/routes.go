package gateway

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// route is a protocol as the proxy knows it.
type route struct {
	provider string
	path     string // below the provider's address
	// members are the request's that are passed on. Any other is left out, among them those that raise the price.
	members []string
	// types are those that the request's objects may have. With these, the provider runs no tool and fetches nothing.
	types []string
	// limits are the members that bound the reply's length, the usual one first.
	limits []string
	// finalStatus is one that the protocol's clients neither retry nor work round.
	finalStatus int
	// observe notes what an event, or a whole reply, says of the call's usage.
	observe func(event gjson.Result, seen *tally)
}

var routes = map[string]*route{
	"/v1/messages": {
		provider: providerAnthropic, path: "/messages", finalStatus: http.StatusPaymentRequired, observe: observeMessages,
		limits: []string{"max_tokens"},
		members: strings.Fields(`model stream messages system tools tool_choice thinking output_config context_management
			cache_control metadata stop_sequences temperature top_k top_p`),
		types: strings.Fields(`text image document base64 content thinking redacted_thinking tool_use tool_result direct
			custom tool_reference tool_addition tool_removal auto any tool none ephemeral adaptive enabled disabled between_tools json_schema
			clear_thinking_20251015 clear_tool_uses_20250919 input_tokens tool_uses thinking_turns all`),
	},
	"/v1/responses": {
		provider: providerOpenAI, path: "/responses", finalStatus: http.StatusBadRequest, observe: observeResponses,
		limits: []string{"max_output_tokens"},
		members: strings.Fields(`model stream input instructions tools tool_choice parallel_tool_calls reasoning text include
			prompt_cache_key temperature top_p truncation`),
		types: strings.Fields(`message input_text output_text input_image refusal reasoning summary_text reasoning_text
			function function_call function_call_output direct custom custom_tool_call custom_tool_call_output grammar namespace
			additional_tools tool_search tool_search_call tool_search_output allowed_tools configuration_update text json_object json_schema`),
	},
	"/v1/chat/completions": {
		provider: providerOpenAI, path: "/chat/completions", finalStatus: http.StatusBadRequest, observe: observeChat,
		limits: []string{"max_tokens", newChatLimit},
		members: strings.Fields(`model stream messages tools tool_choice parallel_tool_calls response_format reasoning_effort
			verbosity prompt_cache_key stop seed temperature top_p frequency_penalty presence_penalty`),
		types: strings.Fields(`text image_url refusal function custom grammar allowed_tools json_object json_schema`),
	},
}

var chatRoute = routes["/v1/chat/completions"]

// refusedMembers ask the provider to reach out, or to use what it has stored. Leaving one out would change what the call means.
var refusedMembers = strings.Fields(`mcp_servers container web_search_options previous_response_id conversation prompt background`)

// sane keeps a server's count from paying money back, and sums of them from overflowing.
func sane(tokens int64) int64 { return min(max(0, tokens), 1<<40) }

func count(of gjson.Result, path string) int64 { return sane(of.Get(path).Int()) }

func (t *tally) noteWritten(event gjson.Result, paths ...string) {
	for _, path := range paths {
		t.streamedBytes += int64(len(event.Get(path).String()))
	}
}

func observeMessages(event gjson.Result, seen *tally) {
	seen.noteWritten(event, "delta.text", "delta.thinking", "delta.partial_json", "content")
	for _, u := range []gjson.Result{event.Get("message.usage"), event.Get("usage")} {
		// Each count is the total so far, and a later event may leave it out.
		seen.usage = usage{
			max(seen.usage.input, count(u, "input_tokens")), max(seen.usage.cacheRead, count(u, "cache_read_input_tokens")),
			max(seen.usage.cacheWrite, count(u, "cache_creation_input_tokens")), max(seen.usage.output, count(u, "output_tokens")),
		}
	}
	seen.final = seen.final || event.Get("delta.stop_reason").Str != "" || event.Get("stop_reason").Str != ""
}

func observeResponses(event gjson.Result, seen *tally) {
	seen.noteWritten(event, "delta", "output")
	for _, u := range []gjson.Result{event.Get("response.usage"), event.Get("usage")} {
		if prompt := count(u, "input_tokens"); prompt > 0 {
			seen.usage = openAIUsage(prompt, count(u, "input_tokens_details.cached_tokens"), count(u, "input_tokens_details.cache_write_tokens"), count(u, "output_tokens"))
			seen.final = true
		}
	}
}

func observeChat(event gjson.Result, seen *tally) {
	choice := event.Get("choices.0")
	seen.noteWritten(choice, "delta.content", "delta.reasoning_content", "delta.tool_calls.#.function.arguments", "message")
	if u := event.Get("usage"); count(u, "prompt_tokens") > 0 {
		seen.usage = chatUsage(count(u, "prompt_tokens"), count(u, "prompt_tokens_details.cached_tokens"),
			count(u, "prompt_tokens_details.cache_write_tokens"), count(u, "completion_tokens"), count(u, "total_tokens"))
	}
	seen.final = seen.final || choice.Get("finish_reason").Str != ""
}
