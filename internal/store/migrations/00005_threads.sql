-- +goose Up
CREATE INDEX issue_jobs_by_issue ON issue_jobs (repository, issue);
