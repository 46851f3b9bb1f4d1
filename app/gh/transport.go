package gh

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

// defaultPause is GitHub's advice for a limit that names no time.
const defaultPause = time.Minute

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// buffered reads each reply to its end, within the time limit. The cache keeps only replies that were.
// Neither ghinstallation nor go-github closes one that it rejects, so a client's own Timeout would hold a goroutine for each.
func buffered(next http.RoundTripper) http.RoundTripper {
	return transportFunc(func(r *http.Request) (*http.Response, error) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		reply, err := next.RoundTrip(r.WithContext(ctx))
		if err != nil {
			return nil, err
		}
		if _, err := readBody(reply); err != nil {
			return nil, err
		}
		return reply, nil
	})
}

// readBody returns a reply's body and leaves it to be read again.
func readBody(reply *http.Response) ([]byte, error) {
	body, err := io.ReadAll(reply.Body)
	err = errors.Join(err, reply.Body.Close())
	reply.Body = io.NopCloser(bytes.NewReader(body))
	return body, err
}

// revalidated makes the cache above it ask every time. GitHub lets a client
// keep refs and permissions for a minute, and charges nothing for a 304.
func revalidated(next http.RoundTripper) http.RoundTripper {
	return transportFunc(func(r *http.Request) (*http.Response, error) {
		reply, err := next.RoundTrip(r)
		if err == nil {
			reply.Header.Set("Cache-Control", "no-cache")
			reply.Header.Del("Last-Modified") // it misses a second change within a second
		}
		return reply, err
	})
}

// gate turns GitHub's rate limits into a LimitError, and sends nothing until the limit is over.
type gate struct {
	app          *App
	installation int64 // zero for the App itself
	limit        atomic.Pointer[LimitError]
}

func (g *gate) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := g.admit(r); err != nil {
		if r.Body != nil {
			_ = r.Body.Close()
		}
		return nil, err
	}
	reply, err := g.app.transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if pause := pauseFor(reply); pause > 0 {
		_ = reply.Body.Close()
		limit := &LimitError{Until: time.Now().Add(pause)}
		g.limit.Store(limit)
		if shared := g.app.shared; shared != nil {
			return nil, errors.Join(limit, shared.Pause(context.WithoutCancel(r.Context()), g.installation, limit.Until))
		}
		return nil, limit
	}
	// With this, go-github would refuse the next request by itself, in an error that no other process hears of.
	reply.Header.Del("X-RateLimit-Reset")
	return reply, nil
}

func (g *gate) admit(r *http.Request) error {
	if limit := g.limit.Load(); limit != nil && time.Now().Before(limit.Until) {
		return limit
	}
	until, err := g.app.notBefore(r, g.installation)
	if err == nil && time.Now().Before(until) {
		return &LimitError{Until: until}
	}
	return err
}

// pauseFor returns how long a reply asks the client to wait, or zero if it is no rate limit.
func pauseFor(reply *http.Response) time.Duration {
	if reply.StatusCode != http.StatusForbidden && reply.StatusCode != http.StatusTooManyRequests {
		return 0
	}
	within := func(pause time.Duration) time.Duration { return min(max(pause, time.Second), time.Hour) }
	if seconds, err := strconv.Atoi(reply.Header.Get("Retry-After")); err == nil {
		return within(time.Duration(seconds) * time.Second)
	}
	if reply.Header.Get("X-RateLimit-Remaining") == "0" {
		if reset, err := strconv.ParseInt(reply.Header.Get("X-RateLimit-Reset"), 10, 64); err == nil {
			return within(time.Until(time.Unix(reset, 0)))
		}
		return defaultPause
	}
	if body, _ := readBody(reply); reply.StatusCode == http.StatusTooManyRequests || bytes.Contains(bytes.ToLower(body), []byte("rate limit")) {
		return defaultPause
	}
	return 0
}
