-- +goose Up

-- Machines share no disk, so the host's keys are kept here.
CREATE TABLE host_keys (
    name   TEXT PRIMARY KEY,
    secret TEXT NOT NULL
);

CREATE TABLE manifests (
    job  TEXT PRIMARY KEY REFERENCES jobs (id),
    body TEXT NOT NULL
);

-- Only a visitor's cookie opens `sealed`, and only its digest is kept, as `id`.
CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    sealed     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);
