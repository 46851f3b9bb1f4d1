package store

import (
	"context"
	"database/sql"
)

// RewriteTerms gives each job of a repository the terms that rewrite returns for it. Nil leaves them as they are.
func (s *Store) RewriteTerms(ctx context.Context, repository int64, rewrite func(terms []byte) ([]byte, error)) error {
	jobs, err := s.issueJobs(ctx, `repository = $1`, repository)
	if err != nil {
		return err
	}
	return s.commit(ctx, nil, func(tx *sql.Tx) error {
		for _, job := range jobs {
			terms, err := rewrite(job.Terms)
			if err == nil && terms != nil {
				_, err = tx.ExecContext(ctx, `UPDATE issue_jobs SET terms = $1 WHERE job = $2`, string(terms), job.ID)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
