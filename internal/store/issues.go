package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// ErrBusy means that the issue already has an active job, or that the delivery has started one.
var ErrBusy = errors.New("the issue already has a job")

// IssueJob ties a job to the issue that it works on. Terms and Progress are the App's own JSON.
type IssueJob struct {
	ID         string
	Delivery   string // the GUID of the delivery that started it
	Repository int64
	Issue      int
	Pull       int  // zero until one is open
	Active     bool // an issue has at most one active job
	Terms      []byte
	Progress   []byte
}

// Admit creates an active job with an empty record, and enqueues the tasks.
func (s *Store) Admit(ctx context.Context, job IssueJob, tasks ...Task) error {
	return s.commit(ctx, tasks, func(tx *sql.Tx) error {
		if err := insertJob(ctx, tx, job.ID); err != nil {
			return err
		}
		return changeOrElse(ctx, tx, ErrBusy, `
			INSERT INTO issue_jobs (job, delivery, repository, issue, terms, admitted_at) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT DO NOTHING`, job.ID, job.Delivery, job.Repository, job.Issue, string(job.Terms), time.Now().UnixMicro())
	})
}

// Update saves a job's Pull, Active and Progress, and enqueues the tasks.
func (s *Store) Update(ctx context.Context, job IssueJob, tasks ...Task) error {
	return s.commit(ctx, tasks, func(tx *sql.Tx) error {
		return changeOrElse(ctx, tx, sql.ErrNoRows, `UPDATE issue_jobs SET pull = $1, active = $2, progress = $3 WHERE job = $4`,
			job.Pull, job.Active, string(job.Progress), job.ID)
	})
}

// IssueJob returns the job with that ID, or nil.
func (s *Store) IssueJob(ctx context.Context, id string) (*IssueJob, error) {
	return first(s.issueJobs(ctx, `job = $1`, id))
}

// StartedBy returns the job that a delivery started, or nil.
func (s *Store) StartedBy(ctx context.Context, delivery string) (*IssueJob, error) {
	return first(s.issueJobs(ctx, `delivery = $1`, delivery))
}

// numbered selects the jobs of repository $1 whose issue or pull request is number $2. Given an OR, SQLite reads all of the repository's.
const numbered = `job IN (
	SELECT job FROM issue_jobs WHERE repository = $1 AND issue = $2 UNION ALL
	SELECT job FROM issue_jobs WHERE repository = $1 AND pull = $2)`

// ActiveOn returns the active job whose issue or pull request has that number, or nil.
func (s *Store) ActiveOn(ctx context.Context, repository int64, number int) (*IssueJob, error) {
	return first(s.issueJobs(ctx, numbered+` AND active`, repository, number))
}

// JobsOn returns, in no order, every job on the issue with that number, or on the issue whose pull request has it.
func (s *Store) JobsOn(ctx context.Context, repository int64, number int) ([]IssueJob, error) {
	return s.issueJobs(ctx, `repository = $1 AND issue =
		COALESCE((SELECT MAX(issue) FROM issue_jobs WHERE repository = $1 AND pull = $2), $2)`, repository, number)
}

// Active returns every active job.
func (s *Store) Active(ctx context.Context) ([]IssueJob, error) {
	return s.issueJobs(ctx, `active`)
}

func (s *Store) issueJobs(ctx context.Context, where string, args ...any) ([]IssueJob, error) {
	return collect(ctx, s.reads, func(rows *sql.Rows, j *IssueJob) error {
		return rows.Scan(&j.ID, &j.Delivery, &j.Repository, &j.Issue, &j.Pull, &j.Active, &j.Terms, &j.Progress)
	}, `SELECT job, delivery, repository, issue, pull, active, terms, progress FROM issue_jobs WHERE `+where, args...)
}

func first(jobs []IssueJob, err error) (*IssueJob, error) {
	if len(jobs) == 0 {
		return nil, err
	}
	return &jobs[0], err
}
