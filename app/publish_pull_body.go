package app

import (
	"context"
	"path"
	"regexp"
	"slices"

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
	template, err := j.pullTemplate(ctx)
	return templates.AboveTheirs(own, template), err
}

var templateName = regexp.MustCompile(`(?i)^pull_request_template(\.md|\.txt)?$`)

const largestTemplate = 1 << 20

// pullTemplate returns the base's template for pull requests, or "". It looks where GitHub does, in any letter case.
func (j *job) pullTemplate(ctx context.Context) (string, error) {
	mirror, err := j.mirror(ctx)
	if err != nil {
		return "", err
	}
	files, err := mirror.List(ctx, j.record.Start.Base)
	var found []string
	for name, entry := range files {
		if templateName.MatchString(path.Base(name)) && entry.IsFile() {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	for _, folder := range []string{".github", ".", "docs"} {
		if i := slices.IndexFunc(found, func(name string) bool { return path.Dir(name) == folder }); i >= 0 {
			blob := []string{files[found[i]].ID}
			if size, err := mirror.Size(ctx, blob); size > largestTemplate || err != nil {
				return "", err
			}
			texts, err := mirror.ReadBlobs(ctx, blob)
			return string(texts[blob[0]]), err
		}
	}
	return "", err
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
