package app

import (
	"context"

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
func (j *job) work(ctx context.Context, mirror *git.Repo, observer runner.Observer) error {
	prototype, err := j.Prototype.tree(ctx, mirror, j.Base)
	if err != nil {
		return err
	}
	_, err = j.runner.Run(ctx, runner.Job{
		ID: j.ID, Statement: j.Statement, Restate: j.restate,
		Terms: fence.Terms{
			Repo: mirror, Base: j.Base, Suite: j.Suite, SuiteManifests: j.SuiteManifests,
			Hidden: j.Hidden, Prototype: prototype, Settings: j.Settings, Writ: j.assentedWrit(),
			FetchSubmodule: j.fetchSubmodule,
		},
	}, observer)
	return err
}

// pinned lists the commits that the job works from. Some may be empty.
func (t *terms) pinned() []string { return []string{t.Base, t.Suite, t.Hidden, t.Prototype.Commit} }

// opensAtStart reports whether the job shows itself in a pull request before it spends.
func (j *job) opensAtStart() bool { return j.record.Start != nil && j.opening() == atStart }
