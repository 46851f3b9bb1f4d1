package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
)

// termsInACommit is few enough that no delivery waits long for SQLite's one writer.
const termsInACommit = 500

// RewriteTerms gives each job of a repository the terms that rewrite returns for it. Nil leaves them as they are.
func (s *Store) RewriteTerms(ctx context.Context, repository int64, rewrite func(terms []byte) ([]byte, error)) error {
	changed := map[string][]byte{}
	err := each(ctx, s.reads, func(rows *sql.Rows) (err error) {
		var id string
		var terms []byte
		if err := rows.Scan(&id, &terms); err != nil {
			return err
		}
		if terms, err = rewrite(terms); terms != nil {
			changed[id] = terms
		}
		return err
	}, `SELECT job, terms FROM issue_jobs WHERE repository = $1`, repository)
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(changed)), termsInACommit) {
		if err := s.commit(ctx, nil, func(tx *sql.Tx) (err error) {
			for i := 0; i < len(ids) && err == nil; i++ {
				_, err = tx.ExecContext(ctx, `UPDATE issue_jobs SET terms = $1 WHERE job = $2`, string(changed[ids[i]]), ids[i])
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}
