package app

import (
	"context"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/templates"
)

// body returns the text of the job's pull request. A new one, for which pull is nil, has the
// repository's template below Fencepost's part. An old one keeps whatever stands there now.
func (j *job) body(ctx context.Context, pull *gh.Pull) (string, error) {
	own := templates.PullBody(j.shown(), j.Issue, j.links())
	if pull != nil {
		return templates.AboveTheirs(own, templates.TheirPart(pull.Body)), nil
	}
	template, err := j.repo.PullTemplate(ctx)
	return templates.AboveTheirs(own, template), err
}

// describe puts the ending and the account in the pull request's body, unless a newer job has taken that over.
func (j *job) describe(ctx context.Context) error {
	if !j.Active || j.Pull == 0 {
		return nil
	}
	return j.step(ctx, "body", func(bool) error {
		pull, err := j.repo.Pull(ctx, j.Pull)
		if pull == nil || err != nil {
			return err
		}
		body, err := j.body(ctx, pull)
		if err != nil {
			return err
		}
		return j.repo.EditPull(ctx, j.Pull, gh.PullText{Body: body})
	})
}
