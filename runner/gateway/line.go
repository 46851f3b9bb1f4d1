package gateway

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

const (
	maxStreamBytes    = 64 << 20 // several times the longest reply, with each token in an event of its own
	maxRejectionBytes = 8 << 10
)

var (
	errStalled  = errors.New("the server went silent")
	errNoStream = errors.New("the server answered with a document instead of a stream")
)

// line carries one request beneath either SDK or the proxy. It ends a request that goes
// silent, bounds the answer, and gives every provider's errors one shape. A
// redirect is such an error, so a key goes to no other address.
type line struct {
	silence  time.Duration
	document bool // JSON is expected, in place of a stream
	alarm    *time.Timer
	cancel   context.CancelCauseFunc
	sent     atomic.Bool // the request left this host, so it may be billed
}

func watch(ctx context.Context, silence time.Duration) (context.Context, *line) {
	ctx, cancel := context.WithCancelCause(ctx)
	l := &line{silence: silence, cancel: cancel, alarm: time.AfterFunc(silence, func() { cancel(errStalled) })}
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { l.sent.Store(true) }}), l
}

func (l *line) close() {
	l.alarm.Stop()
	l.cancel(nil)
}

func (l *line) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if res.StatusCode >= http.StatusMultipleChoices {
		body, _ := io.ReadAll(io.LimitReader(res.Body, maxRejectionBytes)) // the status is enough to go on
		return nil, errors.Join(&rejection{res.StatusCode, res.Header, string(body)}, res.Body.Close())
	}
	if media, _, _ := mime.ParseMediaType(res.Header.Get("Content-Type")); media == "text/html" || media == "application/json" && !l.document {
		return nil, errors.Join(errNoStream, res.Body.Close())
	}
	res.Body = watchedBody{http.MaxBytesReader(nil, res.Body, maxStreamBytes), l}
	return res, nil
}

type watchedBody struct {
	io.ReadCloser
	line *line
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.line.alarm.Reset(b.line.silence)
	return b.ReadCloser.Read(p)
}
