-- +goose Up

-- The operator's list shows these, and reads no record.
ALTER TABLE jobs ADD COLUMN rounds INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN outcome TEXT NOT NULL DEFAULT '';

CREATE INDEX jobs_not_ended ON jobs (id) WHERE NOT ended;
CREATE INDEX issue_jobs_newest ON issue_jobs (admitted_at, job);

-- Without the issue here, SQLite looks for a pull request's issue through all of a repository's.
DROP INDEX issue_jobs_by_pull;
CREATE INDEX issue_jobs_by_pull ON issue_jobs (repository, pull, issue);
