package gateway

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
)

// responsesAPI speaks OpenAI's Responses protocol, the only one over which its
// current models both reason and call tools.
type responsesAPI struct{ service responses.ResponseService }

func newResponses(address, key string) *responsesAPI {
	return &responsesAPI{responses.NewResponseService(openAIOptions(address, key)...)}
}

func (a *responsesAPI) stream(ctx context.Context, req request, seen *tally) (Reply, error) {
	events := a.service.NewStreaming(ctx, responsesParams(req), option.WithHTTPClient(req.client))
	defer func() { _ = events.Close() }()

	var items []responses.ResponseOutputItemUnion
	for events.Next() {
		event := events.Current()
		seen.streamedBytes += int64(len(event.Delta))
		if u := event.Response.Usage; u.InputTokens > 0 {
			seen.usage = openAIUsage(u.InputTokens, u.InputTokensDetails.CachedTokens, u.InputTokensDetails.CacheWriteTokens, u.OutputTokens)
			seen.final = true
		}
		switch event.Type {
		case "response.output_item.done":
			if event.Item.Type == "" {
				return Reply{}, errors.New("the stream has an item with no type")
			}
			items = append(items, event.Item)
		case "response.completed":
			return responsesReply(items)
		case "response.incomplete":
			if event.Response.IncompleteDetails.Reason == "content_filter" {
				return Reply{}, errDeclined
			}
			return Reply{}, ErrReplyTooLong
		case "response.failed":
			return Reply{}, &rejection{body: event.Response.Error.RawJSON()}
		case "error":
			return Reply{}, &rejection{body: event.RawJSON()}
		}
	}
	return Reply{}, brokenOpenAIStream(events.Err())
}

func responsesReply(items []responses.ResponseOutputItemUnion) (Reply, error) {
	var reply Reply
	for _, item := range items {
		switch item.Type {
		case "function_call":
			reply.Calls = append(reply.Calls, Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments.OfString})
		case "message":
			for _, part := range item.Content {
				if part.Type == "refusal" {
					return Reply{}, errDeclined
				}
				reply.Text += part.Text
			}
		}
		reply.replay = append(reply.replay, json.RawMessage(item.RawJSON()))
	}
	return reply, nil
}

// responsesParams asks the provider to store nothing: reasoning travels, encrypted, in the replayed items.
func responsesParams(req request) responses.ResponseNewParams {
	params := responses.ResponseNewParams{
		Model:           req.model.name,
		Instructions:    openai.String(req.system),
		MaxOutputTokens: openai.Int(req.maxOutput),
		PromptCacheKey:  openai.String(req.id),
		Store:           openai.Bool(false),
	}
	for _, tool := range req.tools {
		function := responses.ToolParamOfFunction(tool.Name, tool.Schema(), false)
		function.OfFunction.Description = openai.String(tool.Description)
		params.Tools = append(params.Tools, function)
	}
	var input responses.ResponseInputParam
	for _, e := range req.exchanges {
		for _, r := range e.results {
			output := responses.ResponseInputItemParamOfFunctionCallOutput(r.Text)
			output.OfFunctionCallOutput.CallID = openai.String(r.CallID)
			input = append(input, output)
		}
		for _, text := range e.texts {
			input = append(input, responses.ResponseInputItemParamOfMessage(text, responses.EasyInputMessageRoleUser))
		}
		for _, image := range e.images {
			part := responses.ResponseInputContentParamOfInputImage(responses.ResponseInputImageDetailAuto)
			part.OfInputImage.ImageURL = openai.String(dataURL(image))
			input = append(input, responses.ResponseInputItemParamOfMessage(responses.ResponseInputMessageContentListParam{part}, responses.EasyInputMessageRoleUser))
		}
		for _, raw := range e.reply.replay {
			input = append(input, param.Override[responses.ResponseInputItemUnionParam](raw))
		}
	}
	params.Input.OfInputItemList = input
	return params
}
