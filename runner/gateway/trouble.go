package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
)

type trouble int

const (
	outage trouble = iota
	rateLimited
	overRate // one request is more than the account may send in a minute
	overflowed
	garbled // the model wrote a tool call that its server could not parse
	badKey
	noWorkspace
	noCredit
	notFound
	notAnAPI
	declined
	badRequest
)

// mayPass reports whether a failure is worth another try. The provider's own word on that comes first.
func mayPass(err error) bool {
	if r, ok := errors.AsType[*rejection](err); ok {
		if said, err := strconv.ParseBool(r.header.Get("X-Should-Retry")); err == nil {
			return said
		}
	}
	t := diagnose(err)
	return t == outage || t == rateLimited
}

// Statuses do not tell these apart: an empty account is a 400 at Anthropic and a 429 at OpenAI.
var (
	noCreditWords = regexp.MustCompile(`(?i)insufficient_quota|credit.balance|billing_error|(spend|usage)_limit_(reached|exceeded)|specified (workspace )?API usage limits`)
	overflowWords = regexp.MustCompile(`(?i)prompt is too long|context_length_exceeded|exceed_context_size|maximum context length|exceeds? (the )?(available )?context|context size has been exceeded`)
	// These are llama.cpp's and Ollama's. They come as a 500, and quote the model, so they are looked for first.
	garbledWords = regexp.MustCompile(`Failed to parse (input at pos|tool call)|Invalid diff: |error parsing tool call`)
	// An error inside a stream has no status, and only its code to go by.
	invalidWords = regexp.MustCompile(`invalid_request_error|_mismatch"|"code": ?"\w*image\w*"`)
	limitedWords = regexp.MustCompile(`rate_limit_|slow_down`)
	// A refused image is left to invalidWords, as the work can go on without it.
	declinedWords = regexp.MustCompile(`"code": ?"(invalid_prompt|[a-z]+_policy(_violation)?)"`)
)

func diagnose(err error) trouble {
	r, ok := errors.AsType[*rejection](err)
	switch {
	case errors.Is(err, errDeclined):
		return declined
	case errors.Is(err, errNoStream):
		return notAnAPI
	case !ok:
		return outage
	case garbledWords.MatchString(r.body):
		return garbled
	case r.status == http.StatusPaymentRequired, noCreditWords.MatchString(r.body):
		return noCredit
	case r.tokensAMinute() > 0:
		return overRate
	case strings.Contains(r.body, "anthropic-workspace-id"):
		return noWorkspace
	case declinedWords.MatchString(r.body):
		return declined
	case r.status == http.StatusRequestEntityTooLarge, overflowWords.MatchString(r.body):
		return overflowed
	case r.status == 0 && limitedWords.MatchString(r.body):
		return rateLimited
	case r.status == 0 && invalidWords.MatchString(r.body):
		return badRequest
	}
	switch r.status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return badKey
	case http.StatusNotFound:
		return notFound
	case http.StatusTooManyRequests:
		return rateLimited
	case 0, http.StatusRequestTimeout, http.StatusConflict:
		return outage
	}
	switch {
	case r.status >= http.StatusInternalServerError:
		return outage
	case r.status >= http.StatusBadRequest:
		return badRequest
	}
	return notAnAPI
}

// explain wraps a fault, which is public and so quotes nothing from the
// provider, together with the detail for the operator's log.
func (m *Model) explain(t trouble, err error) error {
	detail := m.redact(err.Error())
	if kind := map[trouble]error{badRequest: ErrRejected, overflowed: ErrContextFull, overRate: ErrContextFull}[t]; kind != nil {
		return fmt.Errorf("%w (%w: %s)", m.fault(t), kind, detail)
	}
	return fmt.Errorf("%w (%s)", m.fault(t), detail)
}

func (m *Model) redact(text string) string {
	if m.key == "" {
		return text
	}
	return strings.ReplaceAll(text, m.key, "[key]")
}

func (m *Model) fault(t trouble) *fault.Fault {
	switch t {
	case badKey:
		return fault.New("The model's provider refused the key, or its use of %q.", m.name).
			Then("The operator should check the key in the variable that the holder's `api_key_env` names.")
	case noWorkspace:
		return fault.New("The key at Anthropic is not tied to one workspace, and the holder names no valid one.").
			Then("The operator should set the holder's `workspace_id`, which starts with `wrkspc_`, or use a key that was made for one workspace.")
	case overRate:
		return fault.New("One request is more than the account at the model's provider may send in a minute.").
			Then("The operator should raise the account's rate limit, or set the holder's `context_tokens` below it.")
	case overflowed:
		return fault.New("The conversation does not fit the context of %q.", m.name).
			Then("Shorten the statement and the repository's guidance, or have the operator set the holder's `context_tokens` to what the model takes.")
	case noCredit:
		return fault.New("The account at the model's provider is out of credit or has reached its spending limit.").
			Then("The operator should add credit or raise the limit; then start the job again.")
	case notFound:
		return fault.New("The model's server does not know the model %q, or the address it was asked at.", m.name).
			Then("The operator should check the holder's `model`, and its `base_url` if it has one.")
	case notAnAPI:
		return fault.New("The model's server answered with a page or a redirect instead of a stream.").
			Then("The operator should check the holder's `base_url` and `provider`.")
	case declined:
		return fault.New("The model %q declined to do this work.", m.name).
			Then("Reword the statement, or use another holder.")
	case badRequest, garbled:
		return fault.New("The model's server rejected the request for %q.", m.name).
			Then("The operator should read the server's reason in the log, and check that the model can call tools.")
	case rateLimited:
		return fault.New("The model's provider kept refusing calls for going over its rate limit.").
			Then("Start the job again in a while, or have the operator run fewer jobs at once.")
	default:
		return fault.New("The model's server could not be reached or kept failing.").
			Then("Start the job again in a while; if it lasts, the operator should check the log and the holder's `base_url`.")
	}
}
