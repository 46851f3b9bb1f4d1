package gh

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

// Issue is an issue as it stands.
type Issue struct {
	Title  string  `json:"title"`
	Body   string  `json:"body"`
	State  string  `json:"state"`
	Labels []label `json:"labels"`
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

// Comment is a comment that the App posts once.
type Comment struct {
	Key  string // letters, digits and hyphens; the same in every attempt
	Body string
}

func (c Comment) marker() string { return "<!-- fencepost " + c.Key + " -->" }

// Post adds a comment to an issue or a pull request, and returns its ID. With
// lookFirst, it returns the App's own comment with that key if there is one.
func (r *Repo) Post(ctx context.Context, number int, c Comment, lookFirst bool) (int64, error) {
	if lookFirst {
		if id, err := r.findComment(ctx, number, c.marker()); id != 0 || err != nil {
			return id, err
		}
	}
	body := strings.TrimRight(c.Body, "\n") + "\n\n" + c.marker()
	posted, _, err := r.client().Issues.CreateComment(ctx, r.Owner, r.Name, number, &github.IssueComment{Body: &body})
	return posted.GetID(), err
}

func (r *Repo) findComment(ctx context.Context, number int, marker string) (int64, error) {
	self, err := r.app.Identity(ctx)
	if err != nil {
		return 0, err
	}
	options := &github.IssueListCommentsOptions{ListOptions: github.ListOptions{PerPage: pageSize}}
	for {
		comments, reply, err := r.client().Issues.ListComments(ctx, r.Owner, r.Name, number, options)
		if err != nil {
			return 0, err
		}
		for _, comment := range comments {
			// Only the end counts: a writer's text higher up could hold any marker.
			if comment.GetUser().GetLogin() == self.Login() && strings.HasSuffix(strings.TrimSpace(comment.GetBody()), marker) {
				return comment.GetID(), nil
			}
		}
		if options.Page = reply.NextPage; options.Page == 0 {
			return 0, nil
		}
	}
}
