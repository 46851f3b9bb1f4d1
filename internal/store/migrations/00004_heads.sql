-- +goose Up

-- What has happened on a judged pull request: labels, pushes, assents. Rows are only ever added.
CREATE TABLE pull_notes (
    repository BIGINT NOT NULL,
    pull       BIGINT NOT NULL,
    name       TEXT NOT NULL,
    position   BIGINT NOT NULL,
    body       TEXT NOT NULL,
    PRIMARY KEY (repository, pull, name)
);

-- How a commit stands under the terms of each pull request whose work it holds.
CREATE TABLE standings (
    repository BIGINT NOT NULL,
    sha        TEXT NOT NULL,
    pull       BIGINT NOT NULL,
    body       TEXT NOT NULL,
    PRIMARY KEY (repository, sha, pull)
);

CREATE INDEX issue_jobs_by_pull ON issue_jobs (repository, pull);
