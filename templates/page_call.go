package templates

import (
	"encoding/json"
	"strings"
)

// toolCall is a transcript's call to a tool. All of its text has been made visible.
type toolCall struct {
	Tool      string
	Arguments []toolArgument
}

type toolArgument struct{ Name, Value string }

// parseCall unpacks a tool's name and its JSON arguments. Arguments that were cut short, or are no object, stay as they are.
func parseCall(text string) toolCall {
	tool, written, _ := strings.Cut(text, " ")
	call := toolCall{Tool: line(tool)}
	if !strings.HasPrefix(written, "{") || !json.Valid([]byte(written)) {
		call.Arguments = []toolArgument{{Value: lines(written)}}
		return call
	}
	// A map would lose their order, and one that is given twice. Valid JSON gives no error.
	decoder := json.NewDecoder(strings.NewReader(written))
	for _, _ = decoder.Token(); decoder.More(); {
		var raw json.RawMessage
		key, _ := decoder.Token()
		_ = decoder.Decode(&raw)
		name, _ := key.(string)
		value := string(raw)
		_ = json.Unmarshal(raw, &value) // only a string is changed
		call.Arguments = append(call.Arguments, toolArgument{line(name), lines(value)})
	}
	return call
}
