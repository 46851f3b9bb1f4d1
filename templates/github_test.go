package templates_test

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

func TestEveryEndingSaysWhatToDoNextOnce(t *testing.T) {
	for name, rec := range sampleRecords() {
		if rec.Ending == nil {
			continue
		}
		conversation := templates.Round(rec, len(rec.Rounds), sampleLinks) + templates.Ending(rec, sampleLinks)
		for _, text := range []string{conversation, templates.Check(rec, sampleLinks).Summary, templates.PullBody(rec, 7, sampleLinks), templates.EndingText(rec)} {
			if strings.Count(text, "Next:") != 1 {
				t.Errorf("%s:\n%s", name, text)
			}
		}
	}
}

func TestOnlyADoneEndingReadsAsDone(t *testing.T) {
	done := sampleVerdicts()["done"]
	running := judged(done)
	lost := ended(judged(done), record.Ending{Outcome: record.Error, Fault: sampleFault()})
	for title, rec := range map[string]record.Record{"Running": running, "Error": lost} {
		if got := templates.Check(rec, sampleLinks).Title; !strings.HasPrefix(got, title) {
			t.Errorf("the title is %q, want %s", got, title)
		}
		if body := templates.PullBody(rec, 7, sampleLinks); strings.Contains(body, "✅") {
			t.Errorf("the body shows a pass:\n%s", body)
		}
	}
	if templates.Ending(lost, sampleLinks) == "" {
		t.Error("an error after a done round has no comment")
	}
	if feedback := templates.Feedback(fence.Verdict{}); strings.Contains(feedback, "passes") {
		t.Errorf("an empty verdict reads as a pass: %s", feedback)
	}
}

func TestARoundsCommentDoesNotChangeAfterwards(t *testing.T) {
	rec := sampleRecords()["done"]
	then := rec
	then.Rounds, then.Ending = rec.Rounds[:1], nil
	if first, again := templates.Round(then, 1, sampleLinks), templates.Round(rec, 1, sampleLinks); first != again {
		t.Errorf("first:\n%s\nagain:\n%s", first, again)
	}
}

func TestPullTitle(t *testing.T) {
	for statement, want := range map[string]string{
		"Parse `1.5KiB` in C# [draft]":  "Parse `1.5KiB` in C# [draft]",
		"Fixes #12 for @stranger":       "Fixes ＃12 for ＠stranger",
		" Speed up\r\nbuilds [skip ci]": "Speed up builds (skip ci)",
		" ":                             "Fencepost job " + sampleJob,
	} {
		rec := judged()
		rec.Start.Statement.Title = statement
		if got := templates.PullTitle(rec); got != want {
			t.Errorf("%q gives %q, want %q", statement, got, want)
		}
	}
}
