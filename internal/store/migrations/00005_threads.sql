-- +goose Up
CREATE INDEX issue_jobs_by_issue ON issue_jobs (repository, issue);
CREATE INDEX issue_jobs_by_pull ON issue_jobs (repository, pull);
