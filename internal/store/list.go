package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/fencepost/fencepost/internal/record"
)

// The states of a job beside those in line.
const (
	Waiting = "waiting" // for a person's assent, or for its place in line
	Ended   = "ended"
)

// Listed is one of the App's jobs, as its operator sees it.
type Listed struct {
	IssueJob
	AdmittedAt time.Time
	State      string
	Outcome    record.Outcome // empty until it has ended
	Rounds     int
	Cost       float64
}

// List returns the App's newest jobs, newest first. Without all, it leaves out those that have ended.
func (s *Store) List(ctx context.Context, all bool, most int) ([]Listed, error) {
	which := `SELECT id FROM jobs WHERE NOT ended`
	if all {
		which = `SELECT job FROM issue_jobs ORDER BY admitted_at DESC, job DESC LIMIT $1`
	}
	return collect(ctx, s.reads, func(rows *sql.Rows, l *Listed) error {
		var admitted int64
		err := rows.Scan(&l.ID, &l.Issue, &l.Pull, &l.Terms, &admitted, &l.State, &l.Outcome, &l.Rounds, &l.Cost)
		l.AdmittedAt = time.UnixMicro(admitted).UTC()
		return err
	}, `
		SELECT id, issue, pull, terms, admitted_at, CASE WHEN ended THEN 'ended' ELSE COALESCE(state, 'waiting') END, outcome, rounds, COALESCE(cost, 0)
		FROM jobs JOIN issue_jobs ON issue_jobs.job = jobs.id LEFT JOIN turns ON turns.job = jobs.id
		WHERE id IN (`+which+`) ORDER BY admitted_at DESC, id DESC LIMIT $1`, most)
}
