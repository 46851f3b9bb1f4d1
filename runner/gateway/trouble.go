package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
)

// rejection is an error in the provider's own words.
type rejection struct {
	status int // zero when it came as an event in the stream
	header http.Header
	body   string
}

func (r *rejection) Error() string {
	if r.status == 0 {
		return fmt.Sprintf("error in the stream: %q", r.body)
	}
	return fmt.Sprintf("HTTP %d: %q", r.status, r.body)
}

func (r *rejection) retryAfter() (time.Duration, bool) {
	value := r.header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	at, err := http.ParseTime(value)
	return max(0, time.Until(at)), err == nil
}

type trouble int

const (
	outage trouble = iota
	rateLimited
	overflowed
	garbled // the model wrote a tool call that its server could not parse
	badKey
	noCredit
	notFound
	notAnAPI
	declined
	badRequest
)

func (t trouble) passing() bool { return t == outage || t == rateLimited }

// Statuses do not tell these apart: an empty account is a 400 at Anthropic and a 429 at OpenAI.
var (
	noCreditWords = regexp.MustCompile(`(?i)insufficient_quota|credit balance|billing_error|spend_limit_reached|specified (workspace )?API usage limits`)
	overflowWords = regexp.MustCompile(`(?i)prompt is too long|context_length_exceeded|exceed_context_size|maximum context length|exceeds? (the )?(available )?context|context size has been exceeded`)
	// These are llama.cpp's and Ollama's. They come as a 500, and quote the model, so they are looked for first.
	garbledWords = regexp.MustCompile(`Failed to parse (input at pos|tool call)|Invalid diff: |error parsing tool call`)
	invalidWords = regexp.MustCompile(`invalid_request_error|invalid_prompt|_policy`)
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
	case r.status == http.StatusRequestEntityTooLarge, overflowWords.MatchString(r.body):
		return overflowed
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
	if t == badRequest {
		return fmt.Errorf("%w (%w: %s)", m.fault(t), errRejected, detail)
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
