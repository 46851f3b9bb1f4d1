package pages_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/templates"
)

// longJob has 25 rounds, each with a diff of 500 lines and a transcript of 60 steps.
func (s *site) longJob() string {
	id := s.admit(placeOf(s.repo), templates.JobHead{Title: "A long job"}, record.Event{Start: &record.Start{Writ: writ.BuiltIn()}})
	for n := 1; n <= 25; n++ {
		s.record(id, record.Event{Round: &record.Round{
			Number: n, Outcome: fence.Failed, Spend: record.Spend{Cost: float64(n) / 6, WallClock: time.Duration(n) * time.Minute},
			Verdict: &fence.Verdict{Suite: fence.SuiteFinding{State: fence.Unmet, Expected: 40, Passed: 35,
				Failures: slices.Repeat([]fence.Failure{{Test: "TestSum", Output: strings.Repeat("sum_test.go:9: got 3, want 4\n", 20)}}, 5)}},
			Patch:      "diff --git a/sum.go b/sum.go\n@@ -0,0 +1,500 @@\n" + strings.Repeat(fmt.Sprintf("+\ttotal += amounts[i] // of round %d.\n", n), 500),
			Transcript: slices.Repeat([]record.Entry{{Kind: record.ResultEntry, Text: strings.Repeat("a line that a tool printed\n", 20)}}, 60),
		}})
	}
	return id
}

func TestALongJobLinksToItsOlderDiffs(t *testing.T) {
	t.Parallel()
	s := newSite(t, time.Hour)
	path, v := "/jobs/"+s.longJob(), s.signedIn("maintainer")
	if page := v.want(http.StatusOK, path).body; !strings.Contains(page, "of round 25.") || strings.Contains(page, "of round 3.") || !strings.Contains(page, `href="?round=3#round-3"`) {
		t.Error("the page lacks the last diff or the link to an old one, or holds an old one")
	}
	if !strings.Contains(v.want(http.StatusOK, path+"?round=3").body, "of round 3.") {
		t.Error("the link does not show its diff")
	}
}

func (v visitor) time(b *testing.B, name, path string, status int, headers ...string) {
	b.Run(name, func(b *testing.B) {
		var size int
		for b.Loop() {
			size = len(v.want(status, path, headers...).body)
		}
		b.ReportMetric(float64(size)/1000, "kB")
	})
}

func BenchmarkAJobOf25Rounds(b *testing.B) {
	s := newSite(b, time.Hour)
	path, v := "/jobs/"+s.longJob(), s.signedIn("maintainer")
	v.time(b, "page", path, http.StatusOK)
	_, version, _ := strings.Cut(v.want(http.StatusOK, path).body, `data-version="`)
	v.time(b, "poll", path, http.StatusNoContent, "Fencepost-Shown", version[:strings.IndexByte(version, '"')])
}

func BenchmarkTheListOf100000Jobs(b *testing.B) {
	s := newSite(b, time.Hour)
	second := must(s.hub.CreateRepo(hub.RepoOptions{Name: "second", People: map[string]hub.Permission{"maintainer": hub.Maintain, "stranger": hub.Read}}))
	third := must(s.hub.CreateRepo(hub.RepoOptions{Name: "third"}))
	db := must(sql.Open("sqlite", s.file))
	defer func() { _ = db.Close() }()
	// The second repository has only the oldest jobs.
	must(db.ExecContext(b.Context(), `
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
		INSERT INTO jobs (id, created_at, ended) SELECT 'job-' || i, i, TRUE FROM n`))
	must(db.ExecContext(b.Context(), `
		INSERT INTO issue_jobs (job, delivery, repository, issue, active, terms, admitted_at)
		SELECT id, id, CASE WHEN created_at <= 50 THEN $1 WHEN created_at % 2 = 0 THEN $2 ELSE $3 END, created_at, FALSE, $4, created_at FROM jobs`,
		second.ID(), s.repo.ID(), third.ID(), string(must(json.Marshal(terms{Head: templates.JobHead{Title: "One job of many"}})))))
	must(db.ExecContext(b.Context(), `INSERT INTO events (job, position, body) SELECT id, 0, '{"ending":{"outcome":"done"}}' FROM jobs`))
	v := s.signedIn("maintainer")
	v.time(b, "newest", "/jobs", http.StatusOK)
	v.time(b, "halfway", "/jobs?before=50000.job-50000", http.StatusOK)
	s.signedIn("stranger").time(b, "only the oldest", "/jobs", http.StatusOK)
}
