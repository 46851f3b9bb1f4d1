package store

import (
	"context"
	"errors"
	"sync"
	"time"
)

const largestBatch = 256

// batcher lets the deliveries that arrive during one commit share the next, and its wait for the disk.
type batcher struct {
	mu     sync.Mutex
	newest *batch // nil while nothing is being stored
}

type batch struct {
	tasks map[string]Task // by GUID
	order []string
	shut  bool

	over  chan struct{}
	fresh map[string]bool
	err   error
}

// add returns once the delivery's batch is committed. The first to join a batch commits it, after the batch before.
func (i *batcher) add(guid string, task Task, commit func(*batch) error) (fresh bool, err error) {
	i.mu.Lock()
	before := i.newest
	if before == nil || before.shut || len(before.order) == largestBatch {
		i.newest = &batch{tasks: map[string]Task{}, fresh: map[string]bool{}, over: make(chan struct{})}
	}
	b := i.newest
	_, repeated := b.tasks[guid]
	if !repeated {
		b.tasks[guid], b.order = task, append(b.order, guid)
	}
	i.mu.Unlock()

	if b != before {
		if before != nil {
			<-before.over
		}
		i.finish(b, commit)
	}
	<-b.over
	return b.err == nil && b.fresh[guid] && !repeated, b.err
}

// finish ends the batch even if commit panics, which the HTTP server would survive.
func (i *batcher) finish(b *batch, commit func(*batch) error) {
	i.mu.Lock()
	b.shut = true
	i.mu.Unlock()
	defer func() {
		i.mu.Lock()
		if i.newest == b {
			i.newest = nil
		}
		i.mu.Unlock()
		close(b.over)
	}()
	b.err = errPanicked
	b.err = commit(b)
}

var errPanicked = errors.New("the commit panicked")

// awaitLull returns when no delivery is waiting to be stored, or when its patience or ctx ends.
func (i *batcher) awaitLull(ctx context.Context, patience time.Duration) {
	impatient := time.After(patience)
	for {
		i.mu.Lock()
		b := i.newest
		i.mu.Unlock()
		if b == nil {
			return
		}
		select {
		case <-b.over:
		case <-impatient:
			return
		case <-ctx.Done():
			return
		}
	}
}
