package app

import (
	"context"
	"fmt"
	"net/http"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/templates"
)

// setStartCheck is setCheck on the empty start commit, which only a job that starts with a pull request has.
func (j *job) setStartCheck(ctx context.Context, conclusion gh.Conclusion, text templates.CheckText, notes ...gh.Annotation) error {
	if j.StartCommit == "" {
		return nil
	}
	return j.setCheck(ctx, j.StartCommit, conclusion, text, notes...)
}

// setCheck makes check the run that counts on one of the job's commits.
func (j *job) setCheck(ctx context.Context, commit string, conclusion gh.Conclusion, text templates.CheckText, notes ...gh.Annotation) error {
	release, err := j.locks.take(ctx, commitKey(commit))
	if err != nil {
		return err
	}
	defer release()
	latest, err := j.repo.LatestCheck(ctx, commit)
	if err != nil {
		return err
	}
	check := gh.Check{
		Source: jobSource + j.ID, Conclusion: conclusion, Title: text.Title, Summary: text.Summary, Annotations: notes,
		DetailsURL: fmt.Sprintf("%s/issues/%d", j.Details.HTMLURL, j.Issue),
	}
	if j.thread() == j.Pull {
		check.DetailsURL = fmt.Sprintf("%s/pull/%d", j.Details.HTMLURL, j.Pull)
	}
	if latest.Source == check.Source {
		if latest.Conclusion == conclusion && latest.Title == text.Title {
			return nil
		}
		check.ID = latest.ID
	}
	return putCheck(ctx, j.repo, commit, check)
}

func putCheck(ctx context.Context, repo *gh.Repo, commit string, check gh.Check) error {
	err := repo.PutCheck(ctx, commit, check)
	if gh.HasStatus(err, http.StatusUnprocessableEntity) {
		// Whatever GitHub dislikes in the text, the check must not hang on it.
		check.Summary, check.Annotations = templates.SeeComments(), nil
		err = repo.PutCheck(ctx, commit, check)
	}
	return err
}
