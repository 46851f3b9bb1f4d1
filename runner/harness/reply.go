package harness

import (
	"encoding/json"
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

// Parting is what a holder may say as it ends its turn, whether to a tool or in a file. Nothing in it has been checked.
type Parting struct {
	Summary    string           `json:"summary"`
	Unsettled  []string         `json:"unsettled"`
	Test       string           `json:"test"`
	Why        string           `json:"why"`
	Dependency string           `json:"dependency"`
	Words      string           `json:"words"`
	Verdict    string           `json:"verdict"`
	Findings   []record.Finding `json:"findings"`
}

// Member names, as the holder wrote it, the member that had the wrong type in a struct that embeds Parting.
func Member(wrong *json.UnmarshalTypeError) string {
	return strings.TrimPrefix(wrong.Field, "Parting.")
}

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
func (p Parting) Conflict() Reply {
	return Reply{Conflict: &record.Dispute{
		Test: tidy(p.Test, maxTest), Why: tidy(p.Why, maxWhy), Words: tidy(p.Words, maxWhy), Dependency: tidy(p.Dependency, maxTest),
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
