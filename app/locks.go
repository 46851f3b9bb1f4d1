package app

import (
	"context"
	"sync"
)

// What can be locked, in the order in which locks are taken.
type (
	issueKey struct {
		repository int64
		number     int
	}
	jobKey    string
	commitKey string
	mirrorKey int64
)

// locks lets one task at a time act on a thing. One process works the queues, so memory will do.
type locks struct {
	held sync.Map // key to a channel that is closed on release
}

func (l *locks) take(ctx context.Context, key any) (release func(), err error) {
	mine := make(chan struct{})
	for {
		holder, taken := l.held.LoadOrStore(key, mine)
		if !taken {
			return func() {
				l.held.Delete(key)
				close(mine)
			}, nil
		}
		select {
		case <-holder.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
