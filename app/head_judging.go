package app

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

// weigh works out how a commit stands on one docket, and queues a job to judge it if that takes one. The commit's lock is held.
func (e *event) weigh(ctx context.Context, q query, dk *docket, s standing) error {
	own := q.docket.number == dk.number
	if s.Group && !own {
		return nil
	}
	// heads is the docket's pull request, if that is open and has this commit as its head.
	heads, err := e.openPull(ctx, dk.number)
	if err != nil {
		return err
	} else if heads != nil && heads.Head.SHA != q.commit {
		heads = nil
	}
	s.Own, s.Group = s.Own || own || heads != nil, false
	if s.Pulls = append(s.Pulls, q.docket.number); heads != nil {
		s.Pulls = append(s.Pulls, dk.number)
	}
	s.Pulls = slices.Compact(slices.Sorted(slices.Values(s.Pulls)))
	s.Hold, s.Asks, s.Unreviewed = nil, nil, false
	if s.TakenBy = dk.takenBy(q.docket, s, own || heads != nil); s.TakenBy != "" {
		s.Speaker, s.Hold = "", &hold{gh.Success, templates.TakenOver(s.TakenBy)}
		return e.stand(ctx, e.repo, q.commit, s, nil)
	}
	if s.Speaker, err = e.speaker(ctx, q, dk, s); err != nil {
		return err
	} else if s.Speaker != "" {
		return e.stand(ctx, e.repo, q.commit, s, nil)
	}
	// Anyone can open a pull request on a commit, so only the docket's own draws on its allowance.
	q.maySpend = q.again || heads != nil && dk.hasAllowance()
	head, err := e.consider(ctx, q, dk, heads, &s)
	return e.judgeOrHold(ctx, q, dk, s, head, err)
}

// judgeOrHold stores a standing: with a job for head, with the hold that it has, or with one for an error.
func (e *event) judgeOrHold(ctx context.Context, q query, dk *docket, s standing, head *judged, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		// Whatever the cause, the check must not hang on it. One that may pass is tried again.
		s.Hold, s.Asks = &hold{gh.Failure, templates.NotJudged(public(err))}, nil
	case head != nil:
		return e.judge(ctx, q, dk, s, *head)
	}
	if unstored := e.stand(ctx, e.repo, q.commit, s, nil); unstored != nil || ignoreFault(err) == nil {
		return unstored
	}
	return errors.Join(errHeld, err)
}

// errHeld comes with an error that a stored standing already shows.
var errHeld = errors.New("a commit could not be judged")

// takenBy returns whoever has taken a commit's work over. A takeover of another pull request does not free the docket's own head.
func (dk *docket) takenBy(asker *docket, s standing, ownHead bool) string {
	switch {
	case s.Own && dk.takeover != nil:
		return dk.takeover.By
	case ownHead:
		return ""
	case asker.takeover != nil && slices.Contains(asker.takeover.Dockets, dk.number):
		return asker.takeover.By
	}
	return s.TakenBy
}

// speaker returns the job that builds on a commit and so answers for it, or "".
func (e *event) speaker(ctx context.Context, q query, dk *docket, s standing) (string, error) {
	if !s.Own || dk.label != nil {
		return "", nil
	}
	latest, err := e.latestJob(ctx, dk.number)
	if latest == nil {
		return "", err
	}
	switch {
	case latest.Carried.Tip != q.commit || latest.revisesAPass():
	case latest.record.Ending == nil && !latest.DraftNow && !latest.awaitsGrants():
		return latest.ID, nil
	case s.Speaker == latest.ID && latest.done(checkStartStep) && !q.again:
		return latest.ID, nil
	}
	return "", nil
}

