package gh

import (
	"context"
	"net/http"
	"path"
	"sync/atomic"
	"time"
)

const (
	// tokenLag is how long a new token may be unknown to some of GitHub's servers. They then answer as if it had no rights.
	tokenLag   = 5 * time.Second
	firstPause = 250 * time.Millisecond
)

// newness tells a token that GitHub has yet to learn of from one that it refuses. Another new one would meet the same.
type newness struct{ since atomic.Pointer[time.Time] }

func (n *newness) begin() { n.since.Store(new(time.Now())) }

// end is for when the token has worked.
func (n *newness) end() { n.since.Store(nil) }

// outwait pauses, and reports true, if the token is new enough to be worth another try.
func (n *newness) outwait(ctx context.Context) bool {
	since := n.since.Load()
	if since == nil || time.Since(*since) >= tokenLag {
		return false
	}
	select {
	case <-time.After(min(max(time.Since(*since), firstPause), tokenLag-time.Since(*since))):
		return true
	case <-ctx.Done():
		return false
	}
}

// signedInTransport carries an installation's requests for a token, and those that use one.
type signedInTransport struct {
	next   http.RoundTripper
	forget func() // is called when the token has lapsed
	token  newness
}

func (t *signedInTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	for {
		reply, err := t.next.RoundTrip(r)
		switch {
		case err != nil:
			return nil, err
		case path.Base(r.URL.Path) == "access_tokens" && r.Method == http.MethodPost:
			t.token.begin()
			return reply, nil
		case reply.StatusCode < http.StatusBadRequest:
			t.token.end()
			return reply, nil
		case reply.StatusCode != http.StatusUnauthorized && reply.StatusCode != http.StatusForbidden:
			return reply, nil
		case !t.token.outwait(r.Context()):
			if reply.StatusCode == http.StatusUnauthorized {
				t.forget()
			}
			return reply, nil
		}
		_ = reply.Body.Close()
		if r = r.Clone(r.Context()); r.GetBody != nil {
			if r.Body, err = r.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}
