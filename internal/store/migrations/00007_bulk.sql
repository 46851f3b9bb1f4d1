-- +goose Up

-- An event's patch and transcript, which are most of it and which few readers need.
ALTER TABLE events ADD COLUMN bulk TEXT NOT NULL DEFAULT '{}';
