package app

import (
	"context"
	"fmt"
	"net/http"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

// approved reports whether nothing of the reviewer's holds the pass back.
func (j *job) approved() bool { return j.record.Approved() || j.OverruledBy != "" }

// unapproved reports whether verified work waits for a person to weigh the reviewer's findings.
func (j *job) unapproved() bool {
	return j.record.Ending != nil && j.record.Ending.Delivery != "" && j.Withdrawn == nil && !j.approved()
}

// publishReview posts a verified round's review on its commit. GitHub takes one only
// of a commit that is on the branch, so with no such commit, the review is a comment.
func (j *job) publishReview(ctx context.Context, talk *conversation, round record.Round, commit string) {
	review := j.record.ReviewOf(round.Number)
	if review == nil || talk.err != nil {
		return
	}
	key, body := fmt.Sprint("review-", round.Number), templates.Review(j.shown(), round.Number, j.links())
	if commit == "" {
		talk.say(ctx, key, body)
		return
	}
	talk.err = j.step(ctx, key, func(again bool) error {
		comment := gh.Comment{Key: j.ID + "-" + key, Body: body}
		remarks, err := j.inline(ctx, review.Findings)
		if err == nil {
			err = j.repo.PostReview(ctx, j.Pull, commit, comment, remarks, again)
		}
		// The body lists every finding, so none is lost if the pull request has moved on.
		if gh.HasStatus(err, http.StatusUnprocessableEntity) && len(remarks) > 0 {
			err = j.repo.PostReview(ctx, j.Pull, commit, comment, nil, false)
		}
		if _, refused := gh.Refused(err); refused {
			_, err = j.repo.Post(ctx, j.Pull, comment, again)
		}
		return err
	})
}

// inline returns the findings that lie on lines of the diff, which alone can take a comment.
func (j *job) inline(ctx context.Context, findings []record.Finding) (remarks []gh.Remark, err error) {
	if len(findings) == 0 {
		return nil, nil
	}
	diff, err := j.repo.Diff(ctx, j.Pull)
	for _, finding := range findings {
		if diff.Shows(finding.File, finding.Line) {
			remarks = append(remarks, gh.Remark{Path: finding.File, Line: finding.Line, Body: templates.Finding(finding)})
		}
	}
	return remarks, err
}
