package runner

import (
	"context"
	"errors"
	"time"
)

var errWallClock = errors.New("the wall clock ran out")

// clock counts the holder's time, and stands still while the host checks.
type clock struct {
	limit, used time.Duration
	since       time.Time
	alarm       *time.Timer
}

// start returns a context that ends when the time is up, and a function that stops the clock.
func (c *clock) start(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	c.since, c.alarm = time.Now(), time.AfterFunc(c.limit-c.used, func() { cancel(errWallClock) })
	return ctx, func() {
		c.stop()
		cancel(nil)
	}
}

func (c *clock) stop() {
	c.alarm.Stop()
	c.used += time.Since(c.since)
}

// pause stops a running clock, and returns the function that starts it again.
func (c *clock) pause() func() {
	c.stop()
	return func() {
		c.since = time.Now()
		c.alarm.Reset(c.limit - c.used)
	}
}

func (c *clock) spent() bool { return c.used >= c.limit }
