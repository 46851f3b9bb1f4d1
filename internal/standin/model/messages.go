package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const maxBreakpoints = 4

// messages is Anthropic's Messages API.
type messages struct{}

type block struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	Thinking     string          `json:"thinking,omitempty"`
	Signature    string          `json:"signature,omitempty"`
	ID           string          `json:"id,omitempty"`
	Name         string          `json:"name,omitempty"`
	Description  string          `json:"description,omitempty"`
	InputSchema  object          `json:"input_schema,omitempty"`
	Input        json.RawMessage `json:"input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	Content      blocks          `json:"content,omitempty"`
	Source       object          `json:"source,omitempty"`
	ImageURL     any             `json:"image_url,omitempty"`
	CacheControl object          `json:"cache_control,omitempty"`
}

// blocks is content, which every protocol also takes as a bare string.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*b = blocks{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(b))
}

func (b blocks) String() string {
	var text strings.Builder
	for _, each := range b {
		text.WriteString(each.Text)
	}
	return text.String()
}

func (messages) key(h http.Header) string { return cmp.Or(h.Get("X-Api-Key"), openAI{}.key(h)) }

func (m messages) parse(data []byte, r *Request) error {
	var body struct {
		Model     string
		MaxTokens int64 `json:"max_tokens"`
		System    blocks
		Tools     []block
		Messages  []struct {
			Role    string
			Content blocks
		}
	}
	if err := json.Unmarshal(data, &body); err != nil {
		return err
	}
	r.Model, r.MaxTokens, r.System = body.Model, body.MaxTokens, body.System.String()
	switch {
	case r.Header.Get("Anthropic-Version") == "":
		return errors.New("anthropic-version: header is required")
	case body.MaxTokens < 1:
		return errors.New("max_tokens: must be 1 or more")
	}

	breakpoints := 0
	extend := func(b block) {
		marked := b.CacheControl != nil
		if marked {
			breakpoints++
		}
		b.CacheControl = nil
		r.extend(b, marked)
	}
	for _, tool := range body.Tools {
		if tool.InputSchema["type"] != "object" {
			return fmt.Errorf("tools: the input_schema of %q must be of type object", tool.Name)
		}
		r.Tools = append(r.Tools, tool.Name)
		extend(tool)
	}
	for _, b := range body.System {
		extend(b)
	}
	for i, message := range body.Messages {
		if len(message.Content) == 0 {
			return fmt.Errorf("messages.%d: all messages must have non-empty content", i)
		}
		if err := r.addImages(message.Content); err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
		for j, b := range message.Content {
			if err := m.add(r, message.Role, b); err != nil {
				return fmt.Errorf("messages.%d.content.%d: %w", i, j, err)
			}
			extend(b)
		}
	}
	if breakpoints > maxBreakpoints {
		return fmt.Errorf("a maximum of %d blocks with cache_control may be provided; found %d", maxBreakpoints, breakpoints)
	}
	return nil
}

func (messages) add(r *Request, role string, b block) error {
	switch role + " " + b.Type {
	case "user text", "assistant text":
		if strings.TrimSpace(b.Text) == "" {
			return errors.New("text content blocks must contain non-whitespace text")
		}
		r.addText(role, b.Text)
	case "system text":
		r.addText("user", b.Text)
	case "user image":
	case "assistant thinking":
		if b.Signature != r.sign(b.Thinking) {
			return errors.New("invalid `signature` in `thinking` block: it was changed, or is bound to a different conversation")
		}
		r.message(role).thinking = b.Thinking
	case "assistant tool_use":
		if !strings.HasPrefix(string(b.Input), "{") {
			return errors.New("tool_use.input: input should be a valid dictionary")
		}
		m := r.message(role)
		m.Calls = append(m.Calls, Call{b.ID, b.Name, string(b.Input)})
	case "user tool_result":
		if slices.ContainsFunc(b.Content, func(part block) bool { return part.Type == "text" && strings.TrimSpace(part.Text) == "" }) {
			return errors.New("text content blocks must contain non-whitespace text")
		}
		return cmp.Or(r.addImages(b.Content), r.addResult(b.ToolUseID, b.Content.String()))
	default:
		return fmt.Errorf("a %q block cannot come from %q", b.Type, role)
	}
	return nil
}

func (messages) events(a answer) []event {
	events := []event{
		typed("message_start", object{"message": anthropicMessage(a, []object{}, nil, 1)}),
		typed("ping", object{}),
	}
	index := 0
	emit := func(start object, kind, field, text string, closing ...object) {
		events = append(events, typed("content_block_start", object{"index": index, "content_block": start}))
		for piece := range pieces(text) {
			events = append(events, typed("content_block_delta", object{"index": index, "delta": object{"type": kind, field: piece}}))
		}
		for _, delta := range closing {
			events = append(events, typed("content_block_delta", object{"index": index, "delta": delta}))
		}
		events = append(events, typed("content_block_stop", object{"index": index}))
		index++
	}
	if a.Thinking != "" {
		emit(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", a.Thinking,
			object{"type": "signature_delta", "signature": a.signature})
	}
	if a.Text != "" {
		emit(object{"type": "text", "text": ""}, "text_delta", "text", a.Text)
	}
	for _, call := range a.Calls {
		emit(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}, "input_json_delta", "partial_json", call.Arguments)
	}
	return append(events,
		typed("message_delta", object{"delta": object{"stop_reason": stopReason(a), "stop_sequence": nil}, "usage": object{"output_tokens": a.usage.Output}}),
		typed("message_stop", object{}))
}

func (messages) document(a answer) object {
	content := []object{}
	if a.Thinking != "" {
		content = append(content, object{"type": "thinking", "thinking": a.Thinking, "signature": a.signature})
	}
	if a.Text != "" {
		content = append(content, object{"type": "text", "text": a.Text})
	}
	for _, call := range a.Calls {
		input := object{}
		_ = json.Unmarshal([]byte(call.Arguments), &input) // half a call has none
		content = append(content, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": input})
	}
	return anthropicMessage(a, content, stopReason(a), a.usage.Output)
}

func anthropicMessage(a answer, content []object, stop any, outputTokens int64) object {
	return object{
		"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": a.model, "content": content,
		"stop_reason": stop, "stop_sequence": nil,
		"usage": object{"input_tokens": a.usage.Input, "output_tokens": outputTokens,
			"cache_read_input_tokens": a.usage.CacheRead, "cache_creation_input_tokens": a.usage.CacheWrite},
	}
}

func stopReason(a answer) string {
	if a.Stop == Finished && len(a.Calls) > 0 {
		return "tool_use"
	}
	return map[Stop]string{Finished: "end_turn", OutOfTokens: "max_tokens", Refused: "refusal"}[a.Stop]
}

func (messages) failure(f failure) (int, any) {
	switch {
	case f.window > 0:
		f.reason = fmt.Sprintf("prompt is too long: %d tokens > %d maximum", f.tokens, f.window)
	case f.status == http.StatusPaymentRequired:
		f.status, f.reason = http.StatusBadRequest, "Your credit balance is too low to access the Anthropic API."
	}
	kind := map[int]string{400: "invalid_request_error", 401: "authentication_error", 403: "permission_error", 404: "not_found_error",
		413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error"}[f.status]
	return f.status, object{"type": "error", "error": object{"type": cmp.Or(kind, "api_error"), "message": f.reason}}
}

func (messages) overloaded() event {
	return typed("error", object{"error": object{"type": "overloaded_error", "message": "Overloaded"}})
}
