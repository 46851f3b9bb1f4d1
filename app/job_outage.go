package app

import (
	"context"
	"errors"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
)

const (
	// patience is how long a job keeps its worker while it waits for an outage to end.
	patience = 30 * time.Minute
	// briefLimit is the same for a rate limit, under which other installations could use the worker.
	briefLimit = time.Minute
)

// patiently tries until it gets an answer, a fault or a refusal. It never ends a job for want
// of GitHub: one that would wait too long goes back to its queue, and on from where it is.
func patiently[T any](ctx context.Context, try func() (T, error)) (T, error) {
	r, running := ctx.Value(ownRunKey{}).(*run)
	began := time.Now()
	for backOff := 250 * time.Millisecond; ; backOff = min(2*backOff, 30*time.Second) {
		value, err := try()
		_, refused := gh.Refused(err)
		_, worded := errors.AsType[*fault.Fault](err)
		if err == nil || refused || worded || !running {
			return value, err
		}
		pause := backOff
		if limit, limited := errors.AsType[*gh.LimitError](err); limited {
			pause = max(time.Until(limit.Until), time.Millisecond)
		}
		if pause > briefLimit || time.Since(began) > patience {
			r.cancel(err)
		}
		if ctx.Err() == nil {
			r.log.Warn("a job waits for GitHub", "for", pause.Round(time.Millisecond).String(), "error", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return value, context.Cause(ctx)
		}
	}
}

// ownRunKey holds the run that a context belongs to.
type ownRunKey struct{}

// public words an error for a comment.
func public(err error) *fault.Fault {
	_, worded := errors.AsType[*fault.Fault](err)
	if words, refused := gh.Refused(err); refused && !worded {
		return fault.New("GitHub refused a request that the job needs.").
			Then("Ask Fencepost's operator to run `fencepost doctor`. %s", relabel).With(words)
	}
	return fault.Public(err)
}
