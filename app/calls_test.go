package app_test

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

// Each call costs a round trip to GitHub, and each git transfer several. Tokens last an hour, and are not counted.
func TestEachPathTakesFewCalls(t *testing.T) {
	w := newWorld(t, underWrit(writFile("own", anyCommand, "open_pr: {}")))
	var counted int
	count := func(path string, mostCalls, mostTransfers int) {
		t.Helper()
		var calls []string
		var transfers int
		requests := w.hub.Requests()
		for _, r := range requests[counted:] {
			switch {
			case strings.HasSuffix(r.Path, "/info/refs"):
				transfers++
			case strings.HasPrefix(r.Path, "/repos/") || strings.HasSuffix(r.Path, "/graphql"):
				calls = append(calls, r.Method+" "+strings.TrimPrefix(r.Path, "/repos/acme/calc"))
			}
		}
		counted = len(requests)
		t.Logf("%s: %d calls, %d transfers", path, len(calls), transfers)
		if len(calls) > mostCalls || transfers > mostTransfers {
			t.Errorf("%s should take at most %d and %d:\n%s", path, mostCalls, mostTransfers, strings.Join(calls, "\n"))
		}
	}
	w.branch("first", "trunk")
	w.propose("first", "")
	count("an ordinary pull request", 4, 0)

	release := w.hold()
	issue := w.labelled(statement)
	w.running(issue)
	w.quiet("writers")
	count("from the label to the writer", 16, 1)

	release()
	pull := w.wantDelivered(issue)
	count("a round that is done, and its delivery", 18, 4)

	w.pushAs("maintainer", pull.Head, hub.Files{"calc.sh": alsoDoubles})
	count("a push that is judged", 26, 2)

	w.branch("second", "trunk")
	w.propose("second", "")
	count("an ordinary pull request, once there has been a job", 6, 0)
}
