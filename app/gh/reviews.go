package gh

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/google/go-github/v62/github"
)

// Remark is a comment on a line of a pull request's diff.
type Remark struct {
	ID     int64
	Author string // empty for a deleted account
	Path   string
	Line   int // zero for the file as a whole
	From   int // the first line, if it is on several
	Body   string
}

// PostReview adds a review of one of a pull request's commits. It only comments, as
// GitHub lets no author approve or refuse their own. lookFirst is as for Post.
func (r *Repo) PostReview(ctx context.Context, pull int, commit string, c Comment, remarks []Remark, lookFirst bool) error {
	if lookFirst {
		reviews, err := everyPage(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
			return r.client().PullRequests.ListReviews(ctx, r.Owner, r.Name, pull, &page)
		})
		if err != nil {
			return err
		}
		if own, err := ownPosts(ctx, r, reviews); err != nil || indexOf(own, c) >= 0 {
			return err
		}
	}
	review := &github.PullRequestReviewRequest{CommitID: &commit, Body: new(c.marked()), Event: new("COMMENT")}
	for _, remark := range remarks {
		review.Comments = append(review.Comments, &github.DraftReviewComment{Path: &remark.Path, Line: &remark.Line, Side: new("RIGHT"), Body: &remark.Body})
	}
	_, _, err := r.client().PullRequests.CreateReview(ctx, r.Owner, r.Name, pull, review)
	return err
}

// Remarks lists everyone's on a pull request, the oldest first.
func (r *Repo) Remarks(ctx context.Context, pull int) ([]Remark, error) {
	comments, err := everyPage(func(page github.ListOptions) ([]*github.PullRequestComment, *github.Response, error) {
		return r.client().PullRequests.ListComments(ctx, r.Owner, r.Name, pull, &github.PullRequestListCommentsOptions{ListOptions: page})
	})
	remarks := make([]Remark, len(comments))
	for i, c := range comments {
		remarks[i] = Remark{ID: c.GetID(), Author: c.GetUser().GetLogin(), Path: c.GetPath(), Line: cmp.Or(c.GetLine(), c.GetOriginalLine()), Body: c.GetBody()}
		remarks[i].From = cmp.Or(c.GetStartLine(), c.GetOriginalStartLine())
	}
	return remarks, err
}

// Diff holds the patch that GitHub shows for each file of a pull request.
type Diff map[string]string

// Diff returns a pull request's, as it stands.
func (r *Repo) Diff(ctx context.Context, pull int) (Diff, error) {
	files, err := everyPage(func(page github.ListOptions) ([]*github.CommitFile, *github.Response, error) {
		return r.client().PullRequests.ListFiles(ctx, r.Owner, r.Name, pull, &page)
	})
	diff := Diff{}
	for _, file := range files {
		diff[file.GetFilename()] = file.GetPatch()
	}
	return diff, err
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -[\d,]+ \+(\d+)(?:,(\d+))? @@`)

// Shows reports whether a line of a file's new version is in the diff.
func (d Diff) Shows(path string, line int) bool {
	return slices.ContainsFunc(hunkHeader.FindAllStringSubmatch(d[path], -1), func(hunk []string) bool {
		first, _ := strconv.Atoi(hunk[1])
		length, _ := strconv.Atoi(cmp.Or(hunk[2], "1"))
		return first <= line && line < first+length
	})
}
