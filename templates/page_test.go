package templates

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
)

func TestOnlyWorkThatNothingHoldsBackLooksGood(t *testing.T) {
	done, why := &record.Ending{Outcome: fence.Done}, fault.New("Why.")
	outOfReviews := &record.Ending{Outcome: fence.Done, Bound: record.ReviewsBound}
	for want, head := range map[string]JobHead{
		"{done good}":             {Ending: outOfReviews, OverruledBy: "maintainer"},
		"{not approved waiting}":  {Ending: outOfReviews},
		"{not delivered waiting}": {Ending: done, Held: why},
		"{awaits assent waiting}": {Ending: done, AwaitsAssent: true},
		"{not started bad}":       {Ending: &record.Ending{Outcome: record.Error}, Refused: true},
		"{running busy}":          {Begun: true},
		"{broken fence bad}":      {Ending: &record.Ending{Outcome: fence.BrokenFence}, OverruledBy: "maintainer"},
		"{assented idle}":         {Ending: &record.Ending{Outcome: record.Drafted, Draft: &record.Draft{}}, AssentedBy: "maintainer"},
	} {
		if got := fmt.Sprint(head.Status()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAPatchOnAPage(t *testing.T) {
	var got []string
	for _, file := range parseDiff(`diff --git a/a b/c.go b/a b/c.go
old mode 100644
new mode 100755
index 1..2
--- a/a b/c.go
+++ b/a b/c.go
@@ -7,2 +9,2 @@ func F() {
 same
--- a/looks like a header
+++ b/and so does this
\ No newline at end of file
diff --git "a/\303\251" "b/\303\251"
new file mode 120000
diff --git a/old b/a new name
similarity index 100%
rename from old
rename to a new name
diff --git a/gone b/gone
deleted file mode 100644
`) {
		got = append(got, fmt.Sprint(file.Path, " ", file.Notes, file.Rows))
	}
	want := []string{
		`a b/c.go [made executable] [{hunk 0 0 @@ -7,2 +9,2 @@ func F() {} {same 7 9 same} {del 8 0 -- a/looks like a header} {add 0 10 ++ b/and so does this} {hunk 0 0 \ No newline at end of file}]`,
		"é [added, a link] []", "a new name [was old] []", "gone [removed] []",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestAToolCallOnAPage(t *testing.T) {
	for text, want := range map[string]string{
		`edit {"path":"a.go","new_text":"a \u003c b\nc\u202e","all":true,"path":"b.go"}`: "{edit [{path a.go} {new_text a < b\nc" + lines("\u202e") + "} {all true} {path b.go}]}",
		`write {"content":"cut sh`: `{write [{ {"content":"cut sh}]}`,
		"run_suite {}":             "{run_suite []}",
	} {
		if got := fmt.Sprint(parseCall(text)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestThePlotFitsTheSpend(t *testing.T) {
	rec := record.Record{Start: &record.Start{Writ: writ.BuiltIn()}}
	for cost, want := range map[float64]string{
		0.25: "[{0% 122 false} {2.5% 68 false} {5% 14 false}] 14",
		2.5:  "[{0% 122 false} {50% 68 false} {bound 14 true}] 68",
		10:   "[{0% 122 false} {50% 95 false} {bound 68 true}] 14",
	} {
		plot := chartOf(rec, record.Spend{Cost: cost})
		if got := fmt.Sprint(plot.Levels, plot.Points[1].Cost); got != want {
			t.Errorf("$%v of $5 gave %s, want %s", cost, got, want)
		}
	}
}

func TestNoAddedLineIsLostFromAPage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		row := rapid.OneOf(rapid.StringMatching(`[^\n]*`), rapid.SampledFrom([]string{"++ b/x", "diff --git a/x b/x", "@@ -1 +1 @@", "\r"}))
		rows := rapid.SliceOfN(row, 1, 8).Draw(t, "rows")
		patch := "diff --git a/f b/f\n@@ -0,0 +1 @@\n+" + strings.Join(rows, "\n+")
		if files := parseDiff(patch); len(files) != 1 || files[0].Added != len(rows) || files[0].Rows[len(rows)].New != len(rows) {
			t.Fatalf("got %+v", files)
		}
		if cut := parseDiff(patch[:rapid.IntRange(0, len(patch)).Draw(t, "cut")]); len(cut) > 1 {
			t.Fatalf("a patch that was cut gave %+v", cut)
		}
	})
}
