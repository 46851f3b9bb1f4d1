package gh

import (
	"context"
	"errors"
	"time"

	"github.com/google/go-github/v62/github"
)

// Attempt is one of GitHub's attempts to deliver a webhook.
type Attempt struct {
	ID     int64
	GUID   string
	At     time.Time
	Status int // the answer; zero if none came
}

// AttemptsSince lists the attempts that were made at or after a time, newest first.
func (a *App) AttemptsSince(ctx context.Context, since time.Time) (attempts []Attempt, err error) {
	page := &github.ListCursorOptions{PerPage: pageSize}
	for {
		list, reply, err := a.client.Apps.ListHookDeliveries(ctx, page)
		if err != nil {
			return nil, err
		}
		for _, d := range list {
			if d.GetDeliveredAt().Before(since) {
				return attempts, nil
			}
			attempts = append(attempts, Attempt{ID: d.GetID(), GUID: d.GetGUID(), At: d.GetDeliveredAt().Time, Status: d.GetStatusCode()})
		}
		if page.Cursor = reply.Cursor; page.Cursor == "" {
			return attempts, nil
		}
	}
}

// Redeliver asks for another attempt.
func (a *App) Redeliver(ctx context.Context, attempt int64) error {
	_, _, err := a.client.Apps.RedeliverHookDelivery(ctx, attempt)
	if _, accepted := errors.AsType[*github.AcceptedError](err); accepted {
		return nil
	}
	return err
}
