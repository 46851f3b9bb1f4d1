package gh

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v62/github"
)

const maxLogBytes = 32 << 20

// CIFailure is a check run or a commit status that failed, and is not Fencepost's.
type CIFailure struct {
	Name    string
	Summary string
	run     *github.CheckRun // nil for a status
}

// CIFailures lists those that count on a commit now.
func (r *Repo) CIFailures(ctx context.Context, commit string) ([]CIFailure, error) {
	runs, err := r.checkRuns(ctx, commit, github.ListCheckRunsOptions{})
	if err != nil {
		return nil, err
	}
	var failures []CIFailure
	for _, run := range runs {
		if out := run.GetOutput(); run.GetConclusion() == "failure" && run.GetApp().GetID() != r.app.id {
			summary := strings.Join([]string{out.GetTitle(), out.GetSummary(), out.GetText()}, "\n")
			failures = append(failures, CIFailure{Name: run.GetName(), Summary: strings.TrimSpace(summary), run: run})
		}
	}
	statuses, err := everyPage(func(page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
		combined, reply, err := r.client().Repositories.GetCombinedStatus(ctx, r.Owner, r.Name, commit, &page)
		if err != nil {
			return nil, nil, err
		}
		return combined.Statuses, reply, nil
	})
	for _, status := range statuses {
		if status.GetState() == "failure" {
			failures = append(failures, CIFailure{Name: status.GetContext(), Summary: status.GetDescription()})
		}
	}
	return failures, err
}

// CIAnnotations returns a failure's first page of them, one a line.
func (r *Repo) CIAnnotations(ctx context.Context, failure CIFailure) (string, error) {
	if failure.run.GetOutput().GetAnnotationsCount() == 0 {
		return "", nil
	}
	notes, _, err := r.client().Checks.ListCheckRunAnnotations(ctx, r.Owner, r.Name, failure.run.GetID(), &github.ListOptions{PerPage: pageSize})
	var text strings.Builder
	for _, note := range notes {
		fmt.Fprintf(&text, "%s:%d: %s\n", note.GetPath(), note.GetStartLine(), note.GetMessage())
	}
	return text.String(), err
}

// CILog returns the log of a failure in GitHub Actions, or "" if there is none to be had.
func (r *Repo) CILog(ctx context.Context, failure CIFailure) (string, error) {
	if failure.run.GetApp().GetSlug() != "github-actions" {
		return "", nil
	}
	// A job has its check run's ID.
	link, reply, err := r.client().Actions.GetWorkflowJobLogs(ctx, r.Owner, r.Name, failure.run.GetID(), 1)
	if reply != nil && reply.StatusCode/100 == http.StatusNotFound/100 {
		return "", nil
	} else if err != nil {
		return "", err
	}
	log, err := r.Download(ctx, link.String(), maxLogBytes)
	if _, refused := Refused(err); refused || errors.Is(err, ErrTooLarge) {
		return "", nil
	}
	return string(log), err
}
