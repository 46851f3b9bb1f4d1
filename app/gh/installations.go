package gh

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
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

func paged(path string, options github.ListOptions) string {
	return fmt.Sprintf("%s?per_page=%d&page=%d", path, options.PerPage, max(options.Page, 1))
}

// listAll is everyPage for a list that is read into a type of our own.
func listAll[T any](ctx context.Context, client *github.Client, path string) ([]T, error) {
	return everyPage(func(options github.ListOptions) (page []T, reply *github.Response, err error) {
		reply, err = send(ctx, client, http.MethodGet, paged(path, options), nil, &page)
		return page, reply, err
	})
}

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

// OpenPulls lists a repository's open pull requests, each read into a P.
func OpenPulls[P any](ctx context.Context, r *Repo) ([]P, error) {
	return listAll[P](ctx, r.client(), fmt.Sprintf("repos/%s/%s/pulls", r.Owner, r.Name))
}

// EnsureLabel makes a label, and leaves one that is already there as it is.
func (r *Repo) EnsureLabel(ctx context.Context, name, color, description string) error {
	_, _, err := r.client().Issues.CreateLabel(ctx, r.Owner, r.Name, &github.Label{Name: &name, Color: &color, Description: &description})
	if reply, ok := errors.AsType[*github.ErrorResponse](err); ok &&
		slices.ContainsFunc(reply.Errors, func(e github.Error) bool { return e.Code == "already_exists" }) {
		return nil
	}
	return err
}
