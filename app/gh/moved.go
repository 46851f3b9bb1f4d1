package gh

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// BranchMoved reports whether a branch was pushed to after a time. A server that keeps no such history says no.
func (r *Repo) BranchMoved(ctx context.Context, branch string, since time.Time) (bool, error) {
	var newest []struct {
		At time.Time `json:"timestamp"`
	}
	err := r.send(ctx, http.MethodGet, "/activity?"+url.Values{"ref": {"refs/heads/" + branch}, "per_page": {"1"}}.Encode(), nil, &newest)
	if notFound(err) {
		return false, nil
	}
	return len(newest) > 0 && newest[0].At.After(since), err
}

// PullMoved is BranchMoved for a pull request's head. A fork's history is closed to
// the App, so there it reports whether both the fork and the pull request changed.
func (r *Repo) PullMoved(ctx context.Context, number int, since time.Time) (bool, error) {
	var pull struct {
		UpdatedAt time.Time `json:"updated_at"`
		Head      struct {
			Ref  string `json:"ref"`
			Repo struct {
				ID       int64     `json:"id"`
				PushedAt time.Time `json:"pushed_at"`
			} `json:"repo"`
		} `json:"head"`
	}
	if err := r.send(ctx, http.MethodGet, fmt.Sprint("/pulls/", number), nil, &pull); err != nil || !pull.UpdatedAt.After(since) {
		return false, err
	}
	if pull.Head.Repo.ID == r.ID {
		return r.BranchMoved(ctx, pull.Head.Ref, since)
	}
	return pull.Head.Repo.ID == 0 || pull.Head.Repo.PushedAt.After(since), nil
}
