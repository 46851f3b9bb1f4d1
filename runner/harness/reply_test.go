package harness_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/fencepost/fencepost/runner/harness"
)

func TestAWritersWordsAreTidied(t *testing.T) {
	got := harness.CommitReady(" One.\r\nTwo.\xff\n", []string{"", " Why? ", "\n"}).Account
	if got.Summary != "One.\nTwo.\uFFFD" || !slices.Equal(got.Unsettled, []string{"Why?"}) {
		t.Errorf("got %q", got)
	}
}

func TestAWritersWordsAreBounded(t *testing.T) {
	long := "start " + strings.Repeat("語", 100_000) + " end"
	account := harness.CommitReady(long, slices.Repeat([]string{long}, 50)).Account
	dispute := harness.Parting{Test: long, Why: long, Words: long, Dependency: long}.Conflict().Conflict

	all := strings.Join(append(account.Unsettled, account.Summary, dispute.Test, dispute.Why), "")
	if len(all) > 35_000 || !utf8.ValidString(all) {
		t.Errorf("kept %d bytes, valid: %v", len(all), utf8.ValidString(all))
	}
	if s := account.Summary; !strings.HasPrefix(s, "start") || !strings.HasSuffix(s, "end") || !strings.Contains(s, "left out") {
		t.Error("the summary lost an end, or does not mark the cut")
	}
	if last := account.Unsettled[20]; !strings.Contains(last, "30 more") {
		t.Errorf("the last item is %q", last)
	}
}
