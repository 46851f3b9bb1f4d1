package gh

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"
)

// LimitError means that GitHub wants no requests for a while. The request had no effect.
type LimitError struct{ Until time.Time }

func (e *LimitError) Error() string {
	return "GitHub's rate limit holds until " + e.Until.UTC().Format(time.RFC3339)
}

// RetryAt is when the limit is over.
func (e *LimitError) RetryAt() time.Time { return e.Until }

// RefusalError is a refusal that came by other means than a REST status: from GraphQL, or from git.
type RefusalError struct{ Words string }

func (e *RefusalError) Error() string { return e.Words }

// Refused reports whether GitHub turned a request down for good, and in what words.
// It is false of joined errors if one is an outage or a limit: that request has to be sent again.
func Refused(err error) (words string, refused bool) {
	if mayPass(err) {
		return "", false
	}
	return refusalIn(err)
}

func mayPass(err error) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		switch err := err.(type) {
		case interface{ Unwrap() []error }:
			return slices.ContainsFunc(err.Unwrap(), mayPass)
		case *LimitError, *url.Error, *github.ErrorResponse:
			_, refused := refusalIn(err)
			return !refused
		}
	}
	return false
}

func refusalIn(err error) (words string, refused bool) {
	if refusal, ok := errors.AsType[*RefusalError](err); ok {
		return refusal.Words, true
	}
	if token, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && token.Response != nil {
		return "The App is no longer installed here, or is suspended.", final(token.Response.StatusCode)
	}
	reply, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok || !final(reply.Response.StatusCode) {
		return "", false
	}
	parts := []string{reply.Message}
	for _, detail := range reply.Errors {
		parts = append(parts, detail.Message)
	}
	return strings.TrimSpace(strings.Join(parts, "\n")), true
}

// final leaves out 401, after which a new token is taken, and 408.
func final(status int) bool {
	return status/100 == 4 && status != http.StatusUnauthorized && status != http.StatusRequestTimeout
}

// HasStatus reports whether err is a REST reply with one of the statuses.
func HasStatus(err error, statuses ...int) bool {
	reply, ok := errors.AsType[*github.ErrorResponse](err)
	return ok && slices.Contains(statuses, reply.Response.StatusCode)
}

func notFound(err error) bool { return HasStatus(err, http.StatusNotFound) }

// GaveUp reports whether err is one of the replies that GitHub gives to a request that takes it too long.
func GaveUp(err error) bool {
	return HasStatus(err, http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout)
}
