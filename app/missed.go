package app

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/fencepost/fencepost/app/gh"
)

const (
	// redeliveryWindow is how long GitHub keeps a delivery.
	redeliveryWindow = 3 * 24 * time.Hour
	// listingLag is how much of GitHub's list is read again, since an attempt may appear in it late.
	listingLag = 2 * time.Minute
)

// askForMissed has GitHub send again what it could not deliver. An attempt that
// fails in its turn is a new entry in GitHub's list, and so is found by the next search.
func (a *App) askForMissed(ctx context.Context) error {
	release, err := a.locks.take(ctx, searchKey{})
	if err != nil {
		return err
	}
	defer release()
	since, err := a.store.SearchedUpTo(ctx, a.operator.App.ID)
	if err != nil {
		return err
	}
	attempts, err := a.github.AttemptsSince(ctx, since)
	if len(attempts) == 0 {
		return err
	}
	settled := map[string]bool{}
	for _, attempt := range attempts {
		// The newest attempt decides: an earlier one may have been answered by something else at the address.
		_, hasNewer := settled[attempt.GUID]
		settled[attempt.GUID] = settled[attempt.GUID] || !hasNewer && settles(attempt) || time.Since(attempt.At) > redeliveryWindow
	}
	for _, attempt := range slices.Backward(attempts) {
		if settled[attempt.GUID] {
			continue
		}
		settled[attempt.GUID] = true
		if err := a.askAgain(ctx, attempt); err != nil {
			// After a long outage GitHub's limits end a search early, and the next must get further.
			return errors.Join(err, a.store.Searched(ctx, a.operator.App.ID, earliest(attempt.At, attempts[0].At.Add(-listingLag))))
		}
	}
	return a.store.Searched(ctx, a.operator.App.ID, attempts[0].At.Add(-listingLag))
}

var hopeless = []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType}

func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }

// settles reports whether an attempt was taken, or was refused for what its payload is.
func settles(attempt gh.Attempt) bool {
	return attempt.Status/100 == 2 || slices.Contains(hopeless, attempt.Status)
}

func (a *App) askAgain(ctx context.Context, attempt gh.Attempt) error {
	// It may be that only the answer was lost.
	if accepted, err := a.store.Accepted(ctx, attempt.GUID); accepted || err != nil {
		return err
	}
	err := a.github.Redeliver(ctx, attempt.ID)
	if _, refused := gh.Refused(err); refused {
		a.log.Error("GitHub will not send a missed delivery again", "delivery", attempt.GUID, "error", err)
		return nil
	} else if err == nil {
		a.log.Info("asked for a missed delivery", "delivery", attempt.GUID, "status", attempt.Status)
		a.metrics.redeliveries.Inc()
	}
	return err
}
