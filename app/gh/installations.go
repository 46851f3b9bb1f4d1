package gh

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/google/go-github/v62/github"
)

// Installation is the App on one account.
type Installation struct {
	ID          int64             `json:"id"`
	Account     Account           `json:"account"`
	Permissions map[string]string `json:"permissions"` // those that the account has accepted
	Events      []string          `json:"events"`
	SuspendedAt time.Time         `json:"suspended_at"`
}

// Suspended reports whether GitHub refuses the App everything in the account.
func (i *Installation) Suspended() bool { return !i.SuspendedAt.IsZero() }

// Installations lists the accounts that have the App.
func (a *App) Installations(ctx context.Context) ([]Installation, error) {
	return listAll[Installation](ctx, a.client, "app/installations")
}

// InstallationOn returns the installation that has a repository, or nil.
func (a *App) InstallationOn(ctx context.Context, owner, name string) (*Installation, error) {
	var in Installation
	if _, err := send(ctx, a.client, http.MethodGet, fmt.Sprintf("repos/%s/%s/installation", owner, name), nil, &in); notFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &in, nil
}

// Repositories lists those of an installation that are not archived.
func (a *App) Repositories(ctx context.Context, installation int64) ([]Place, error) {
	return everyPage(func(options github.ListOptions) (places []Place, reply *github.Response, err error) {
		var page struct {
			Repositories []struct {
				ID       int64   `json:"id"`
				Name     string  `json:"name"`
				Owner    Account `json:"owner"`
				Archived bool    `json:"archived"`
			} `json:"repositories"`
		}
		reply, err = send(ctx, a.installation(installation), http.MethodGet, paged("installation/repositories", options), nil, &page)
		for _, r := range page.Repositories {
			if !r.Archived {
				places = append(places, Place{Installation: installation, ID: r.ID, Owner: r.Owner.Login, Name: r.Name})
			}
		}
		return places, reply, err
	})
}
