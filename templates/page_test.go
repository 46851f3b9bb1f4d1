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
)

func TestOnlyWorkThatNothingHoldsBackLooksGood(t *testing.T) {
	done, why := &record.Ending{Outcome: fence.Done}, fault.New("Why.")
	outOfReviews := &record.Ending{Outcome: fence.Done, Bound: record.ReviewsBound}
	for want, head := range map[string]JobHead{
		"{done good}":             {Ending: outOfReviews, OverruledBy: "maintainer"},
		"{not approved waiting}":  {Ending: outOfReviews},
		"{not delivered waiting}": {Ending: done, Held: why},
		"{awaits assent waiting}": {Ending: done, AwaitsAssent: true},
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
