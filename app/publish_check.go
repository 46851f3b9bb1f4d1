package app

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/templates"
)

// What a run speaks for. GitHub keeps it with the run.
const (
	jobSource  = "job:"  // and the job's ID
	headSource = "head:" // and a digest of the run's text
)

// setStartCheck is setCheck on the commit that the job speaks for, if it has one.
func (j *job) setStartCheck(ctx context.Context, conclusion gh.Conclusion, text templates.CheckText, notes ...gh.Annotation) error {
	commit := j.speaksFor()
	if commit == "" || (commit == j.Carried.Tip && !j.begun(checkStartStep)) {
		return nil
	}
	return j.setCheck(ctx, commit, conclusion, text, notes...)
}

// setCheck makes check the run that counts on one of the job's commits, unless something newer has a say there.
func (j *job) setCheck(ctx context.Context, commit string, conclusion gh.Conclusion, text templates.CheckText, notes ...gh.Annotation) error {
	release, err := j.locks.take(ctx, commitKey(commit))
	if err != nil {
		return err
	}
	defer release()
	standings, err := j.standings(ctx, j.repo, commit)
	if err != nil || (len(standings) > 0 && !slices.ContainsFunc(standings, func(s standing) bool { return s.Speaker == j.ID })) {
		return err
	}
	check := gh.Check{
		Source: jobSource + j.ID, Conclusion: conclusion, Title: text.Title, Summary: text.Summary, Annotations: notes,
		DetailsURL: cmp.Or(j.links().Page, fmt.Sprintf("%s/issues/%d", j.Details.HTMLURL, j.thread())),
	}
	if j.thread() == j.Pull {
		check.DetailsURL = cmp.Or(j.links().Page, fmt.Sprintf("%s/pull/%d", j.Details.HTMLURL, j.Pull))
	}
	if conclusion == gh.InProgress {
		check.Actions = []gh.Action{cancelButton}
	} else if commit != j.Replaced {
		check.Actions = j.buttons()
	}
	return showCheck(ctx, j.repo, commit, check)
}

// showCheck makes check the run that counts on a commit, whose lock is held. It leaves no other run in progress.
func showCheck(ctx context.Context, repo *gh.Repo, commit string, check gh.Check) error {
	latest, err := repo.LatestCheck(ctx, commit)
	if err != nil {
		return err
	}
	return replaceCheck(ctx, repo, commit, latest, check)
}

// replaceCheck is showCheck for one who has read the latest run under the same hold of the lock.
func replaceCheck(ctx context.Context, repo *gh.Repo, commit string, latest, check gh.Check) error {
	same := latest.Source == check.Source
	if same && latest.Conclusion == check.Conclusion && latest.Title == check.Title {
		return nil
	}
	// A run that has ended cannot go back to being in progress.
	if latest.Conclusion == gh.InProgress || (same && check.Conclusion != gh.InProgress) {
		check.ID = latest.ID
	}
	return putCheck(ctx, repo, commit, check)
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
