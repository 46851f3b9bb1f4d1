package hub

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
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
	if failure != nil && failure.Times > 0 {
		if failure.Times--; failure.Times == 0 {
			h.dropFailure(failure)
		}
	}
	return failure
}

func (f *Failure) response() *response {
	reply := newResponse()
	for name, value := range f.Header {
		reply.header.Set(name, value)
	}
	status := cmp.Or(f.Status, http.StatusBadGateway)
	writeError(reply, refuse(status, "%s", cmp.Or(f.Message, http.StatusText(status))))
	return reply
}
