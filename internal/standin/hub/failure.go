package hub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Failure makes matching requests fail, whether REST, GraphQL or git.
type Failure struct {
	Method      string            // empty matches any
	Path        string            // matches a Request.Path that contains it
	Times       int               // how many requests fail; 0 is all, until stopped
	Status      int               // default: 502
	Message     string            // default: the status's text
	Header      map[string]string // such as Retry-After
	AfterEffect bool              // the request takes effect and only its reply is lost
	Hang        time.Duration     // how long the reply is held back, unless the client leaves first
	Cut         bool              // the connection is then cut, with no reply

	page string // of GitHub's documentation, by which clients tell a secondary limit
}

// SecondaryLimit is the failure, with 403 or 429, of a client that asks too much at once.
func SecondaryLimit(status int, retryAfter time.Duration) Failure {
	return Failure{
		Status: status, Header: map[string]string{"Retry-After": fmt.Sprint(int(retryAfter.Seconds()))},
		Message: "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
		page:    "/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
	}
}

// PrimaryLimit is the failure of a client that has used up its hour's requests. It has no Retry-After.
func PrimaryLimit(reset time.Time) Failure {
	return Failure{
		Status: http.StatusForbidden, Message: "API rate limit exceeded for installation.",
		Header: map[string]string{"X-RateLimit-Limit": "5000", "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": fmt.Sprint(reset.Unix() + 1)},
	}
}

// Fail injects a failure. The function it returns takes it away.
func (h *Hub) Fail(failure Failure) (stop func()) {
	defer h.change()()
	h.failures = append(h.failures, &failure)
	return func() {
		defer h.change()()
		h.dropFailure(&failure)
	}
}

func (h *Hub) dropFailure(failure *Failure) {
	h.failures = slices.DeleteFunc(h.failures, func(f *Failure) bool { return f == failure })
}

func (h *Hub) takeFailure(r *http.Request) *Failure {
	defer h.read()()
	failure := find(h.failures, func(f *Failure) bool {
		return cmp.Or(f.Method, r.Method) == r.Method && strings.Contains(r.URL.Path, f.Path)
	})
	if failure == nil && h.chaos != nil {
		if who, err := h.authenticate(r); err == nil {
			return h.randomFailure(who)
		}
	}
	if failure != nil && failure.Times > 0 {
		if failure.Times--; failure.Times == 0 {
			h.dropFailure(failure)
		}
	}
	return failure
}

func (f *Failure) response() *response {
	reply := newResponse()
	if f.Cut {
		reply.status = 0
		return reply
	}
	for name, value := range f.Header {
		reply.header.Set(name, value)
	}
	status := cmp.Or(f.Status, http.StatusBadGateway)
	writeError(reply, &refusal{status: status, message: cmp.Or(f.Message, http.StatusText(status)), page: f.page})
	return reply
}
