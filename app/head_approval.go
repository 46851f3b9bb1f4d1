package app

import (
	"context"
	"slices"
)

// With review on, a head passes only if its work has approval. An approval is of the work, and not of one
// commit: under one statement, it lasts through a merge of the base, a rebase and a change to fenced files.

// work is what a commit changes in its base.
type work struct {
	Commit string `json:"commit"`
	Base   string `json:"base"`
}

// reviewed is a reviewer's opinion of some work, or a maintainer's overruling.
type reviewed struct {
	work
	Statement   string `json:"statement"` // a digest of the one that it was read against
	Approved    bool   `json:"approved,omitempty"`
	OverruledBy string `json:"overruled_by,omitempty"`
}

type opinion int

const (
	noOpinion opinion = iota
	withholding
	approving
)

// maxRecalled bounds the earlier opinions with which a head is compared.
const maxRecalled = 20

// opinionOf returns the best opinion that the work in a head has had. With review off, none is needed.
func (dk *docket) opinionOf(ctx context.Context, r *reading) (best opinion, err error) {
	if dk.anchor.operator.ReviewerFor(dk.anchor.Writ.Holder) == "" {
		return approving, nil
	}
	known := []reviewed{{work: work{r.Base, r.Base}, Approved: true}} // no work at all
	for _, j := range dk.jobs[:min(len(dk.jobs), maxRecalled)] {
		if j.Statement != dk.anchor.Statement {
			continue
		}
		for _, round := range j.record.Rounds {
			review, delivered := j.record.ReviewOf(round.Number), j.record.Ending != nil && j.record.Ending.Delivery == round.Commit
			if delivered || review != nil && review.Fault == nil && !review.Approves() {
				known = append(known, reviewed{work: work{round.Commit, j.record.Start.Base}, Approved: delivered && j.approved()})
			}
		}
	}
	for _, review := range dk.reviews[max(0, len(dk.reviews)-maxRecalled):] {
		if review.Statement == digestOf(dk.anchor.Statement) {
			known = append(known, review)
		}
	}
	for _, earlier := range known {
		switch same, err := dk.holdsOnly(ctx, r, earlier.work); {
		case err != nil:
			return noOpinion, err
		case same && earlier.Approved:
			return approving, nil
		case same:
			best = withholding
		}
	}
	return best, nil
}

// holdsOnly reports whether a head is some work brought onto its base, but for its fenced files.
func (dk *docket) holdsOnly(ctx context.Context, r *reading, w work) (bool, error) {
	if _, err := dk.anchor.fetchCommits(ctx, w.Commit, w.Base); err != nil {
		return false, ignoreFault(err) // a forced push may have left it out of reach
	}
	tree, differing, err := r.Mirror.Replay(ctx, w.Base, r.Base, w.Commit)
	if err != nil {
		return false, err
	}
	changes, err := r.Mirror.Diff(ctx, tree, r.Head)
	for _, change := range changes {
		differing = append(differing, change.Path)
	}
	return err == nil && !slices.ContainsFunc(differing, func(path string) bool { return !r.fenced[path] }), err
}

// headApproved reports whether a job that only judges had its head reviewed and approved.
func (j *job) headApproved() bool {
	review := j.record.ReviewOf(1)
	return review != nil && review.Approves()
}

// noteReview keeps the opinion of a job that only judges, for later heads.
func (j *job) noteReview(ctx context.Context) error {
	if len(j.record.Reviews) == 0 {
		return nil
	}
	review := reviewed{work: work{j.Judged.Head, j.Judged.Base}, Statement: digestOf(j.Statement), Approved: j.passes() && j.headApproved()}
	return j.note(ctx, j.repo, j.Judged.Pull, "review "+j.ID, note{Review: &review})
}
