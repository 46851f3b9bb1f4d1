package gh

import (
	"context"

	"github.com/google/go-github/v62/github"
)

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
	comments, err := everyPage(func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		return r.client().Issues.ListComments(ctx, r.Owner, r.Name, number, &github.IssueListCommentsOptions{ListOptions: page})
	})
	for _, comment := range comments {
		last = max(last, comment.GetID())
	}
	return last, err
}
