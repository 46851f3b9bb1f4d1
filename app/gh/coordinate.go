package gh

import (
	"context"
	"net"
	"net/http"
	"path"
	"slices"
	"time"
)

// Coordinator is what all of the App's processes know together, and still know after a restart.
type Coordinator interface {
	// Standing returns an error if another process may have taken over this one's work.
	Standing(ctx context.Context) error
	Pause(ctx context.Context, installation int64, until time.Time) error
	PausedUntil(ctx context.Context, installation int64) (time.Time, error)
	// Pace counts a write, or else returns when to ask again.
	Pace(ctx context.Context, installation int64, now time.Time, aMinute, anHour int) (notBefore time.Time, err error)
}

// Coordinate makes every process keep to a rate limit that one of them has met,
// and to anHour comments, reviews and pull requests for each installation, unless
// that is zero. It must be called before the first request.
func (a *App) Coordinate(shared Coordinator, anHour int) {
	a.shared, a.anHour = shared, anHour
	dial := a.transport.DialContext
	a.transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return fencedConn{conn, shared}, nil
	}
}

// fencedConn asks at the last moment whether this process may still speak.
// GitHub cannot refuse a write for being stale, so it must not be sent.
type fencedConn struct {
	net.Conn
	shared Coordinator
}

func (c fencedConn) Write(data []byte) (int, error) {
	if err := c.shared.Standing(context.Background()); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}

// notBefore returns when a request may be sent. Checks are never paced: people wait for them.
func (a *App) notBefore(r *http.Request, installation int64) (time.Time, error) {
	if a.shared == nil {
		return time.Time{}, nil
	}
	now := time.Now()
	until, err := a.shared.PausedUntil(r.Context(), installation)
	createsContent := r.Method == http.MethodPost && slices.Contains([]string{"comments", "replies", "reviews", "pulls"}, path.Base(r.URL.Path))
	if err != nil || now.Before(until) || !createsContent || a.anHour == 0 {
		return until, err
	}
	// GitHub allows 80 in a minute and 500 in an hour.
	return a.shared.Pace(r.Context(), installation, now, max(a.anHour*80/500, 1), a.anHour)
}
