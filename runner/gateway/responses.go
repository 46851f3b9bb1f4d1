package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
)

// responsesAPI speaks OpenAI's Responses protocol, the only one over which its
// current models both reason and call tools.
type responsesAPI struct {
	service responses.ResponseService
	reasons bool // the model is known to
}

func newResponses(address, key string, reasons bool) *responsesAPI {
	return &responsesAPI{responses.NewResponseService(openAIOptions(address, key)...), reasons}
}

func (a *responsesAPI) stream(ctx context.Context, req request, seen *tally) (Reply, error) {
	events := a.service.NewStreaming(ctx, a.params(req), option.WithHTTPClient(req.client))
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

// cacheKey is the same for conversations that open alike, so that one reads the brief that was cached before a compaction.
func cacheKey(c *Conversation) string {
	texts := c.exchanges[0].texts
	return fmt.Sprintf("%x", sha256.Sum224(fmt.Append(nil, c.system, texts[:min(1, len(texts))])))
}

// params asks the provider to store nothing: reasoning travels, encrypted, in the replayed items.
func (a *responsesAPI) params(req request) responses.ResponseNewParams {
	params := responses.ResponseNewParams{
		Model:           req.model.name,
		Instructions:    openai.String(req.system),
		MaxOutputTokens: openai.Int(req.maxOutput),
		PromptCacheKey:  openai.String(cacheKey(req.Conversation)),
		Store:           openai.Bool(false),
	}
	if a.reasons { // OpenAI sends it unasked; other hosts of its models may not
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	if req.model.atListPrice {
		params.ServiceTier = standardTier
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
			// At this detail the provider scales an image down. At `auto` it may not, and the image could cost more than was set aside.
			part := responses.ResponseInputContentParamOfInputImage(responses.ResponseInputImageDetailHigh)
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
