package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

// The rows here compare each page, event and query with itself, at a tenth of the size.

const fewJobs, manyJobs = 10_000, 100_000

func storedTrials() []trial {
	return []trial{
		{name: "stored-server", long: true, measure: measureStoredJobs},
		{name: "stored-queries", long: true, measure: growthOf("./internal/store", "^BenchmarkEveryday$", 50)},
		{name: "stored-record", long: true, measure: growthOf("./app/pages", "^BenchmarkLongRecord$", 10)},
	}
}

func growth(what string, small, large float64, smallSize string) row {
	format := func(s float64) string { return fmt.Sprintf("%.2f ms", 1000*s) }
	return row{what: what, ours: format(large), theirs: smallSize + ": " + format(small), figure: large / small, unit: "× the time", target: atMost(10)}
}

// growthOf pairs the results of a Go benchmark, whose names end in a size. The smaller comes first.
func growthOf(pkg, pattern string, runs int) func(context.Context, *bench) ([]row, error) {
	return func(ctx context.Context, _ *bench) (rows []row, err error) {
		results, err := goBenchmark(ctx, pkg, pattern, runs)
		smaller := map[string]benchmarkResult{}
		for _, r := range results {
			what := filepath.Dir(r.name)
			if small, seen := smaller[what]; seen {
				rows = append(rows, growth(strings.ReplaceAll(r.name, "_", " "), small.metrics["ns/op"]/1e9, r.metrics["ns/op"]/1e9, filepath.Base(small.name)))
			}
			smaller[what] = r
		}
		return rows, err
	}
}

// timings holds the seconds that each thing took, each time.
type timings struct {
	order []string
	of    map[string][]float64
}

func (t *timings) add(what string, seconds float64) {
	if t.of[what] == nil {
		t.order = append(t.order, what)
	}
	t.of[what] = append(t.of[what], seconds)
}

// measureStoredJobs runs the real server on a SQLite database in which one repository has all the jobs.
func measureStoredJobs(ctx context.Context, b *bench) (rows []row, err error) {
	w, err := b.newWorld()
	if err != nil {
		return nil, err
	}
	defer func() { _ = w.hub.Close() }()
	if w.repo, err = w.hub.CreateRepo(hub.RepoOptions{Name: "busy", Files: shellProject(1)}); err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp(w.dir, "home-")
	if err != nil {
		return nil, err
	}
	// The first day leaves a job to be copied.
	if err := w.liveADay(ctx, home, &timings{of: map[string][]float64{}}); err != nil {
		return nil, err
	}
	var sizes []timings
	for _, numbers := range [][2]int{{1, fewJobs}, {fewJobs + 1, manyJobs}} {
		took := timings{of: map[string][]float64{}}
		err := copyJob(ctx, filepath.Join(home, "fencepost.db"), numbers[0], numbers[1])
		for i := 0; i < b.runs && err == nil; i++ {
			err = w.liveADay(ctx, home, &took)
		}
		if err != nil {
			return nil, err
		}
		sizes = append(sizes, took)
	}
	for _, what := range sizes[0].order {
		rows = append(rows, growth("100,000 jobs: "+what, median(sizes[0].of[what]), median(sizes[1].of[what]), "10,000"))
	}
	return rows, nil
}

// copyJob stores old copies of the first job, with those numbers. Of its record they get only the ending.
func copyJob(ctx context.Context, file string, first, last int) error {
	db, err := sql.Open("sqlite", file)
	if err != nil {
		return err
	}
	const copies = `WITH RECURSIVE numbers (n) AS (SELECT $1 UNION ALL SELECT n + 1 FROM numbers WHERE n < $2),
		copies AS (SELECT n, 'copy-' || n AS copy, (SELECT id FROM jobs ORDER BY rowid LIMIT 1) AS job FROM numbers) INSERT INTO `
	for _, insert := range []string{
		`jobs (id, created_at, writ, started_at, ended, rounds, outcome) SELECT copy, n, writ, n, ended, rounds, outcome FROM copies CROSS JOIN jobs ON id = job`,
		`issue_jobs (job, delivery, repository, issue, pull, active, terms, progress, admitted_at)
			SELECT copy, copy, repository, 1000000 + n, 2000000 + n, FALSE, terms, progress, n FROM copies CROSS JOIN issue_jobs USING (job)`,
		`events (job, position, body) SELECT copy, 0, (SELECT body FROM events WHERE job = copies.job ORDER BY position DESC LIMIT 1) FROM copies`,
		`turns (job, installation, queue, share, state, lined_at, bound) SELECT copy, installation, queue, share, state, n, bound FROM copies CROSS JOIN turns USING (job)`,
		`marks (repository, sha, role, job) SELECT repository, lower(hex(randomblob(20))), 'writer', copy FROM copies CROSS JOIN issue_jobs USING (job)`,
		`deliveries (guid, received_at) SELECT hex(randomblob(18)), unixepoch() FROM copies`,
	} {
		if err == nil {
			_, err = db.ExecContext(ctx, copies+insert, first, last)
		}
	}
	return errors.Join(err, db.Close())
}
