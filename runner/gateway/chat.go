package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
)

// chatAPI speaks OpenAI's Chat Completions protocol, as compatible servers do.
type chatAPI struct {
	service openai.ChatCompletionService
	limit   *chatLimit
}

func newChat(address, key string, limit *chatLimit) *chatAPI {
	return &chatAPI{openai.NewChatCompletionService(openAIOptions(address, key)...), limit}
}

const newChatLimit = "max_completion_tokens"

// chatLimit knows under which name a server takes a reply's limit. Some silently ignore the
// new one, which would lift the cost bound. Those that want it say so, by rejecting max_tokens.
type chatLimit struct{ wantsNew atomic.Bool }

// learn reports whether a request failed for using the old name, and so is worth making again.
func (l *chatLimit) learn(err error) bool {
	r, ok := errors.AsType[*rejection](err)
	if !ok || r.status != http.StatusBadRequest || !strings.Contains(r.body, "unsupported_parameter") || !strings.Contains(r.body, "max_tokens") {
		return false
	}
	l.wantsNew.Store(true)
	return true
}

func (a *chatAPI) stream(ctx context.Context, req request, seen *tally) (Reply, error) {
	chunks := a.service.NewStreaming(ctx, a.params(req), option.WithHTTPClient(req.client))
	if a.limit.learn(chunks.Err()) {
		chunks = a.service.NewStreaming(ctx, a.params(req), option.WithHTTPClient(req.client))
	}
	defer func() { _ = chunks.Close() }()

	var draft chatDraft
	for chunks.Next() {
		chunk := chunks.Current()
		if u := chunk.Usage; u.PromptTokens > 0 {
			seen.usage = chatUsage(u.PromptTokens, u.PromptTokensDetails.CachedTokens, u.PromptTokensDetails.CacheWriteTokens, u.CompletionTokens, u.TotalTokens)
		}
		for _, choice := range chunk.Choices {
			seen.streamedBytes += int64(draft.add(choice))
		}
	}
	seen.final = draft.finish != ""
	switch {
	case draft.finish == "", draft.finish == "error":
		return Reply{}, brokenOpenAIStream(chunks.Err())
	case draft.finish == "length":
		return Reply{}, ErrReplyTooLong
	case draft.finish == "content_filter", draft.refused:
		return Reply{}, errDeclined
	}
	return draft.reply()
}

// chatUsage allows for the servers that count thinking in the total alone.
func chatUsage(prompt, cacheRead, cacheWrite, completion, total int64) usage {
	return openAIUsage(prompt, cacheRead, cacheWrite, max(completion, sane(total)-sane(prompt)))
}

func (a *chatAPI) params(req request) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{
		Model:         req.model.name,
		Messages:      []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(req.system)},
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	if a.limit.wantsNew.Load() {
		params.MaxCompletionTokens = openai.Int(req.maxOutput)
	} else {
		params.MaxTokens = openai.Int(req.maxOutput)
	}
	for _, tool := range req.tools {
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: tool.Name, Description: openai.String(tool.Description), Parameters: tool.Schema(),
		}))
	}
	for _, e := range req.exchanges {
		for _, r := range e.results {
			params.Messages = append(params.Messages, openai.ToolMessage(r.Text, r.CallID))
		}
		if len(e.texts) > 0 {
			params.Messages = append(params.Messages, chatUserMessage(e))
		}
		for _, raw := range e.reply.replay {
			params.Messages = append(params.Messages, param.Override[openai.ChatCompletionMessageParamUnion](raw))
		}
	}
	return params
}

// chatUserMessage makes one message, since many chat templates insist that roles alternate.
func chatUserMessage(e exchange) openai.ChatCompletionMessageParamUnion {
	text := strings.Join(e.texts, "\n\n")
	if len(e.images) == 0 {
		return openai.UserMessage(text)
	}
	parts := []openai.ChatCompletionContentPartUnionParam{openai.TextContentPart(text)}
	for _, image := range e.images {
		parts = append(parts, openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: dataURL(image)}))
	}
	return openai.UserMessage(parts)
}

// chatDraft gathers a reply from its chunks. The SDK's accumulator drops the
// fields in which compatible servers send thinking and expect it back.
type chatDraft struct {
	text, thinking strings.Builder
	calls          []*chatCall
	open           map[int64]*chatCall
	finish         string
	refused        bool
}

type chatCall struct {
	id, name  string
	arguments strings.Builder
	signature json.RawMessage
}

// add returns how many bytes the model wrote in this chunk.
func (d *chatDraft) add(choice openai.ChatCompletionChunkChoice) int {
	delta := choice.Delta
	var thinking string
	_ = json.Unmarshal([]byte(delta.JSON.ExtraFields["reasoning_content"].Raw()), &thinking) // mostly absent
	d.finish = cmp.Or(choice.FinishReason, d.finish)
	d.refused = d.refused || delta.Refusal != ""
	d.text.WriteString(delta.Content)
	d.thinking.WriteString(thinking)
	written := len(delta.Content) + len(thinking) + len(delta.Refusal)

	for _, part := range delta.ToolCalls {
		call := d.open[part.Index]
		// Some servers give every call the index zero.
		if call == nil || (part.Function.Name != "" && part.ID != "" && part.ID != call.id) {
			call = &chatCall{id: part.ID}
			d.calls = append(d.calls, call)
			if d.open == nil {
				d.open = map[int64]*chatCall{}
			}
			d.open[part.Index] = call
		}
		call.name = cmp.Or(call.name, part.Function.Name)
		call.arguments.WriteString(part.Function.Arguments)
		if raw := part.JSON.ExtraFields["extra_content"].Raw(); raw != "" {
			call.signature = json.RawMessage(raw)
		}
		written += len(part.Function.Name) + len(part.Function.Arguments)
	}
	return written
}

func (d *chatDraft) reply() (Reply, error) {
	reply := Reply{Text: d.text.String()}
	message := map[string]any{"role": "assistant", "content": reply.Text}
	if d.thinking.Len() > 0 {
		message["reasoning_content"] = d.thinking.String()
	}
	var calls []any
	for _, c := range d.calls {
		call := Call{ID: cmp.Or(c.id, "call_"+rand.Text()), Name: cmp.Or(c.name, "unnamed"), Arguments: c.arguments.String()}
		reply.Calls = append(reply.Calls, call)
		replayed := map[string]any{"id": call.ID, "type": "function",
			"function": map[string]string{"name": call.Name, "arguments": replayedArguments(call.Arguments)}}
		if c.signature != nil {
			replayed["extra_content"] = c.signature
		}
		calls = append(calls, replayed)
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	raw, err := json.Marshal(message)
	if err != nil {
		return Reply{}, fmt.Errorf("keep the reply: %w", err)
	}
	reply.replay = []json.RawMessage{raw}
	return reply, nil
}
