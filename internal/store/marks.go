package store

import (
	"context"
	"database/sql"
)

// Mark says for good that a commit is no ordinary one.
type Mark struct {
	Commit string
	Role   string // the App's word for what the commit is
	Job    string // empty when the commit belongs to no job
}

// AddMarks marks commits of a repository. A mark that is already there is left alone.
func (s *Store) AddMarks(ctx context.Context, repository int64, marks ...Mark) error {
	return s.commit(ctx, nil, func(tx *sql.Tx) error {
		for _, m := range marks {
			if _, err := tx.ExecContext(ctx, `
				INSERT INTO marks (repository, sha, role, job) VALUES ($1, $2, $3, $4)
				ON CONFLICT DO NOTHING`, repository, m.Commit, m.Role, m.Job); err != nil {
				return err
			}
		}
		return nil
	})
}

// Marks returns the marks on those commits, in the commits' order.
func (s *Store) Marks(ctx context.Context, repository int64, commits ...string) ([]Mark, error) {
	var all []Mark
	for _, commit := range commits {
		marks, err := collect(ctx, s.reads, func(rows *sql.Rows, m *Mark) error { return rows.Scan(&m.Commit, &m.Role, &m.Job) },
			`SELECT sha, role, job FROM marks WHERE repository = $1 AND sha = $2 ORDER BY role, job`, repository, commit)
		if err != nil {
			return nil, err
		}
		all = append(all, marks...)
	}
	return all, nil
}

// hasMarks goes by the index. Given EXISTS, PostgreSQL counts on an early match, and reads every row if there is none.
const hasMarks = `(SELECT MIN(sha) FROM marks WHERE repository = $1) IS NOT NULL`

// HasMarks reports whether any commit of the repository is marked.
func (s *Store) HasMarks(ctx context.Context, repository int64) (bool, error) {
	var has bool
	err := s.reads.QueryRowContext(ctx, `SELECT `+hasMarks, repository).Scan(&has)
	return has, err
}
