package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
)

const workspaceHeader = "Anthropic-Workspace-Id"

// messagesAPI speaks Anthropic's Messages protocol.
type messagesAPI struct{ service anthropic.MessageService }

func newMessages(address, key, workspace string) *messagesAPI {
	options := []option.RequestOption{option.WithoutEnvironmentDefaults(), option.WithoutOpenTelemetry(), option.WithMaxRetries(0),
		option.WithBaseURL(strings.TrimSuffix(address, "/v1"))}
	if key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	if workspace != "" {
		options = append(options, option.WithHeader(workspaceHeader, workspace))
	}
	return &messagesAPI{anthropic.NewClient(options...).Messages}
}

func (a *messagesAPI) stream(ctx context.Context, req request, seen *tally) (Reply, error) {
	events := a.service.NewStreaming(ctx, messagesParams(req), option.WithHTTPClient(req.client))
	defer func() { _ = events.Close() }()

	var message anthropic.Message
	for events.Next() {
		event := events.Current()
		err := message.Accumulate(event)
		u := message.Usage
		seen.usage = usage{sane(u.InputTokens), sane(u.CacheReadInputTokens), sane(u.CacheCreationInputTokens), sane(u.OutputTokens)}
		seen.final = message.StopReason != ""
		seen.streamedBytes += int64(len(event.Delta.Text) + len(event.Delta.Thinking) + len(event.Delta.PartialJSON))
		if err != nil {
			return Reply{}, fmt.Errorf("read the stream: %w", err)
		}
	}
	switch message.StopReason {
	case "":
		if failure, ok := errors.AsType[*anthropic.Error](events.Err()); ok {
			return Reply{}, &rejection{body: failure.RawJSON()}
		}
		return Reply{}, brokenStream(events.Err())
	case anthropic.StopReasonMaxTokens:
		return Reply{}, ErrReplyTooLong
	case anthropic.StopReasonModelContextWindowExceeded:
		return Reply{}, req.model.explain(overflowed, errors.New(string(message.StopReason)))
	case anthropic.StopReasonRefusal:
		return Reply{}, fmt.Errorf("%w: %q", errDeclined, message.StopDetails.RawJSON())
	case anthropic.StopReasonSchemaEnforcementFailed:
		return Reply{}, errReplyGarbled
	default:
		return messagesReply(message)
	}
}

func messagesReply(message anthropic.Message) (Reply, error) {
	var reply Reply
	for _, block := range message.Content {
		replay := block.ToParam()
		switch block.Type {
		case "text":
			if strings.TrimSpace(block.Text) == "" {
				continue // the API sends such blocks, and rejects them when they come back
			}
			reply.Text += block.Text
		case "tool_use":
			reply.Calls = append(reply.Calls, Call{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
			replay.OfToolUse.Input = json.RawMessage(replayedArguments(string(block.Input)))
		}
		raw, err := json.Marshal(replay)
		if err != nil {
			return Reply{}, fmt.Errorf("keep a %q block: %w", block.Type, err)
		}
		reply.replay = append(reply.replay, raw)
	}
	return reply, nil
}

// messagesParams spends the four cache breakpoints on the system prompt, on the
// opening text (which outlives a compaction), on the end of the last request
// (which a reply of many calls would put beyond the cache's look back), and on
// the end of this one.
func messagesParams(req request) anthropic.MessageNewParams {
	breakpoint := anthropic.NewCacheControlEphemeralParam()
	params := anthropic.MessageNewParams{
		Model:     req.model.name,
		MaxTokens: req.maxOutput,
		System:    []anthropic.TextBlockParam{{Text: req.system, CacheControl: breakpoint}},
	}
	for _, tool := range req.tools {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name:        tool.Name,
			Description: anthropic.String(tool.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.Schema()),
		}})
	}
	for i, e := range req.exchanges {
		var said, replied []anthropic.ContentBlockParamUnion
		for _, r := range e.results {
			said = append(said, anthropic.NewToolResultBlock(r.CallID, r.Text, r.Failed))
		}
		for _, text := range e.texts {
			said = append(said, anthropic.NewTextBlock(text))
		}
		for _, image := range e.images {
			said = append(said, anthropic.NewImageBlockBase64(image.MediaType, encoded(image)))
		}
		for j, block := range said {
			if (i == 0 && j == 0) || (i >= len(req.exchanges)-2 && j == len(said)-1) {
				*block.GetCacheControl() = breakpoint
			}
		}
		params.Messages = append(params.Messages, anthropic.NewUserMessage(said...))

		for _, raw := range e.reply.replay {
			replied = append(replied, param.Override[anthropic.ContentBlockParamUnion](raw))
		}
		if replied != nil {
			params.Messages = append(params.Messages, anthropic.NewAssistantMessage(replied...))
		}
	}
	return params
}
