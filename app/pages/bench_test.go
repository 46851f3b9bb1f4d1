package pages_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/templates"
)

// longJob has rounds that each change that many files, with a diff of 500 lines and a transcript of 60 steps.
func (s *site) longJob(rounds, files int) string {
	id := s.admit(placeOf(s.repo), templates.JobHead{Title: "A long job"}, record.Event{Start: &record.Start{Writ: writ.BuiltIn()}})
	verdict := &fence.Verdict{Suite: fence.SuiteFinding{State: fence.Unmet, Expected: 40, Passed: 35,
		Failures: slices.Repeat([]fence.Failure{{Test: "TestSum", Output: strings.Repeat("sum_test.go:9: got 3, want 4\n", 20)}}, 5)}}
	for n := range files {
		path := fmt.Sprintf("ledger/sums/sum%d.go", n)
		verdict.Changes = append(verdict.Changes, fence.Change{Path: path, Status: fence.Added, Added: 500})
		verdict.Blanking.Scripts = append(verdict.Blanking.Scripts, fence.Script{Path: path, Method: fence.EmptiedBodies, Noticed: true, By: "TestSum"})
	}
	for n := 1; n <= rounds; n++ {
		s.record(id, record.Event{Round: &record.Round{
			Number: n, Outcome: fence.Failed, Verdict: verdict, Spend: record.Spend{Cost: float64(n) / 6, WallClock: time.Duration(n) * time.Minute},
			Patch:      "diff --git a/sum.go b/sum.go\n@@ -0,0 +1,500 @@\n" + strings.Repeat(fmt.Sprintf("+\ttotal += amounts[i] // of round %d.\n", n), 500),
			Transcript: slices.Repeat([]record.Entry{{Kind: record.ResultEntry, Text: strings.Repeat("a line that a tool printed\n", 20)}}, 60),
		}})
	}
	return id
}

func TestALongJobLinksToItsOlderDiffs(t *testing.T) {
	t.Parallel()
	s := newSite(t, time.Hour)
	path, v := "/jobs/"+s.longJob(8, 1), s.signedIn("maintainer")
	if page := v.want(http.StatusOK, path).body; !strings.Contains(page, "of round 8.") || strings.Contains(page, "of round 2.") || !strings.Contains(page, `href="?round=2#round-2"`) {
		t.Error("the page lacks the last diff or the link to an old one, or holds an old one")
	}
	if !strings.Contains(v.want(http.StatusOK, path+"?round=2").body, "of round 2.") {
		t.Error("the link does not show its diff")
	}
}

// BenchmarkLongRecord is read by `make bench`. A live update fetches the page again; a poll finds that nothing has changed.
func BenchmarkLongRecord(b *testing.B) {
	s := newSite(b, time.Hour)
	v := s.signedIn("maintainer")
	for _, size := range []struct {
		kind, name    string
		rounds, files int
	}{{"rounds", "3", 3, 1}, {"rounds", "25", 25, 1}, {"files", "200", 2, 200}, {"files", "2000", 2, 2000}} {
		id := s.longJob(size.rounds, size.files)
		path := "/jobs/" + id
		_, version, _ := strings.Cut(v.want(http.StatusOK, path).body, `data-version="`)
		version, _, _ = strings.Cut(version, `"`)
		run := func(name string, do func()) {
			b.Run(fmt.Sprintf("%s, by %s/%s", name, size.kind, size.name), func(b *testing.B) {
				for b.Loop() {
					do()
				}
			})
		}
		run("page", func() { v.want(http.StatusOK, path) })
		run("poll", func() { v.want(http.StatusNoContent, path, "Fencepost-Shown", version) })
		run("record.json", func() { v.want(http.StatusOK, path+"/record.json") })
		run("what a publish reads", func() { must(s.db.Outline(b.Context(), id)) })
	}
}
