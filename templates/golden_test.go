package templates_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// golden compares text with a file under testdata. Empty text must have no file.
func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update && got != "" {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil && !os.IsNotExist(err) {
		t.Fatal(err)
	}
	if string(want) != got {
		t.Errorf("if this change is meant, run go test ./templates -update\n%s", diff.Diff(path, want, "got", []byte(got)))
	}
}

func TestComments(t *testing.T) {
	for name, rec := range sampleRecords() {
		if rec.Ending == nil || templates.Ending(rec, sampleLinks) == "" || name == "ceiling_rounds" {
			golden(t, "round/"+name+".md", templates.Round(rec, len(rec.Rounds), sampleLinks))
		}
		golden(t, "ending/"+name+".md", templates.Ending(rec, sampleLinks))
	}
	golden(t, "refusal/with_output.md", templates.Refusal(sampleFault()))
	golden(t, "refusal/closed.md", templates.Refusal(fault.New("The issue is closed.").Then("Reopen it, then remove the label and add it again.")))
}

func TestPullsAndChecks(t *testing.T) {
	records := sampleRecords()
	for _, name := range []string{"started", "done", "unnoticed", "conflict", "error"} {
		golden(t, "pull/"+name+".md", "# "+templates.PullTitle(records[name])+"\n\n"+templates.PullBody(records[name], 7, sampleLinks))
	}
	for _, name := range []string{"started", "done_excused", "unnoticed", "broken_fence", "conflict", "ceiling_rounds", "ceiling_wall_clock", "error"} {
		check := templates.Check(records[name], sampleLinks)
		golden(t, "check/"+name+".md", "# "+check.Title+"\n\n"+check.Summary)
	}
	for _, name := range []string{"done", "conflict"} {
		golden(t, "account/"+name+".md", templates.Account(records[name]))
	}
}

func TestTerminal(t *testing.T) {
	records, verdicts := sampleRecords(), sampleVerdicts()
	for _, name := range []string{"done", "failed", "unpackable", "unnoticed", "broken_fence"} {
		golden(t, "terminal/verdict_"+name+".txt", templates.VerdictText(verdicts[name]))
	}
	for _, name := range []string{"conflict", "ceiling_cost", "error", "no_tests"} {
		rec := records[name]
		golden(t, "terminal/run_"+name+".txt", templates.RoundText(rec, 1)+"\n"+templates.EndingText(rec))
	}
	golden(t, "terminal/record.txt", templates.RecordText(records["done"]))
	golden(t, "terminal/baseline.txt", templates.BaselineText(fence.Baseline{Tests: 3, SuiteChanges: records["done"].Start.Baseline.SuiteChanges}))
	golden(t, "terminal/writ_record.txt", templates.WritRecordText([]record.Record{records["writ_done"], records["writ_halted"]}))
	golden(t, "terminal/fault.txt", templates.FaultText(sampleFault()))

	for name, rec := range records {
		if text := templates.RecordText(rec); strings.Contains(text, "label") || strings.Contains(text, "**") || strings.Contains(text, "details>") {
			t.Errorf("%s is worded for GitHub:\n%s", name, text)
		}
	}
}

func TestWriter(t *testing.T) {
	golden(t, "writer/brief.md", templates.Brief(sampleBrief()))
	verdicts := sampleVerdicts()
	verdicts["suite_passed"] = fence.Verdict{Fence: held, Suite: green}
	for _, name := range []string{"suite_passed", "failed", "failed_build", "failed_hidden", "unpackable", "broken_fence", "prototype_packed"} {
		golden(t, "writer/"+name+".md", templates.Feedback(verdicts[name]))
	}
}
