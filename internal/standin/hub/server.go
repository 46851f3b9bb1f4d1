package hub

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	restPrefix  = "/api/v3"
	graphQLPath = "/api/graphql"

	maxAPIBody = 25 << 20
	maxGitBody = 512 << 20
)

// Request is one request that the stand-in answered: REST, GraphQL or git.
type Request struct {
	Actor  string // the caller's login; empty without valid credentials
	Method string
	Path   string // decoded; REST paths are relative to APIURL, as in /repos/acme/calc/pulls
	Query  url.Values
	Body   string    // of REST and GraphQL requests
	Status int       // 0 if the connection was cut
	At     time.Time // of the answer
}

// Exchange is a REST request with its reply.
type Exchange struct {
	Request     *http.Request // its URL is relative to APIURL, and its body has been read
	RequestBody []byte
	Status      int
	Header      http.Header
	Body        []byte
	Injected    bool // the reply comes from Fail
}

// Requests lists the requests answered so far, oldest first.
func (h *Hub) Requests() []Request {
	defer h.read()()
	return slices.Clone(h.requests)
}

// response holds a reply back until the request's every effect is in place.
type response struct {
	status int
	header http.Header
	body   bytes.Buffer
}

func newResponse() *response { return &response{status: http.StatusOK, header: http.Header{}} }

func (r *response) Header() http.Header         { return r.header }
func (r *response) WriteHeader(status int)      { r.status = status }
func (r *response) Write(p []byte) (int, error) { return r.body.Write(p) }

func (h *Hub) serve(w http.ResponseWriter, r *http.Request) {
	h.busy.RLock()
	defer h.busy.RUnlock()
	if h.running.Err() != nil {
		panic(http.ErrAbortHandler)
	}

	isREST := strings.HasPrefix(r.URL.Path, restPrefix+"/")
	isWeb := !isREST && r.URL.Path != graphQLPath
	handler, limit := h.serveGraphQL, int64(maxAPIBody)
	if isWeb {
		handler, limit = h.web.ServeHTTP, maxGitBody
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if err != nil {
		writeError(w, refuse(http.StatusRequestEntityTooLarge, "%v", err))
		return
	}
	// net/http/cgi refuses a chunked body, which is how git sends a large push.
	r = r.Clone(r.Context())
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	if isREST {
		handler = h.rest.ServeHTTP
		r.URL.Path = strings.TrimPrefix(r.URL.Path, restPrefix)
		r.URL.RawPath = strings.TrimPrefix(r.URL.RawPath, restPrefix)
	}

	reply := newResponse()
	failure := h.takeFailure(r)
	if failure == nil || failure.AfterEffect {
		handler(reply, r)
	}
	if failure != nil {
		reply = failure.response()
	}

	if isREST && h.options.Inspect != nil {
		h.options.Inspect(Exchange{
			Request: r, RequestBody: body, Injected: failure != nil,
			Status: reply.status, Header: reply.header, Body: reply.body.Bytes(),
		})
	}
	if isWeb {
		body = nil
	}
	h.log(r, body, reply.status)
	if failure != nil {
		select {
		case <-time.After(failure.Hang):
		case <-r.Context().Done():
		}
		if failure.Cut {
			panic(http.ErrAbortHandler)
		}
	}
	maps.Copy(w.Header(), reply.header)
	w.WriteHeader(reply.status)
	_, _ = reply.body.WriteTo(w) // the client may have left
}

func (h *Hub) log(r *http.Request, body []byte, status int) {
	defer h.change()()
	who, _ := h.authenticate(r) // bad credentials are logged as nobody
	h.requests = append(h.requests, Request{
		Actor: cmp.Or(who, &caller{}).login(), Method: r.Method, Path: r.URL.Path,
		Query: r.URL.Query(), Body: string(body), Status: status, At: time.Now(),
	})
}