// consider returns what a job has to judge, or else sets the standing's hold. heads is as in weigh.
func (e *event) consider(ctx context.Context, q query, dk *docket, heads *gh.Pull, s *standing) (*judged, error) {
	at, branch := elsewhere, ""
	switch {
	case dk.label != nil && dk.label.Refused != nil:
		return nil, dk.label.Refused
	case heads != nil && heads.Base.Ref != dk.target:
		s.Hold = &hold{gh.ActionRequired, templates.Retargeted(dk.target, heads.Base.Ref)}
		return nil, nil
	case heads != nil:
		at, branch = itsHead, e.ownBranch(heads)
	case s.Own:
		at = formerHead
	}
	r, err := dk.readFully(ctx, q.commit, at, branch)
	if err != nil {
		return nil, err
	}
	if behind, err := r.Behind(ctx); behind || err != nil {
		s.Hold = &hold{gh.ActionRequired, templates.Behind(r.Floor, dk.anchor.links())}
		return nil, err
	}
	if len(r.departures) > 0 {
		asks, shown, err := r.question(ctx)
		s.Asks, s.Hold = &asks, &hold{gh.ActionRequired, templates.AsksAssent(asks.Digest, shown, r.Suite, dk.anchor.links())}
		return nil, err
	}
	head := &judged{Head: q.commit, Base: r.Base, Pull: dk.number, Joined: dk.anchor.debts(), OwnSuite: dk.label != nil && dk.anchor.Suite == "" && r.addsTests}
	head.Joined.By = dk.people(r)
	for _, change := range r.frozen {
		head.Frozen = append(head.Frozen, change.Path)
	}
	opinion, err := dk.opinionOf(ctx, r)
	if err != nil || opinion == approving {
		return head, err
	}
	s.Unreviewed = true
	// Asking again until the answer suits would make the review pointless.
	head.Review = q.again || opinion == noOpinion && q.maySpend
	return head, nil
}

// ownBranch is a pull request's branch, or "" if that is in a fork.
func (e *event) ownBranch(pull *gh.Pull) string {
	if pull.Head.Repo.ID != e.repo.ID {
		return ""
	}
	return pull.Head.Ref
}

// readFully is read and sort, on the head's own merge base.
func (dk *docket) readFully(ctx context.Context, head string, at seat, branch string) (*reading, error) {
	r, err := dk.read(ctx, head, at, branch)
	if err == nil {
		err = r.Rebase(ctx, r.HeadBase)
	}
	if err == nil {
		err = r.TakeAssents(ctx)
	}
	if err == nil {
		err = dk.sort(ctx, r)
	}
	return r, err
}

// judgingTerms are the docket's, for a job that only judges. It reads, edits and spends under no grant, so none waits for assent.
func (dk *docket) judgingTerms(head judged) terms {
	t := dk.anchor.terms
	t.Judged, t.Uploads, t.DraftNow, t.PriorDraft = &head, nil, false, ""
	t.lineage = lineage{GrantsAssented: true, Amendments: t.Amendments}
	t.Place = dk.anchor.repo.Place // a label's terms may be from before the App was installed anew
	return t
}

// judge stores a standing with the job that judges it: the one that it has, if nothing that counts has changed, or a new one.
func (e *event) judge(ctx context.Context, q query, dk *docket, s standing, head judged) (err error) {
	verdictOnly := head
	verdictOnly.Review = false
	key := digestOf(dk.judgingTerms(verdictOnly))
	if s.Job != "" && s.Key == key {
		j, err := e.job(ctx, s.Job)
		if err != nil {
			return err
		}
		stands := j.record.Ending == nil || !q.again && !j.gaveNoVerdict()
		if stands && (j.Judged.Review || !head.Review) {
			return e.stand(ctx, e.repo, head.Head, s, nil)
		}
	}
	if dk.anchor.callsModel(head) && !q.maySpend {
		s.Hold = &hold{gh.ActionRequired, templates.NeedsModel(dk.number)}
		return e.stand(ctx, e.repo, head.Head, s, nil)
	}
	head.Asked = q.again
	row := &store.IssueJob{ID: store.NewJobID(), Repository: e.repo.ID, Issue: dk.number}
	if row.Terms, err = json.Marshal(dk.judgingTerms(head)); err != nil {
		return err
	}
	s.Job, s.Key = row.ID, key
	e.log.Info("admitted a job", "job", row.ID, "pull", dk.number, "judges", head.Head)
	return e.stand(ctx, e.repo, head.Head, s, row, writing(row.ID))
}
