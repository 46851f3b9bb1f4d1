package app

import (
	"context"
	"fmt"
	"sync"

	"github.com/fencepost/fencepost/internal/store"
)

// What can be locked, in the order in which locks are taken.
type (
	issueKey struct {
		repository int64
		number     int
	}
	runKey    string // held by whoever runs the job
	jobKey    string
	commitKey string
	searchKey struct{} // held while missed deliveries are looked for

	// These two are about one machine's disk, and bind no other.
	mirrorKey int64
	fillKey   int64
)

// locks lets one task at a time, on any machine, act on a thing.
type locks struct {
	store *store.Store
	held  sync.Map // key to a channel that is closed on release
}

func (l *locks) take(ctx context.Context, key any) (release func(), err error) {
	releaseHere, err := l.takeHere(ctx, key)
	switch key.(type) {
	case mirrorKey, fillKey:
		return releaseHere, err
	}
	if err != nil {
		return nil, err
	}
	releaseElsewhere, err := l.store.Lock(ctx, fmt.Sprintf("%T %v", key, key))
	if err != nil {
		releaseHere()
		return nil, err
	}
	return func() {
		releaseElsewhere()
		releaseHere()
	}, nil
}

func (l *locks) takeHere(ctx context.Context, key any) (release func(), err error) {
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
