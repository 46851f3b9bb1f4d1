package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// responses is OpenAI's Responses API, with nothing stored.
type responses struct{ openAI }

type item struct {
	Type, Role, Name, Arguments, Input string
	Tools                              []function
	CallID                             string `json:"call_id"`
	Encrypted                          string `json:"encrypted_content"`
	Content, Output, Summary           blocks
}

func (p responses) parse(data []byte, r *Request) error {
	var body struct {
		Model, Instructions string
		MaxTokens           int64 `json:"max_output_tokens"`
		Tools               []function
		Input               []item
	}
	if err := json.Unmarshal(data, &body); err != nil {
		return err
	}
	r.Model, r.MaxTokens, r.System = body.Model, body.MaxTokens, body.Instructions
	if err := p.addTools(r, "", body.Tools...); err != nil {
		return err
	}
	r.extend(body.Instructions, true)
	for i, it := range body.Input {
		if err := p.add(r, it); err != nil {
			return fmt.Errorf("input[%d]: %w", i, err)
		}
		r.extend(it, true)
	}
	return nil
}

func (p responses) add(r *Request, it item) error {
	switch cmp.Or(it.Type, "message") {
	case "additional_tools":
		return p.addTools(r, "", it.Tools...)
	case "message":
		if it.Role == "developer" && len(r.Messages) == 0 {
			r.System += it.Content.String()
			return nil
		}
		if it.Role == "developer" {
			it.Role = "user"
		}
		if text := it.Content.String(); text != "" {
			r.addText(it.Role, text)
		}
		return r.addImages(it.Content)
	case "reasoning":
		if it.Encrypted != r.sign(it.Summary.String()) {
			return errors.New("the encrypted content could not be verified")
		}
		r.message("assistant").thinking = it.Summary.String()
	case "function_call", "custom_tool_call":
		m := r.message("assistant")
		m.Calls = append(m.Calls, Call{it.CallID, it.Name, it.Arguments + it.Input})
	case "function_call_output", "custom_tool_call_output":
		return r.addResult(it.CallID, it.Output.String())
	default:
		return fmt.Errorf("invalid type %q", it.Type)
	}
	return nil
}

func (responses) events(a answer) []event {
	var events []event
	send := func(name string, data object) {
		data["sequence_number"] = len(events)
		events = append(events, typed(name, data))
	}
	output := []object{}
	response := func(status string, usage, incomplete any) object {
		return object{"response": object{"id": "resp_" + a.id, "object": "response", "model": a.model, "status": status,
			"output": output, "usage": usage, "error": nil, "incomplete_details": incomplete}}
	}
	emit := func(kind, deltaEvent, text string, whole object) {
		index := len(output)
		id := fmt.Sprintf("item_%s_%d", a.id, index)
		begun := object{"id": id, "type": kind}
		maps.Copy(begun, map[string]object{"message": {"role": "assistant", "content": []any{}}, "reasoning": {"summary": []any{}}}[kind])
		send("response.output_item.added", object{"output_index": index, "item": begun})
		for piece := range pieces(text) {
			send(deltaEvent, object{"output_index": index, "item_id": id, "delta": piece})
		}
		whole["id"], whole["type"] = id, kind
		send("response.output_item.done", object{"output_index": index, "item": whole})
		output = append(output, whole)
	}

	send("response.created", response("in_progress", nil, nil))
	if a.Thinking != "" {
		emit("reasoning", "response.reasoning_summary_text.delta", a.Thinking,
			object{"summary": []object{{"type": "summary_text", "text": a.Thinking}}, "encrypted_content": a.signature})
	}
	if a.Text != "" {
		emit("message", "response.output_text.delta", a.Text,
			object{"role": "assistant", "status": "completed", "content": []object{{"type": "output_text", "text": a.Text, "annotations": []any{}}}})
	}
	for _, call := range a.Calls {
		whole := object{"call_id": call.ID, "name": call.Name, "status": "completed"}
		if namespace, name, ok := strings.Cut(call.Name, "."); ok {
			whole["namespace"], whole["name"] = namespace, name
		}
		if slices.Contains(a.freeform, call.Name) {
			whole["input"] = call.Arguments
			emit("custom_tool_call", "response.custom_tool_call_input.delta", call.Arguments, whole)
		} else {
			whole["arguments"] = call.Arguments
			emit("function_call", "response.function_call_arguments.delta", call.Arguments, whole)
		}
	}
	u := a.usage
	usage := object{"input_tokens": u.prompt(), "input_tokens_details": cacheDetails(u), "output_tokens": u.Output, "total_tokens": u.prompt() + u.Output}
	if a.Stop == Finished {
		send("response.completed", response("completed", usage, nil))
	} else {
		reason := map[Stop]string{OutOfTokens: "max_output_tokens", Refused: "content_filter"}[a.Stop]
		send("response.incomplete", response("incomplete", usage, object{"reason": reason}))
	}
	return events
}

func (p responses) document(a answer) object {
	events := p.events(a)
	return events[len(events)-1].data.(object)["response"].(object)
}

func (responses) overloaded() event {
	return typed("response.failed", object{"response": object{"id": "resp_scripted", "object": "response", "status": "failed",
		"error": object{"code": "server_error", "message": "The server is overloaded."}}})
}
