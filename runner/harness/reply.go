package harness

import (
	"fmt"
	"strings"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// The most that is kept of a writer's words, in bytes. Together they fit a comment with room to spare.
const (
	maxSummary        = 8000
	maxUnsettled      = 1000
	maxUnsettledItems = 20
	maxTest           = 500
	maxWhy            = 4000
)

// CommitReady returns the reply of a writer that hands in its work, with its words bounded.
func CommitReady(summary string, unsettled []string) Reply {
	account := record.Account{Summary: tidy(summary, maxSummary)}
	for _, item := range unsettled {
		if item = tidy(item, maxUnsettled); item != "" {
			account.Unsettled = append(account.Unsettled, item)
		}
	}
	if extra := len(account.Unsettled) - maxUnsettledItems; extra > 0 {
		account.Unsettled = append(account.Unsettled[:maxUnsettledItems], fmt.Sprintf("[... %d more left out ...]", extra))
	}
	return Reply{Account: account}
}

// Conflict returns the reply of a writer that disputes a test, with its words bounded.
func Conflict(test, why, words, dependency string) Reply {
	return Reply{Conflict: &record.Dispute{
		Test: tidy(test, maxTest), Why: tidy(why, maxWhy), Words: tidy(words, maxWhy), Dependency: tidy(dependency, maxTest),
	}}
}

func tidy(text string, maxBytes int) string {
	return Clip(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), maxBytes)
}

// Clip keeps at most maxBytes from the two ends of text, as valid UTF-8, and says how much it left out.
func Clip(text string, maxBytes int) string {
	kept := sandbox.NewCapture(maxBytes)
	_, _ = kept.Write([]byte(text)) // never fails
	return kept.String()
}
