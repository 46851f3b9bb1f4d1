package runner

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
)

// hear checks a writer's conflict, and sets it in the round as one that stands or one that does not.
// It sets neither when the fence is broken: a conflict is no way around that.
func (j *run) hear(ctx context.Context, round *record.Round, dispute record.Dispute) error {
	verdict, err := j.failingNow(ctx, dispute)
	if err != nil || slices.ContainsFunc(verdict.Fence.Breaches, func(b fence.Breach) bool { return !b.OfWrit }) {
		return err
	}
	if dispute.Dependency != "" {
		dispute.Words, round.Conflict = "", &dispute
		return nil
	}
	// A test that the writer made to pass, by settling what was not its to settle, still fails on the base.
	dispute.Confirmed, err = j.fence.Exhibit(ctx, dispute.Test, slices.Concat(verdict.Suite.Failures, j.record.Start.Baseline.Failing))
	switch {
	case errors.Is(err, fence.ErrNoSuchTest):
		round.Unconfirmed = &record.Unconfirmed{Dispute: dispute, Because: record.NoSuchTest}
	case errors.Is(err, fence.ErrNotFailing):
		round.Unconfirmed = &record.Unconfirmed{Dispute: dispute, Because: record.NotFailing}
	case err != nil:
		return err
	case !quotes(statementText(j.Statement, j.Amendments...)+"\n"+j.Writ.Mandate, dispute.Words):
		dispute.Confirmed = nil
		round.Unconfirmed = &record.Unconfirmed{Dispute: dispute, Because: record.Misquoted}
	default:
		round.Conflict = &dispute
	}
	return nil
}

// failingNow runs the suite on the checkout, unless the dispute is over a dependency or the checkout is still the base.
func (j *run) failingNow(ctx context.Context, dispute record.Dispute) (verdict fence.Verdict, err error) {
	tree, err := j.workspace.Offered(ctx)
	switch {
	case err != nil || tree == j.fence.Frozen():
		return verdict, err
	case dispute.Dependency != "":
		verdict.Fence.Breaches, err = j.workspace.Breaches(ctx)
		return verdict, err
	}
	return j.workspace.RunSuite(ctx)
}

var (
	ellipsis = regexp.MustCompile(`\[?(\.\.\.|…)\]?`)
	dress    = regexp.MustCompile("(?m)^\\s*>|[*_`\"'“”‘’\\\\]")
)

// quotes reports whether words are in text, in order, letter case, line breaks, quotation marks and
// Markdown aside. An ellipsis stands for words left out. No words at all quote the text's silence.
func quotes(text, words string) bool {
	bare := func(s string) string {
		return strings.ToLower(strings.Join(strings.Fields(dress.ReplaceAllString(s, "")), " "))
	}
	rest := bare(text)
	for _, part := range ellipsis.Split(words, -1) {
		_, after, found := strings.Cut(rest, strings.Trim(bare(part), ".,;: "))
		if !found {
			return false
		}
		rest = after
	}
	return true
}
