package store

import (
	"context"
	"database/sql"
	"errors"
)

// HostKey returns the secret of that name. The first caller's candidate becomes it, for every machine.
func (s *Store) HostKey(ctx context.Context, name, candidate string) (string, error) {
	return s.firstKept(ctx, `SELECT secret FROM host_keys WHERE name = $1`, `INSERT INTO host_keys (name, secret)`, name, candidate)
}

// KeepManifest stores a job's manifest unless it has one, and returns the one that stands.
func (s *Store) KeepManifest(ctx context.Context, job string, manifest []byte) ([]byte, error) {
	kept, err := s.firstKept(ctx, selectManifest, `INSERT INTO manifests (job, body)`, job, string(manifest))
	return []byte(kept), err
}

const selectManifest = `SELECT body FROM manifests WHERE job = $1`

// Manifest returns a job's manifest, or nil.
func (s *Store) Manifest(ctx context.Context, job string) (manifest []byte, err error) {
	if err = s.reads.QueryRowContext(ctx, selectManifest, job).Scan(&manifest); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return manifest, err
}

// firstKept reads the value under key, after it has inserted candidate if there was none.
func (s *Store) firstKept(ctx context.Context, query, insert, key, candidate string) (kept string, err error) {
	if err := s.reads.QueryRowContext(ctx, query, key).Scan(&kept); !errors.Is(err, sql.ErrNoRows) {
		return kept, err
	}
	if err := s.exec(ctx, insert+` VALUES ($1, $2) ON CONFLICT DO NOTHING`, key, candidate); err != nil {
		return "", err
	}
	err = s.reads.QueryRowContext(ctx, query, key).Scan(&kept)
	return kept, err
}
