package gh

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// Issue is an issue as it stands.
type Issue struct {
	Title     string    `json:"title"`
	Body      string    `json:"body"`
	State     string    `json:"state"`
	Labels    []label   `json:"labels"`
	Author    Account   `json:"user"`
	UpdatedAt time.Time `json:"updated_at"`
}

type label struct {
	Name string `json:"name"`
}

// Has reports whether the issue carries a label, in any letter case.
func (i Issue) Has(name string) bool {
	return slices.ContainsFunc(i.Labels, func(l label) bool { return strings.EqualFold(l.Name, name) })
}

// LabelNames returns the names of the issue's labels.
func (i Issue) LabelNames() []string {
	names := make([]string, len(i.Labels))
	for n, l := range i.Labels {
		names[n] = l.Name
	}
	return names
}

// Issue returns an issue. One that was deleted is the zero Issue.
func (r *Repo) Issue(ctx context.Context, number int) (Issue, error) {
	var issue Issue
	err := r.send(ctx, http.MethodGet, fmt.Sprint("/issues/", number), nil, &issue)
	if HasStatus(err, http.StatusNotFound, http.StatusGone) {
		return Issue{}, nil
	}
	return issue, err
}

// Acknowledge reacts to an issue with eyes. Doing so again changes nothing.
func (r *Repo) Acknowledge(ctx context.Context, number int) error {
	_, _, err := r.client().Reactions.CreateIssueReaction(ctx, r.Owner, r.Name, number, "eyes")
	return err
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
