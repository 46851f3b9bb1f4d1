package app

import (
	"context"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner"
)

func (j *job) restate(ctx context.Context) (record.Statement, error) {
	issue, err := patiently(ctx, func() (gh.Issue, error) { return j.repo.Issue(ctx, j.Issue) })
	return statementNow(issue), err
}

// statementNow leaves a body that can no longer be read empty, which differs from the frozen one too.
func statementNow(issue gh.Issue) record.Statement {
	statement, _, _ := statementOf(issue.Title, issue.Body)
	return statement
}

// work hands the job to the runner.
func (j *job) work(ctx context.Context, mirror *git.Repo, resume *runner.Resume, observer runner.Observer) error {
	if j.Judged != nil {
		return j.judgeHead(ctx, mirror, resume, observer)
	}
	work, err := j.runnerJob(ctx, mirror)
	if err != nil {
		return err
	}
	if work.Images, err = patiently(ctx, func() ([]record.Image, error) { return j.images(ctx) }); err != nil {
		return err
	}
	switch {
	case j.DraftNow:
		work.Drafting = runner.DraftNow
	case work.Suite == "" && work.From == nil:
		work.Drafting = runner.DraftIfNeeded
	}
	work.Resume = resume
	_, err = j.runner.Run(ctx, work, observer)
	return err
}

// runnerJob turns the job's terms into commits of the mirror.
func (j *job) runnerJob(ctx context.Context, mirror *git.Repo) (work runner.Job, err error) {
	work = runner.Job{
		ID: j.ID, Statement: j.Statement, Restate: j.restate, Amendments: j.Amendments, Revises: j.Prior, PriorDraft: j.PriorDraft,
		Terms: fence.Terms{
			Repo: mirror, Base: j.Base, SuiteManifests: j.SuiteManifests, Hidden: j.Hidden,
			Settings: j.Settings, Writ: j.assentedWrit(), FetchSubmodule: j.fetchSubmodule,
		},
	}
	if left := j.Left; left != nil {
		work.Writ.Bounds = work.Writ.Bounds.Within(*left)
	}
	if work.Prototype, err = j.Prototype.Tree(ctx, mirror, j.Base); err != nil {
		return work, withRelabel(err)
	}
	if work.Suite, _, err = j.suite(ctx, mirror); err != nil {
		return work, err
	}
	j.Carried.apply(&work)
	if work.From != nil {
		work.From.Ask = j.Ask
		work.From.Earlier, err = j.store.Record(ctx, j.Prior)
	}
	return work, err
}

// pinned lists the commits that the job works from. Some may be empty.
func (t *terms) pinned() []string {
	own := []string{t.Base, t.Suite, t.Hidden, t.Prototype.Commit, t.Drafted.Commit, t.PriorDraft}
	return slices.Concat(own, t.Carried.pinned(), t.Judged.pinned())
}

// opensAtStart reports whether the job shows itself in a pull request before it spends.
func (j *job) opensAtStart() bool {
	return j.record.Start != nil && j.Judged == nil && !j.drafts() && j.opening() == atStart
}
