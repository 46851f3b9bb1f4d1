package templates

import "github.com/fencepost/fencepost/internal/record"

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

// reviewed is a view of a round with its review.
type reviewed struct {
	view
	Review *record.Review
}

func reviewView(rec record.Record, n int, links Links) (reviewed, bool) {
	v, ok := roundView(rec, n, links)
	return reviewed{v, rec.ReviewOf(n)}, ok && rec.ReviewOf(n) != nil
}
