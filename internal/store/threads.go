package store

import "context"

// JobsOn returns, in no order, every job on the issue with that number, or on the issue whose pull request has it.
func (s *Store) JobsOn(ctx context.Context, repository int64, number int) ([]IssueJob, error) {
	return s.issueJobs(ctx, `repository = $1 AND issue =
		COALESCE((SELECT MAX(issue) FROM issue_jobs WHERE repository = $1 AND pull = $2), $2)`, repository, number)
}
