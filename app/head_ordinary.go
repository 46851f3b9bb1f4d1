package app

import (
	"context"
	"strings"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/proposal"
	"github.com/fencepost/fencepost/templates"
)

// checkOrdinary passes a commit that is no job's, unless it would break the settings or a writ.
func (e *event) checkOrdinary(ctx context.Context, commit string) (gh.Check, error) {
	problems, err := proposal.Problems(ctx, e.repo, commit, func() (string, error) { return e.fork(ctx, commit) })
	if words, refused := gh.Refused(err); refused {
		return headCheck(gh.ActionRequired, templates.Unread(words)), nil
	}
	if len(problems) == 0 {
		return headCheck(gh.Success, templates.Ordinary()), err
	}
	check := headCheck(gh.Success, templates.Problems(problems))
	for _, problem := range problems {
		if problem.Error {
			check.Conclusion = gh.Failure
		}
		check.Annotations = append(check.Annotations, gh.Annotation{
			Path: problem.File, Line: problem.Line, EndLine: problem.Line, Message: problem.Note(), Error: problem.Error,
		})
	}
	return check, err
}

func (e *event) passAsOrdinary(ctx context.Context, q query, old []standing) error {
	check, err := e.checkOrdinary(ctx, q.commit)
	if err == nil && (len(old) > 0 || q.docket.hasStatus) {
		err = e.showStatus(ctx, q.pull)
	}
	if err != nil {
		return err
	}
	if q.latest != nil {
		return replaceCheck(ctx, e.repo, q.commit, *q.latest, check)
	}
	return showCheck(ctx, e.repo, q.commit, check)
}

// fork returns where a commit left the default branch, or "" if it never did.
func (e *event) fork(ctx context.Context, commit string) (string, error) {
	tip, err := e.repo.Branch(ctx, e.Repository.DefaultBranch)
	if tip == "" {
		return "", err
	}
	return e.mergeBase(ctx, tip, commit)
}

// withdrawOrdinaryPass comes before all that takes time when a commit becomes a judged head, since
// a merge could go ahead on the old pass meanwhile. The commit must be settled afterwards.
func (e *event) withdrawOrdinaryPass(ctx context.Context, commit string) error {
	release, err := e.locks.take(ctx, commitKey(commit))
	if err != nil {
		return err
	}
	defer release()
	if standings, err := e.standings(ctx, e.repo, commit); len(standings) > 0 || err != nil {
		return err
	}
	latest, err := e.repo.LatestCheck(ctx, commit)
	if err != nil || latest.Conclusion != gh.Success || !strings.HasPrefix(latest.Source, headSource) {
		return err
	}
	return replaceCheck(ctx, e.repo, commit, latest, headCheck(gh.InProgress, templates.Reading()))
}
