package templates_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

const gitHubLimit = 65_535

// huge returns a job that hit its ceiling with so many changed files and failures.
func huge(files, failures int) record.Record {
	verdict := failing(0)
	verdict.Changes = nil
	for i := range files {
		verdict.Changes = append(verdict.Changes, fence.Change{Path: fmt.Sprintf("file%d.go", i), Status: fence.Added, Added: 1})
	}
	for i := range failures {
		verdict.Suite.Failures = append(verdict.Suite.Failures, fence.Failure{Unit: ".", Test: fmt.Sprint("Test", i), Why: fence.NeverReported})
	}
	return ended(judged(verdict), record.Ending{Outcome: record.Ceiling, Bound: record.CostBound})
}

func requireHolds(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%.3000s", want, text)
		}
	}
}

func TestLongListsSayWhatIsLeftOut(t *testing.T) {
	rec := huge(2_000, 50_000)
	verdict := rec.Rounds[0].Verdict
	crash := &verdict.Suite.Failures[40_000]
	crash.Why, crash.Output = fence.TestFailed, "panic: nil map\n"+strings.Repeat("stack frame\n", 5_000)+"the last line"

	for _, text := range []string{templates.Round(rec, 1, sampleLinks), templates.RoundText(rec, 1)} {
		requireHolds(t, text, "50,000 tests did not pass", "2,000 files", "panic: nil map", "bytes left out", "the last line",
			"and 49,990 more. `fencepost record "+sampleJob+"` shows the rest.", "and 1,950 more.")
		if len(text) > 10_000 {
			t.Errorf("a round takes %d bytes", len(text))
		}
	}
	requireHolds(t, templates.Feedback(*verdict), "panic: nil map", "the last line", "and 49,980 more.")
}

func TestTheRecordHoldsWhatOthersLeaveOut(t *testing.T) {
	rec := huge(200, 200)
	long := strings.Repeat("word ", 5_000) + "end"
	rec.Rounds[0].Account.Summary = long
	requireHolds(t, templates.RecordText(rec), "file199.go", "Test199", long)
	requireHolds(t, templates.Account(rec), long)
}

// Each filler and number of breaches puts the cut somewhere else.
func TestACutLeavesNothingOpen(t *testing.T) {
	cuts := 0
	for filler, breaches := range map[string]int{"語": 20, "`\n": 20, "a line of output\n": 8, "`fix #1` ": 0} {
		rec := huge(60, 12)
		rec.Rounds[0].Verdict.Fence.Breaches = make([]fence.Breach, breaches)
		rec.Rounds[0].Account.Unsettled = make([]string, 20)
		n := 0
		overwrite(reflect.ValueOf(&rec.Rounds).Elem(), func() string { n++; return fmt.Sprint(n, strings.Repeat(filler, 6_000/len(filler))) })

		for _, document := range documentsForGitHub(rec) {
			if len(document) > gitHubLimit {
				t.Fatalf("%d bytes are too many for GitHub", len(document))
			}
			requireInert(t, document)
			if _, notice, cut := strings.Cut(document, "\nCut here for length: "); cut {
				cuts++
				requireHolds(t, notice, "more line", "fencepost record "+sampleJob)
			}
		}
		feedback := templates.Feedback(*rec.Rounds[0].Verdict)
		if len(feedback) > 16<<10 {
			t.Fatalf("the feedback takes %d bytes", len(feedback))
		}
		requireInert(t, feedback)
	}
	if cuts == 0 {
		t.Error("no document was long enough to be cut")
	}
}

func BenchmarkHugeRound(b *testing.B) {
	rec := huge(2_000, 50_000)
	for b.Loop() {
		templates.Round(rec, 1, sampleLinks)
	}
}
