package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	modernc "modernc.org/sqlite"

	"github.com/fencepost/fencepost/internal/record"
)

// addEndedJobs gives repositories 1 and 2 the jobs with those numbers, but for the first 50, which are 3's.
// Job n is on issue n, and if n is a multiple of 3 has pull request -n.
func addEndedJobs(t testing.TB, s *Store, first, last int) {
	t.Helper()
	const numbers = `WITH RECURSIVE counted (n) AS (SELECT CAST($1 AS BIGINT) UNION ALL SELECT n + 1 FROM counted WHERE n < $2),
		numbers AS (SELECT n, CAST(n AS TEXT) AS id FROM counted) `
	for _, insert := range []string{
		`jobs (id, created_at, writ, started_at, ended) SELECT id, n, 'feature', n, TRUE`,
		`issue_jobs (job, delivery, repository, issue, pull, active, terms, admitted_at)
			SELECT id, 'guid' || id, CASE WHEN n <= 50 THEN 3 ELSE 1 + n % 2 END, n, CASE WHEN n % 3 = 0 THEN -n ELSE 0 END, FALSE, '` + strings.Repeat("0", 400) + `', n`,
		`events (job, position, body) SELECT id, 0, '{"ending":{"outcome":"done"}}'`,
		`turns (job, installation, queue, share, state, lined_at, bound) SELECT id, 1, 'q', 1, 'over', n, 5`,
		`marks (repository, sha, role, job) SELECT 1 + n % 2, id, 'writer', id`,
		fmt.Sprint(`deliveries (guid, received_at) SELECT 'guid' || id, `, time.Now().Unix()),
	} {
		if _, err := s.db.ExecContext(t.Context(), numbers+`INSERT INTO `+insert+` FROM numbers`, first, last); err != nil {
			t.Fatal(err)
		}
	}
}

func only[T any](_ T, err error) error { return err }

// everyday is what events, pages and commands ask of the store.
func everyday(ctx context.Context, s *Store) map[string]func() error {
	return map[string]func() error{
		"ActiveOn":              func() error { return only(s.ActiveOn(ctx, 1, 66)) },
		"Active":                func() error { return only(s.Active(ctx)) },
		"JobsOn":                func() error { return only(s.JobsOn(ctx, 1, 64)) },
		"JobsOfPull":            func() error { return only(s.JobsOfPull(ctx, 1, 64)) },
		"StartedBy":             func() error { return only(s.StartedBy(ctx, "guid4")) },
		"Marks":                 func() error { return only(s.Marks(ctx, 1, "4")) },
		"HasJudged":             func() error { return only(s.HasJudged(ctx, 4)) },
		"Record":                func() error { return only(s.Record(ctx, "4")) },
		"UnderWrit":             func() error { return only(s.UnderWrit(ctx, "feature", 20)) },
		"Glances":               func() error { return only(s.Glances(ctx, []int64{1, 2, 3}, Cursor{}, 30)) },
		"Glances of the oldest": func() error { return only(s.Glances(ctx, []int64{3, 4}, Cursor{}, 30)) },
		"Glances of many": func() error {
			return only(s.Glances(ctx, []int64{3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 1}, Cursor{150, "150"}, 30))
		},
		"Accept":           func() error { return only(s.Accept(ctx, NewJobID(), Task{Queue: "q"})) },
		"Backlogs":         func() error { return only(s.Backlogs(ctx)) },
		"the watch":        func() error { return (&watch{shift: &shift{store: s}}).look(ctx) },
		"List of all":      func() error { return only(s.List(ctx, true, 3)) },
		"List of the rest": func() error { return only(s.List(ctx, false, 50)) },
		"InLine":           func() error { return only(s.InLine(ctx)) },
		"Ledger":           func() error { return only(s.Ledger(ctx, 1)) },
		"forgetting":       func() error { return s.forget(ctx, time.Now()) },
		"a job": func() error {
			id := NewJobID()
			for _, err := range []error{
				s.Admit(ctx, IssueJob{ID: id, Delivery: id, Repository: 1, Issue: 4}),
				s.LineUp(ctx, Turn{Job: id, Installation: 1, Queue: "q", Share: 1}),
				only(s.Begin(ctx, id, func(Ledger) error { return nil })),
				s.Append(ctx, id, record.Event{Ending: &record.Ending{}}),
				s.Update(ctx, IssueJob{ID: id}),
			} {
				if err != nil {
					return err
				}
			}
			return nil
		},
	}
}

// pagesRead counts SQLite's work since the last call, in a way that no load on the machine changes.
func pagesRead(t *testing.T, s *Store) int { return pagesOf(t, s.db) + pagesOf(t, s.reads) }

func pagesOf(t *testing.T, db *sql.DB) (pages int) {
	conn, err := db.Conn(t.Context())
	must(t, err)
	must(t, conn.Raw(func(raw any) error {
		for _, counter := range []modernc.DBStatusOp{modernc.DBStatusCacheHit, modernc.DBStatusCacheMiss} {
			n, _, err := raw.(*reusingConn).preparingConn.(modernc.DBStatus).Status(counter, true)
			must(t, err)
			pages += n
		}
		return nil
	}))
	must(t, conn.Close())
	return pages
}

func TestOldJobsSlowNothingDown(t *testing.T) {
	t.Parallel()
	s := openAt(t, newPath(t))
	cost := func() map[string]int {
		pages := map[string]int{}
		asked := everyday(t.Context(), s)
		for _, name := range slices.Sorted(maps.Keys(asked)) {
			pagesRead(t, s)
			must(t, asked[name]())
			pages[name] = pagesRead(t, s)
		}
		return pages
	}
	addEndedJobs(t, s, 1, 200)
	for range 3 { // so that the newest jobs are of one kind both times
		must(t, everyday(t.Context(), s)["a job"]())
	}
	few := cost()
	addEndedJobs(t, s, 201, 2000)
	for name, many := range cost() {
		// An index gets deeper, and no more.
		if many == 0 || many > 2*few[name]+2 {
			t.Errorf("%s reads %d pages with 200 jobs, and %d with 2,000", name, few[name], many)
		}
	}
}
