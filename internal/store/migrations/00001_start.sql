-- +goose Up
-- Only types and clauses that SQLite and PostgreSQL share. Times are Unix seconds.

CREATE TABLE deliveries (
    guid        TEXT PRIMARY KEY,
    received_at BIGINT NOT NULL
);
CREATE INDEX deliveries_by_age ON deliveries (received_at);

CREATE TABLE jobs (
    id         TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL,
    writ       TEXT NOT NULL DEFAULT '', -- set once the job has started
    started_at BIGINT NOT NULL DEFAULT 0, -- in microseconds, as it orders a writ's jobs
    ended      BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX jobs_by_writ ON jobs (writ, started_at);

CREATE TABLE events (
    job      TEXT NOT NULL REFERENCES jobs (id),
    position INTEGER NOT NULL,
    body     TEXT NOT NULL,
    PRIMARY KEY (job, position)
);

CREATE TABLE issue_jobs (
    job        TEXT PRIMARY KEY REFERENCES jobs (id),
    delivery   TEXT NOT NULL UNIQUE,
    repository BIGINT NOT NULL,
    issue      BIGINT NOT NULL,
    pull       BIGINT NOT NULL DEFAULT 0,
    active     BOOLEAN NOT NULL DEFAULT TRUE,
    terms      TEXT NOT NULL,
    progress   TEXT NOT NULL DEFAULT '{}'
);
CREATE UNIQUE INDEX one_active_job_an_issue ON issue_jobs (repository, issue) WHERE active;

CREATE TABLE marks (
    repository BIGINT NOT NULL,
    sha        TEXT NOT NULL,
    role       TEXT NOT NULL,
    job        TEXT NOT NULL,
    PRIMARY KEY (repository, sha, role, job)
);
