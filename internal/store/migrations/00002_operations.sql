-- +goose Up

-- A process that works the queue counts up its beats for as long as it lives.
CREATE TABLE leases (
    id    TEXT PRIMARY KEY,
    beats BIGINT NOT NULL DEFAULT 0
);

-- How many of a queue's tasks each process can run at once.
CREATE TABLE slots (
    lease TEXT NOT NULL REFERENCES leases (id) ON DELETE CASCADE,
    queue TEXT NOT NULL,
    slots INTEGER NOT NULL,
    PRIMARY KEY (lease, queue)
);

CREATE TABLE locks (
    name  TEXT PRIMARY KEY,
    lease TEXT NOT NULL REFERENCES leases (id) ON DELETE CASCADE
);

ALTER TABLE jobs ADD COLUMN stop TEXT NOT NULL DEFAULT ''; -- why the job is asked to stop

ALTER TABLE issue_jobs ADD COLUMN admitted_at BIGINT NOT NULL DEFAULT 0; -- in microseconds
CREATE INDEX issue_jobs_by_age ON issue_jobs (repository, admitted_at, job);

-- A job's place in line, and what it has spent.
CREATE TABLE turns (
    job          TEXT PRIMARY KEY REFERENCES jobs (id),
    installation BIGINT NOT NULL,
    queue        TEXT NOT NULL,
    share        INTEGER NOT NULL, -- how many of the installation's jobs may be queued or running
    state        TEXT NOT NULL, -- held, queued, running or over
    lined_at     BIGINT NOT NULL, -- in microseconds
    waits        BOOLEAN NOT NULL DEFAULT FALSE, -- it could not start at once
    tries        INTEGER NOT NULL DEFAULT 0, -- since its last event
    bound        DOUBLE PRECISION NOT NULL,
    cost         DOUBLE PRECISION NOT NULL DEFAULT 0,
    spend        TEXT NOT NULL DEFAULT '{}',
    spent_at     BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX turns_in_line ON turns (state, queue, installation, lined_at);
CREATE INDEX turns_by_spending ON turns (spent_at);

-- What the runner needs to go on from a job's last event.
CREATE TABLE memories (
    job    TEXT PRIMARY KEY REFERENCES jobs (id),
    memory BYTEA NOT NULL
);

-- Commits that were made on one machine, for the others.
CREATE TABLE packs (
    repository BIGINT NOT NULL,
    sha        TEXT NOT NULL,
    job        TEXT NOT NULL REFERENCES jobs (id),
    kept_at    BIGINT NOT NULL,
    pack       BYTEA NOT NULL,
    PRIMARY KEY (job, sha)
);
CREATE INDEX packs_by_commit ON packs (repository, sha);
CREATE INDEX packs_by_age ON packs (kept_at);

-- What each installation has lately asked of GitHub. Times are in milliseconds.
CREATE TABLE paces (
    installation BIGINT PRIMARY KEY,
    paused_until BIGINT NOT NULL DEFAULT 0,
    minute_ends  BIGINT NOT NULL DEFAULT 0,
    in_minute    INTEGER NOT NULL DEFAULT 0,
    hour_ends    BIGINT NOT NULL DEFAULT 0,
    in_hour      INTEGER NOT NULL DEFAULT 0
);

-- How far GitHub's list of deliveries has been searched for missed ones.
CREATE TABLE searches (
    app   BIGINT PRIMARY KEY,
    up_to BIGINT NOT NULL
);
