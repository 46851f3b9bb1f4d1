package templates

import (
	"slices"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
)

// Review returns the body of the pull request's review for round n, or "" if that round has none.
// It lists every finding, since GitHub takes inline comments only on the lines of the diff.
func Review(rec record.Record, n int, links Links) string {
	v, ok := reviewView(rec, n, links)
	if !ok {
		return ""
	}
	return github(rec.Job).render("review", v)
}

// Finding returns the inline comment for one finding.
func Finding(f record.Finding) string { return github("").render("finding", f) }

// ReviewText is Review for a terminal.
func ReviewText(rec record.Record, n int) string {
	v, ok := reviewView(rec, n, Links{})
	if !ok {
		return ""
	}
	return terminal(rec.Job).render("review", v)
}

// Review returns that of the view's round, or nil.
func (v view) Review() *record.Review { return v.Record.ReviewOf(v.Round.Number) }

func reviewView(rec record.Record, n int, links Links) (view, bool) {
	v, ok := roundView(rec, n, links)
	return v, ok && v.Review() != nil
}

// Verified reports whether a round up to the view's own was done.
func (v view) Verified() bool {
	return v.Round != nil && slices.ContainsFunc(v.Record.Rounds, func(r record.Round) bool { return r.Outcome == fence.Done && r.Number <= v.Round.Number })
}

// underReview reports whether the view is of work that is done, in a job with review on.
func (v view) underReview() bool {
	return v.Outcome == fence.Done && v.Record.Start != nil && v.Record.Start.Reviewer != ""
}

// AwaitsReview reports whether the view is of a round that the reviewer reads next.
func (v view) AwaitsReview() bool { return v.underReview() && !v.ended }

// Reviewed reports whether the job ended with a delivery that the reviewer approved.
func (v view) Reviewed() bool { return v.underReview() && v.ended && v.Record.Approved() }

// Unapproved reports whether the job ended with a delivery that it did not approve.
func (v view) Unapproved() bool { return v.underReview() && v.ended && !v.Record.Approved() }
