package store

import (
	"context"
	"database/sql"
	"time"
)

// AddNote appends the App's own JSON to a pull request's notes, unless there is one of that name.
func (s *Store) AddNote(ctx context.Context, repository int64, pull int, name string, body []byte) error {
	return s.exec(ctx, `
		INSERT INTO pull_notes (repository, pull, name, position, body)
		VALUES ($1, $2, $3, (SELECT COUNT(*) FROM pull_notes WHERE repository = $1 AND pull = $2), $4)
		ON CONFLICT DO NOTHING`, repository, pull, name, string(body))
}

// Notes returns a pull request's notes, the oldest first.
func (s *Store) Notes(ctx context.Context, repository int64, pull int) ([][]byte, error) {
	return column[[]byte](ctx, s.reads, `SELECT body FROM pull_notes WHERE repository = $1 AND pull = $2 ORDER BY position, name`, repository, pull)
}

// Standing is how a commit stands under one pull request's terms. Body is the App's own JSON, and nil removes it.
type Standing struct {
	Repository int64
	Commit     string
	Pull       int
	Body       []byte
}

// SetStanding stores a standing and enqueues the tasks. It creates the job, if one is given, as one that is not active.
func (s *Store) SetStanding(ctx context.Context, standing Standing, job *IssueJob, tasks ...Task) error {
	return s.commit(ctx, tasks, func(tx *sql.Tx) (err error) {
		if job != nil {
			if err := insertInactive(ctx, tx, *job); err != nil {
				return err
			}
		}
		if standing.Body == nil {
			_, err = tx.ExecContext(ctx, `DELETE FROM standings WHERE repository = $1 AND sha = $2 AND pull = $3`, standing.Repository, standing.Commit, standing.Pull)
			return err
		}
		_, err = tx.ExecContext(ctx, `
			INSERT INTO standings (repository, sha, pull, body) VALUES ($1, $2, $3, $4)
			ON CONFLICT (repository, sha, pull) DO UPDATE SET body = excluded.body`, standing.Repository, standing.Commit, standing.Pull, string(standing.Body))
		return err
	})
}

// AddInactive creates a job that is not active, and so keeps no other from its issue. No delivery started it.
func (s *Store) AddInactive(ctx context.Context, job IssueJob) error {
	return s.commit(ctx, nil, func(tx *sql.Tx) error { return insertInactive(ctx, tx, job) })
}

func insertInactive(ctx context.Context, tx *sql.Tx, job IssueJob) error {
	if err := insertJob(ctx, tx, job.ID); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO issue_jobs (job, delivery, repository, issue, active, terms, admitted_at) VALUES ($1, $1, $2, $3, FALSE, $4, $5)`,
		job.ID, job.Repository, job.Issue, string(job.Terms), time.Now().UnixMicro())
	return err
}

// HasJudged reports whether a repository has ever had a job's commit or a judged pull request.
func (s *Store) HasJudged(ctx context.Context, repository int64) (bool, error) {
	var has bool
	err := s.reads.QueryRowContext(ctx, `
		SELECT `+hasMarks+` OR (SELECT MIN(pull) FROM pull_notes WHERE repository = $1) IS NOT NULL`, repository).Scan(&has)
	return has, err
}

// Standings returns the bodies of a commit's standings.
func (s *Store) Standings(ctx context.Context, repository int64, commit string) ([][]byte, error) {
	return column[[]byte](ctx, s.reads, `SELECT body FROM standings WHERE repository = $1 AND sha = $2 ORDER BY pull`, repository, commit)
}

// JobsOfPull returns the jobs that have had a pull request, the newest first. Given an issue, it returns those that had none.
func (s *Store) JobsOfPull(ctx context.Context, repository int64, number int) ([]IssueJob, error) {
	return s.issueJobs(ctx, numbered+` AND (pull = $2 OR (pull = 0 AND delivery <> job)) ORDER BY admitted_at DESC`, repository, number)
}
