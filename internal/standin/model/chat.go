package model

import (
	"encoding/json"
	"errors"
	"fmt"
)

var errOldLimit = errors.New("'max_tokens' is not supported with this model; use 'max_completion_tokens' instead")

// chat is OpenAI's Chat Completions API, with thinking as compatible servers add it.
type chat struct {
	openAI
	newLimitOnly bool
}

type chatMessage struct {
	Role       string
	Content    blocks
	Thinking   string `json:"reasoning_content"`
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string
		Function function
	} `json:"tool_calls"`
}

func (c chat) parse(data []byte, r *Request) error {
	var body struct {
		Model         string
		OldLimit      int64 `json:"max_tokens"`
		NewLimit      int64 `json:"max_completion_tokens"`
		StreamOptions struct {
			IncludeUsage bool `json:"include_usage"`
		} `json:"stream_options"`
		Tools    []struct{ Function function }
		Messages []chatMessage
	}
	if err := json.Unmarshal(data, &body); err != nil {
		return err
	}
	r.Model, r.MaxTokens, r.wantsNoUsage = body.Model, max(body.OldLimit, body.NewLimit), r.Stream && !body.StreamOptions.IncludeUsage
	if c.newLimitOnly && body.OldLimit != 0 {
		return errOldLimit
	}
	for _, tool := range body.Tools {
		if err := c.addTools(r, "", tool.Function); err != nil {
			return err
		}
	}
	for i, message := range body.Messages {
		if err := c.add(r, message); err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
		r.extend(message, true)
	}
	return nil
}

func (chat) add(r *Request, message chatMessage) error {
	text := message.Content.String()
	switch message.Role {
	case "system", "developer":
		r.System += text
	case "tool":
		return r.addResult(message.ToolCallID, text)
	case "user", "assistant":
		if text == "" && len(message.ToolCalls) == 0 {
			return errors.New("a message must have content or tool_calls")
		}
		r.addText(message.Role, text)
		m := r.message(message.Role)
		m.thinking = message.Thinking
		for _, call := range message.ToolCalls {
			// OpenAI lets this pass; servers that render a chat template do not.
			if !json.Valid([]byte(call.Function.Arguments)) {
				return errors.New("tool_calls: the arguments are not JSON")
			}
			m.Calls = append(m.Calls, Call{call.ID, call.Function.Name, call.Function.Arguments})
		}
		return r.addImages(message.Content)
	default:
		return fmt.Errorf("invalid role %q", message.Role)
	}
	return nil
}

func (chat) events(a answer) []event {
	var events []event
	chunk := func(usage any, choices ...object) {
		events = append(events, event{data: object{"id": "chatcmpl-scripted", "object": "chat.completion.chunk", "created": 1,
			"model": a.model, "choices": append([]object{}, choices...), "usage": usage}})
	}
	emit := func(delta object) { chunk(nil, object{"index": 0, "delta": delta, "finish_reason": nil}) }

	emit(object{"role": "assistant", "content": "", "refusal": nil})
	for piece := range pieces(a.Thinking) {
		emit(object{"reasoning_content": piece})
	}
	for piece := range pieces(a.Text) {
		emit(object{"content": piece})
	}
	for i, call := range a.Calls {
		emit(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}}})
		for piece := range pieces(call.Arguments) {
			emit(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	chunk(nil, object{"index": 0, "delta": object{}, "finish_reason": finishReason(a)})
	if !a.NoUsage {
		chunk(chatUsage(a.usage))
	}
	return append(events, event{data: "[DONE]"})
}

func (chat) document(a answer) object {
	message := object{"role": "assistant", "content": a.Text}
	if a.Thinking != "" {
		message["reasoning_content"] = a.Thinking
	}
	var calls []object
	for _, call := range a.Calls {
		calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
		message["tool_calls"] = calls
	}
	return object{"id": "chatcmpl-scripted", "object": "chat.completion", "created": 1, "model": a.model, "usage": chatUsage(a.usage),
		"choices": []object{{"index": 0, "message": message, "finish_reason": finishReason(a)}}}
}

func finishReason(a answer) string {
	if a.Stop == Finished && len(a.Calls) > 0 {
		return "tool_calls"
	}
	return map[Stop]string{Finished: "stop", OutOfTokens: "length", Refused: "content_filter"}[a.Stop]
}

func chatUsage(u Usage) object {
	return object{"prompt_tokens": u.prompt(), "completion_tokens": u.Output, "total_tokens": u.prompt() + u.Output, "prompt_tokens_details": cacheDetails(u)}
}

func (c chat) overloaded() event {
	_, body := c.failure(failure{status: 503, reason: "The server is overloaded."})
	return event{data: body}
}
