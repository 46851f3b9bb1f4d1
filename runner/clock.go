package runner

import (
	"context"
	"errors"
	"sync"
	"time"
)

var errWallClock = errors.New("the wall clock ran out")

// clock counts the holders' time, and stands still while the host checks. It is safe for concurrent use.
type clock struct {
	mu          sync.Mutex
	limit, used time.Duration
	since       time.Time // zero while it stands still
	alarm       *time.Timer
}

// start returns a context that ends when the time is up, and a function that stops the clock.
func (c *clock) start(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.since, c.alarm = time.Now(), time.AfterFunc(c.limit-c.used, func() { cancel(errWallClock) })
	return ctx, func() {
		c.stop()
		cancel(nil)
	}
}

func (c *clock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.alarm.Stop(); !c.since.IsZero() {
		c.used, c.since = c.used+time.Since(c.since), time.Time{}
	}
}

// pause stops a running clock, and returns the function that starts it again.
func (c *clock) pause() func() {
	c.stop()
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.since = time.Now()
		c.alarm.Reset(c.limit - c.used)
	}
}

// setBack is for a clock that stands still.
func (c *clock) setBack(used time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used = used
}

func (c *clock) elapsed() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.since.IsZero() {
		return c.used
	}
	return c.used + time.Since(c.since)
}

func (c *clock) spent() bool { return c.elapsed() >= c.limit }
