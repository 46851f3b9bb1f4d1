package harness

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

// The most that is kept of a review.
const (
	maxFindings     = 30
	maxFindingBytes = 1500 // of its claim, and of its consequence
	maxFileBytes    = 1000
)

// severities holds the gravest first.
var severities = []record.Severity{record.Blocker, record.Correction, record.Info}

// Review returns the reply of a reviewer, with its words bounded and the gravest findings first.
// dir is where it saw the checkout. The error says, to the reviewer, why this is no review.
func (p Parting) Review(dir string) (Reply, error) {
	review := record.Review{Summary: tidy(p.Summary, maxSummary)}
	for i, f := range p.Findings {
		f.Severity = record.Severity(word(string(f.Severity)))
		f.Claim, f.Consequence, f.Line = tidy(f.Claim, maxFindingBytes), tidy(f.Consequence, maxFindingBytes), max(0, f.Line)
		if f.File = tidy(f.File, maxFileBytes); f.File != "" {
			f.File = strings.TrimPrefix(path.Clean(f.File), dir+"/")
		}
		switch {
		case !slices.Contains(severities, f.Severity):
			return Reply{}, fmt.Errorf("finding %d has no `severity` of `info`, `correction` or `blocker`", i+1)
		case f.Claim == "":
			return Reply{}, fmt.Errorf("finding %d has no `claim`", i+1)
		}
		review.Findings = append(review.Findings, f)
	}
	slices.SortStableFunc(review.Findings, func(a, b record.Finding) int {
		return cmp.Compare(slices.Index(severities, a.Severity), slices.Index(severities, b.Severity))
	})
	if extra := len(review.Findings) - maxFindings; extra > 0 {
		review.Findings = review.Findings[:maxFindings]
		review.Summary += fmt.Sprintf("\n\n[... %d more findings left out ...]", extra)
	}

	said, open := record.ReviewVerdict(word(p.Verdict)), len(review.Open()) > 0
	switch {
	// The pair protocol has "blocker" as a verdict too.
	case said != record.Approved && said != record.ChangesRequested && said != "blocker":
		return Reply{}, errors.New("there is no `verdict` of `approved` or `changes_requested`")
	case open:
		review.Verdict = record.ChangesRequested
	case said == record.Approved:
		review.Verdict = record.Approved
	default:
		return Reply{}, errors.New("it asks for changes, and has no finding that is a `correction` or a `blocker`")
	}
	return Reply{Review: &review}, nil
}

// NoReview is the error of a reviewer's turn that ended with none. why is a clause in the host's own words.
func NoReview(why string) *fault.Fault {
	return fault.New("The reviewer gave no review that could be read: %s.", why).
		Then("If that recurs, the operator should name another holder as `reviewer`.")
}

func word(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
