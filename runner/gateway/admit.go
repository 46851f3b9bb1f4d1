package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// leastThinking is the smallest budget for thinking that Anthropic takes.
const leastThinking = 1024

// admitted is a program's call, cut down to what may be passed on.
type admitted struct {
	route     *route
	members   map[string]json.RawMessage
	stream    bool
	maxOutput int64
	thinking  int64 // its budget, where the call gives one
	pieces    pieces
	trimmed   bool // the provider may drop some of the prompt, so its count is no measure of the pieces
}

// admit says, in words for the program, why a call may not be made.
func (m *Model) admit(r *route, body []byte) (*admitted, error) {
	call := &admitted{route: r, maxOutput: m.maxOutput, pieces: pieces{}}
	if err := json.Unmarshal(body, &call.members); err != nil {
		return nil, errors.New("it is not one JSON object")
	}
	member := func(name string) gjson.Result { return gjson.ParseBytes(call.members[name]) }
	if member("model").Str != m.name {
		return nil, fmt.Errorf("the holder's model is %q, and no other may be called", m.name)
	}
	for _, name := range refusedMembers {
		if v := member(name); v.Type != gjson.Null && v.Type != gjson.False && v.Raw != "[]" {
			return nil, fmt.Errorf("`%s` is not allowed", name)
		}
	}
	for _, name := range r.limits {
		if asked := count(member(name), "@this"); asked > 0 {
			call.maxOutput = min(call.maxOutput, asked)
		}
	}
	call.stream, call.thinking = member("stream").Type == gjson.True, count(member("thinking"), "budget_tokens")
	call.trimmed = member("truncation").Str == "auto" || member("context_management").Get(`edits.#(type%"clear_tool*")`).Exists()

	maps.DeleteFunc(call.members, func(name string, _ json.RawMessage) bool { return !slices.Contains(r.members, name) })
	for _, name := range slices.Sorted(maps.Keys(call.members)) {
		if err := call.vet(name, call.members[name]); err != nil {
			return nil, err
		}
	}
	call.members["stream"] = strconv.AppendBool(nil, call.stream)
	if m.atListPrice && m.provider == providerOpenAI {
		call.members["service_tier"] = strconv.AppendQuote(nil, standardTier)
	}
	switch {
	case r.path == "/responses":
		call.members["store"] = json.RawMessage("false")
	case r == chatRoute && call.stream:
		call.members["stream_options"] = json.RawMessage(`{"include_usage":true}`)
	}
	return call, nil
}

// leastOutput is the shortest that the reply's limit may be made.
func (a *admitted) leastOutput() int64 {
	if a.thinking > 0 {
		return leastThinking + leastOutput
	}
	return leastOutput
}

// body is the call with its reply held to maxOutput tokens, by the member named limit.
func (a *admitted) body(limit string, maxOutput int64) ([]byte, error) {
	members := maps.Clone(a.members)
	members[limit] = strconv.AppendInt(nil, maxOutput, 10)
	if a.thinking >= maxOutput {
		members["thinking"] = fmt.Appendf(nil, `{"type":"enabled","budget_tokens":%d}`, maxOutput-leastOutput)
	}
	return json.Marshal(members)
}
