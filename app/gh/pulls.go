package gh

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"
)

// Pull is a pull request as it stands.
type Pull struct {
	Number int     `json:"number"`
	Node   string  `json:"node_id"`
	State  string  `json:"state"`
	Draft  bool    `json:"draft"`
	Merged bool    `json:"merged"` // never set in a list
	Author Account `json:"user"`
	Body   string  `json:"body"`
	Base   struct {
		SHA string `json:"sha"`
		Ref string `json:"ref"`
	} `json:"base"`
	Head struct {
		SHA  string `json:"sha"`
		Ref  string `json:"ref"`
		Repo struct {
			ID int64 `json:"id"` // zero when a fork was deleted
		} `json:"repo"`
	} `json:"head"`
}

// PullText is what the App writes of a pull request. An empty field is left as it is.
type PullText struct {
	Title string `json:"title,omitempty"`
	Body  string `json:"body,omitempty"`
	Base  string `json:"base,omitempty"`
}

// Pull returns a pull request, or nil if that number is not one.
func (r *Repo) Pull(ctx context.Context, number int) (*Pull, error) {
	var pull Pull
	err := r.send(ctx, http.MethodGet, fmt.Sprint("/pulls/", number), nil, &pull)
	if notFound(err) {
		return nil, nil
	}
	return &pull, err
}

// PullsFrom returns the App's open pull request from a branch, or nil, and whether anyone else has one.
func (r *Repo) PullsFrom(ctx context.Context, branch string) (own *Pull, others bool, err error) {
	self, err := r.app.Identity(ctx)
	if err != nil {
		return nil, false, err
	}
	var pulls []*Pull
	query := url.Values{"state": {"open"}, "head": {r.Owner + ":" + branch}}
	err = r.send(ctx, http.MethodGet, "/pulls?"+query.Encode(), nil, &pulls)
	for _, pull := range pulls {
		if pull.Author.Login == self.Login() {
			own = pull
		} else {
			others = true
		}
	}
	return own, others, err
}

// OpenPull opens a pull request. A draft becomes an ordinary one where the plan has no drafts.
func (r *Repo) OpenPull(ctx context.Context, branch string, text PullText, draft bool) (*Pull, error) {
	var pull Pull
	ask := &github.NewPullRequest{Title: &text.Title, Body: &text.Body, Base: &text.Base, Head: &branch, Draft: &draft}
	err := r.send(ctx, http.MethodPost, "/pulls", ask, &pull)
	if words, _ := Refused(err); strings.Contains(strings.ToLower(words), "draft") {
		ask.Draft = nil
		err = r.send(ctx, http.MethodPost, "/pulls", ask, &pull)
	}
	return &pull, err
}

// EditPull rewrites a pull request.
func (r *Repo) EditPull(ctx context.Context, number int, text PullText) error {
	return r.send(ctx, http.MethodPatch, fmt.Sprint("/pulls/", number), text, nil)
}

// SetDraft makes a pull request a draft, or marks it ready. Only GraphQL can.
func (r *Repo) SetDraft(ctx context.Context, node string, draft bool) error {
	mutation := "markPullRequestReadyForReview"
	if draft {
		mutation = "convertPullRequestToDraft"
	}
	// Enterprise Server has REST at /api/v3 and GraphQL at /api/graphql.
	path := "graphql"
	if strings.HasSuffix(r.app.base.Path, "/v3/") {
		path = "../graphql"
	}
	var reply struct {
		Errors []struct {
			Type    string `json:"type"`
			Message string `json:"message"`
		} `json:"errors"`
	}
	_, err := send(ctx, r.client(), http.MethodPost, path, map[string]any{
		"query":     "mutation($id: ID!) { " + mutation + "(input: {pullRequestId: $id}) { pullRequest { isDraft } } }",
		"variables": map[string]string{"id": node},
	}, &reply)
	if err != nil || len(reply.Errors) == 0 {
		return err
	}
	switch failure := reply.Errors[0]; failure.Type {
	case "FORBIDDEN", "NOT_FOUND", "UNPROCESSABLE":
		return &RefusalError{failure.Message}
	default:
		return errors.New(mutation + ": " + failure.Message)
	}
}

// OpenPulls lists a repository's open pull requests, each read into a P.
func OpenPulls[P any](ctx context.Context, r *Repo) ([]P, error) {
	return listAll[P](ctx, r.client(), fmt.Sprintf("repos/%s/%s/pulls", r.Owner, r.Name))
}
