package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/internal/record"
)

// Glance is how one of the App's jobs stands, read without its rounds.
type Glance struct {
	IssueJob
	AdmittedAt int64 // in Unix microseconds
	Events     int
	Ending     *record.Ending
	Spend      record.Spend // the ending's, or else the last that the runner reported
	Signed     bool
}

// Cursor is a place in the list of jobs. The zero value is its start.
type Cursor struct {
	AdmittedAt int64
	Job        string
}

// Glance returns the job with that ID, or nil.
func (s *Store) Glance(ctx context.Context, id string) (*Glance, error) {
	found, err := s.glances(ctx, `$1`, id)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], err
}

// Glances returns at most that many of the repositories' jobs from after a cursor, newest first.
func (s *Store) Glances(ctx context.Context, repositories []int64, after Cursor, most int) ([]Glance, error) {
	if len(repositories) == 0 {
		return nil, nil
	}
	if after == (Cursor{}) {
		after.AdmittedAt = 1 << 62
	}
	// The numbers are written into the query, as there can be more than a statement takes arguments.
	ids := make([]string, len(repositories))
	for i, id := range repositories {
		ids[i] = strconv.FormatInt(id, 10)
	}
	return s.glances(ctx, `
		SELECT job FROM issue_jobs WHERE repository IN (`+strings.Join(ids, ",")+`) AND (admitted_at, job) < ($1, $2)
		ORDER BY admitted_at DESC, job DESC LIMIT $3`, after.AdmittedAt, after.Job, most)
}

func (s *Store) glances(ctx context.Context, ids string, args ...any) ([]Glance, error) {
	return collect(ctx, s.reads, func(rows *sql.Rows, g *Glance) error {
		var spend, last []byte
		if err := rows.Scan(&g.ID, &g.Repository, &g.Issue, &g.Pull, &g.Active, &g.Terms, &g.Progress, &g.AdmittedAt, &g.Events, &g.Signed, &spend, &last); err != nil {
			return err
		}
		var event record.Event
		err := errors.Join(json.Unmarshal(spend, &g.Spend), json.Unmarshal(last, &event))
		if g.Ending = event.Ending; g.Ending != nil {
			g.Spend = g.Ending.Spend
		}
		return err
	}, `
		SELECT i.job, i.repository, i.issue, i.pull, i.active, i.terms, i.progress, i.admitted_at,
			(SELECT COUNT(*) FROM events WHERE job = i.job),
			EXISTS (SELECT 1 FROM manifests WHERE job = i.job),
			COALESCE((SELECT spend FROM turns WHERE job = i.job), '{}'),
			COALESCE((SELECT body FROM events WHERE job = i.job AND jobs.ended ORDER BY position DESC LIMIT 1), '{}')
		FROM issue_jobs i JOIN jobs ON jobs.id = i.job
		WHERE i.job IN (`+ids+`) ORDER BY i.admitted_at DESC, i.job DESC`, args...)
}
