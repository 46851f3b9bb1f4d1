package gh

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// Comment is a comment that the App posts once.
type Comment struct {
	Key  string // letters, digits and hyphens; the same in every attempt
	Body string
}

const markerStart = "<!-- fencepost "

func (c Comment) marker() string { return markerStart + c.Key + " -->" }

func (c Comment) marked() string { return strings.TrimRight(c.Body, "\n") + "\n\n" + c.marker() }

// Post adds a comment to an issue or a pull request, and returns its ID. With
// lookFirst, it returns the App's own comment with that key if there is one.
func (r *Repo) Post(ctx context.Context, number int, c Comment, lookFirst bool) (int64, error) {
	if lookFirst {
		if id, err := r.findComment(ctx, number, c); id != 0 || err != nil {
			return id, err
		}
	}
	posted, _, err := r.client().Issues.CreateComment(ctx, r.Owner, r.Name, number, &github.IssueComment{Body: new(c.marked())})
	return posted.GetID(), err
}

// maxRepliesAnHour stops an exchange with a program that runs under a person's account.
const maxRepliesAnHour = 20

// Reply posts an answer once, unless the App has answered there too often in the last hour.
func (r *Repo) Reply(ctx context.Context, number int, c Comment) error {
	c.Key = "reply-" + c.Key
	own, err := r.ownComments(ctx, number)
	if err != nil || indexOf(own, c) >= 0 {
		return err
	}
	recent := slices.DeleteFunc(own, func(old *github.IssueComment) bool {
		return time.Since(old.GetCreatedAt().Time) > time.Hour || !strings.Contains(old.GetBody(), markerStart+"reply-")
	})
	if len(recent) < maxRepliesAnHour {
		_, err = r.Post(ctx, number, c, false)
	}
	return err
}

// AcknowledgeComment reacts to a comment with eyes. Doing so again changes nothing.
func (r *Repo) AcknowledgeComment(ctx context.Context, id int64) error {
	_, _, err := r.client().Reactions.CreateIssueCommentReaction(ctx, r.Owner, r.Name, id, "eyes")
	return err
}

// findComment returns the ID of the App's own comment with c's key, or zero.
func (r *Repo) findComment(ctx context.Context, number int, c Comment) (int64, error) {
	own, err := r.ownComments(ctx, number)
	if i := indexOf(own, c); i >= 0 {
		return own[i].GetID(), nil
	}
	return 0, err
}

func (r *Repo) comments(ctx context.Context, number int) ([]*github.IssueComment, error) {
	return everyPage(func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		return r.client().Issues.ListComments(ctx, r.Owner, r.Name, number, &github.IssueListCommentsOptions{ListOptions: page})
	})
}

func (r *Repo) ownComments(ctx context.Context, number int) ([]*github.IssueComment, error) {
	comments, err := r.comments(ctx, number)
	if err != nil {
		return nil, err
	}
	return ownPosts(ctx, r, comments)
}

// post is a comment or a review.
type post interface {
	GetUser() *github.User
	GetBody() string
}

func ownPosts[P post](ctx context.Context, r *Repo, posts []P) ([]P, error) {
	self, err := r.app.Identity(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(posts, func(p P) bool { return p.GetUser().GetLogin() != self.Login() }), nil
}

// indexOf finds the post with c's key. Only the end counts: a writer's text higher up could hold any marker.
func indexOf[P post](posts []P, c Comment) int {
	return slices.IndexFunc(posts, func(p P) bool { return strings.HasSuffix(strings.TrimSpace(p.GetBody()), c.marker()) })
}

// Show makes c the text of the App's one comment with that key there, by editing it or posting it.
func (r *Repo) Show(ctx context.Context, number int, c Comment) error {
	own, err := r.ownComments(ctx, number)
	switch i := indexOf(own, c); {
	case err != nil:
	case i < 0:
		_, err = r.Post(ctx, number, c, false)
	case own[i].GetBody() != c.marked():
		_, _, err = r.client().Issues.EditComment(ctx, r.Owner, r.Name, own[i].GetID(), &github.IssueComment{Body: new(c.marked())})
	}
	return err
}

// LastComment returns the ID of the newest comment there, by anyone, or zero. One that is written afterwards has a higher ID.
func (r *Repo) LastComment(ctx context.Context, number int) (last int64, err error) {
	comments, err := r.comments(ctx, number)
	for _, comment := range comments {
		last = max(last, comment.GetID())
	}
	return last, err
}
