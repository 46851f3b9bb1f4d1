package app

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/internal/writ"
)

// A job's terms never change. Whatever steers one (an assent to a draft, a
// retry, a revision) ends it and admits another that follows it.

// maxFollowers ends a chain of jobs that something other than a person keeps alive.
const maxFollowers = 50

// lineage is the part of a job's terms that says what it follows, and why.
type lineage struct {
	Sequence int       `json:"sequence"`        // among all the issue's jobs
	Depth    int       `json:"depth,omitempty"` // how many jobs came before it since the label was set
	AskedAt  time.Time `json:"asked_at"`        // when what started it happened

	Prior   string  `json:"prior,omitempty"`  // the newest job before it that was no draft
	Thread  int     `json:"thread,omitempty"` // the pull request that there already is
	Carried carried `json:"carried,omitzero"`

	Amendments []record.Amendment `json:"amendments,omitempty"`
	Remarks    []int64            `json:"remarks,omitempty"` // the inline comments that are among them
	Ask        bool               `json:"ask,omitempty"`     // the writer has something new to hear
	Left       *writ.Bounds       `json:"left,omitempty"`    // of the bounds, when no person gave fresh ones
	// GrantsAssented is set when an earlier job had assent to the same grants.
	GrantsAssented bool `json:"grants_assented,omitempty"`
}

// latestJob returns the newest job that writes or drafts for an issue, given its number or its pull request's, or nil.
func (e *event) latestJob(ctx context.Context, number int) (*job, error) {
	rows, err := e.store.JobsOn(ctx, e.repo.ID, number)
	if err != nil {
		return nil, err
	}
	var latest *store.IssueJob
	sequence := -1
	for _, row := range rows {
		var t terms
		if err := json.Unmarshal(row.Terms, &t); err != nil {
			return nil, err
		}
		if t.Judged == nil && t.Sequence > sequence {
			latest, sequence = &row, t.Sequence
		}
	}
	if latest == nil {
		return nil, nil
	}
	return e.load(ctx, *latest)
}

// withLatest calls act on latestJob while no other job can be admitted on its issue.
// It does nothing if this delivery has already started one.
func (e *event) withLatest(ctx context.Context, number int, act func(latest *job) error) error {
	latest, err := e.latestJob(ctx, number)
	if err != nil {
		return err
	}
	if latest != nil {
		number = latest.Issue
	}
	release, err := e.locks.take(ctx, issueKey{e.repo.ID, number})
	if err != nil {
		return err
	}
	defer release()
	if earlier, err := e.store.StartedBy(ctx, e.guid); earlier != nil || err != nil {
		return err
	}
	if latest, err = e.latestJob(ctx, number); err != nil {
		return err
	}
	return act(latest)
}

// successor returns the terms of a job that would follow this one and differ in nothing.
func (j *job) successor() *terms {
	next := j.terms
	next.lineage = lineage{
		Prior: j.ID, Remarks: slices.Clone(j.Remarks), GrantsAssented: !j.awaitsGrants(),
		Amendments: slices.DeleteFunc(slices.Clone(j.Amendments), func(a record.Amendment) bool { return a.Kind == record.CIAmendment }),
		Ask:        j.Ask && (j.record.Ending == nil || j.record.Ending.Delivery == ""),
	}
	next.DraftNow, next.PriorDraft = false, ""
	if j.drafts() {
		next.Prior = j.Prior
	}
	return &next
}

// follow admits next, whose Prior and Carried are set, unless a writer's job has followed prior meanwhile.
func (e *event) follow(ctx context.Context, prior *job, next terms) error {
	return e.withLatest(ctx, prior.Issue, func(latest *job) error {
		if latest.ID != prior.ID && (!latest.drafts() || latest.Prior != prior.ID) {
			return nil
		}
		if err := e.giveWay(ctx, latest, fault.New("The pull request moved.").Then("A new job goes on from there.")); err != nil {
			return err
		}
		next.Left, next.GrantsAssented = nil, !prior.awaitsGrants()
		return e.admitAfter(ctx, latest, &next)
	})
}

// supersede ends latest, and admits next to go on from the work so far. The issue's lock is held.
func (e *event) supersede(ctx context.Context, latest *job, next *terms, cause string) error {
	if latest.Depth >= maxFollowers {
		return fault.New("%d jobs have followed one another on this issue.", maxFollowers).Then("To go on, remove the label and add it again.")
	}
	if err := e.withJob(ctx, latest.ID, func(j *job) error {
		if j.record.Ending != nil {
			return nil
		}
		j.Superseded = true
		return j.save(ctx)
	}); err != nil {
		return err
	}
	if err := e.giveWay(ctx, latest, fault.New("%s", cause).Then("A new job takes this one's place.")); err != nil {
		return err
	}
	// It may have turned to drafting while it was being stopped.
	if latest, err := e.job(ctx, latest.ID); err != nil {
		return err
	} else if latest.drafts() {
		next.Prior = latest.Prior
	}
	if next.Prior != "" {
		prior, err := e.job(ctx, next.Prior)
		if err != nil {
			return err
		}
		if next.Carried, err = prior.carry(ctx); err != nil {
			return err
		}
	}
	return e.admitAfter(ctx, latest, next)
}

// superseded reports whether the job was cancelled only to make way for another. If it
// is still the latest, the event that did so was interrupted, and has yet to admit that one.
func (j *job) superseded() bool {
	return j.Superseded && j.record.Ending != nil && j.record.Ending.Outcome == record.Cancelled
}

// giveWay ends a job, if it has not ended, and frees its issue and branch.
func (e *event) giveWay(ctx context.Context, old *job, why *fault.Fault) error {
	if !old.Active {
		return nil
	}
	if err := e.stop(ctx, old.ID, why); err != nil {
		return err
	}
	return e.withJob(ctx, old.ID, func(j *job) error {
		// The new job needs the branch. The old one's last comments can follow; its check cannot.
		if err := j.publish(ctx); err != nil && !j.done(checkEndStep) && j.opensAtStart() {
			return err
		}
		old.Pull = j.Pull
		return j.retire(ctx)
	})
}

func (e *event) admitAfter(ctx context.Context, latest *job, next *terms) error {
	next.Sequence, next.Depth, next.Thread = latest.Sequence+1, latest.Depth+1, latest.pull()
	return e.admitOn(ctx, latest.Issue, next)
}

// admitOn stores a job and queues it.
func (e *event) admitOn(ctx context.Context, issue int, t *terms) (err error) {
	t.AskedAt, t.Place = e.at(), e.repo.Place
	row := store.IssueJob{ID: store.NewJobID(), Delivery: e.guid, Repository: e.repo.ID, Issue: issue}
	if row.Terms, err = json.Marshal(t); err != nil {
		return err
	}
	first := writing(row.ID)
	if !t.GrantsAssented && len(t.grantsToAsk()) > 0 {
		first = publishing(row.ID)
	}
	if err := e.store.Admit(ctx, row, first); err != nil {
		return err
	}
	e.log.Info("admitted a job", "job", row.ID, "issue", issue, "writ", t.Writ.Name, "follows", t.Prior, "sender", e.Sender.Login)
	return nil
}
