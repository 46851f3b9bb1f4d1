package gateway

import (
	"errors"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
)

// standardTier is asked for by name, as a project's own default may be a dearer one.
const standardTier = "default"

// openAIOptions are for a single service of the SDK. Its whole client would add
// keys, headers and an address from the environment.
func openAIOptions(address, key string) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(address), option.WithAPIKey(key), option.WithMaxRetries(0)}
}

// openAIUsage takes the cached tokens out of the prompt's, which include them.
func openAIUsage(prompt, cacheRead, cacheWrite, output int64) usage {
	cacheRead, cacheWrite = sane(cacheRead), sane(cacheWrite)
	return usage{max(0, sane(prompt)-cacheRead-cacheWrite), cacheRead, cacheWrite, sane(output)}
}

func brokenOpenAIStream(err error) error {
	if failure, ok := errors.AsType[*ssestream.StreamError](err); ok {
		return &rejection{body: string(failure.Event.Data)}
	}
	return brokenStream(err)
}
