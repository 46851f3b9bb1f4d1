package app

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
)

// patience is how long a job that cannot go on without GitHub waits for it, not counting rate limits.
const patience = time.Hour

// patiently tries until it gets an answer, a fault or a refusal, or until patience runs out.
func patiently[T any](ctx context.Context, try func() (T, error)) (T, error) {
	deadline := time.Now().Add(patience)
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 30*time.Second) {
		value, err := try()
		_, refused := gh.Refused(err)
		_, worded := errors.AsType[*fault.Fault](err)
		if err == nil || refused || worded || time.Now().After(deadline) {
			return value, err
		}
		if limit, limited := errors.AsType[*gh.LimitError](err); limited {
			pause = max(time.Until(limit.Until), time.Millisecond)
			deadline = deadline.Add(pause)
		}
		if log, ok := ctx.Value(logKey{}).(*slog.Logger); ok && ctx.Err() == nil {
			log.Warn("a job waits for GitHub", "for", pause, "error", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return value, context.Cause(ctx)
		}
	}
}

// logKey holds the log of the job that is being run.
type logKey struct{}

// public words an error for a comment.
func public(err error) *fault.Fault {
	_, worded := errors.AsType[*fault.Fault](err)
	if words, refused := gh.Refused(err); refused && !worded {
		return fault.New("GitHub refused a request that the job needs.").
			Then("Ask Fencepost's operator to run `fencepost doctor`. %s", relabel).With(words)
	}
	return fault.Public(err)
}
