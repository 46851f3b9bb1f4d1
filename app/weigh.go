package app

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

// weigh works out how a commit stands on one docket, and queues a job to judge it if that takes one. The commit's lock is held.
func (e *event) weigh(ctx context.Context, q query, dk *docket, s standing) error {
	own := q.docket.number == dk.number
	if s.Group && !own {
		return nil
	}
	s.Own, s.Group = s.Own || own, false
	if !slices.Contains(s.Pulls, q.docket.number) {
		s.Pulls = append(s.Pulls, q.docket.number)
	}
	if s.TakenBy = dk.takenBy(q.docket, s); s.TakenBy != "" {
		s.Speaker, s.Asks, s.Hold = "", nil, &hold{gh.Success, templates.TakenOver(s.TakenBy)}
		return e.stand(ctx, e.repo, q.commit, s, nil)
	}
	var err error
	if s.Speaker, err = e.speaker(ctx, q, dk, s); err != nil {
		return err
	} else if s.Speaker != "" {
		return e.stand(ctx, e.repo, q.commit, s, nil)
	}

	s.Hold, s.Asks, s.Unreviewed = nil, nil, ""
	head, err := e.consider(ctx, q.commit, dk, &s)
	if head != nil && err == nil {
		return e.judge(ctx, dk, s, *head, q.again)
	}
	if err == nil || ctx.Err() != nil {
		return errors.Join(err, e.stand(ctx, e.repo, q.commit, s, nil))
	}
	// Whatever the cause, the check must not hang on it. One that may pass is tried again.
	s.Hold, s.Asks = &hold{gh.Failure, templates.NotJudged(public(err))}, nil
	return errors.Join(ignoreFault(err), e.stand(ctx, e.repo, q.commit, s, nil))
}

// takenBy returns whoever has taken a commit's work over. A takeover of another pull request frees none of the docket's own heads.
func (dk *docket) takenBy(asker *docket, s standing) string {
	switch {
	case s.Own && dk.takeover != nil:
		return dk.takeover.By
	case s.Own:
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

// consider returns what a job has to judge, or else sets the standing's hold.
func (e *event) consider(ctx context.Context, commit string, dk *docket, s *standing) (*judged, error) {
	if dk.label != nil && dk.label.Refused != nil {
		return nil, dk.label.Refused
	}
	at, branch := elsewhere, ""
	if s.Own {
		pull, err := e.repo.Pull(ctx, dk.number)
		if err != nil {
			return nil, err
		}
		if at = formerHead; pull != nil && pull.Head.SHA == commit {
			at, branch = itsHead, e.ownBranch(pull)
		}
		if at == itsHead && pull.Base.Ref != dk.target {
			s.Hold = &hold{gh.ActionRequired, templates.Retargeted(dk.target, pull.Base.Ref)}
			return nil, nil
		}
	}
	r, err := dk.readFully(ctx, commit, at, branch)
	if err != nil {
		return nil, err
	}
	if len(r.departures) > 0 {
		asks, shown, err := r.question(ctx)
		s.Asks, s.Hold = &asks, &hold{gh.ActionRequired, templates.AsksAssent(asks.Digest, shown, r.suite, dk.anchor.links())}
		return nil, err
	}
	if s.Unreviewed, err = dk.unreviewed(ctx, commit); err != nil {
		return nil, err
	}
	head := &judged{Head: commit, Base: r.base, Pull: dk.number, Joined: dk.anchor.debts(), OwnSuite: dk.label != nil && dk.anchor.Suite == "" && r.addsTests}
	head.Joined.By = dk.people(r)
	for _, change := range r.frozen {
		head.Frozen = append(head.Frozen, change.Path)
	}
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
		err = r.rebase(ctx, r.headBase)
	}
	if err == nil {
		err = r.takeAssents(ctx)
	}
	if err == nil {
		err = dk.sort(ctx, r)
	}
	return r, err
}

// judgingTerms are the docket's, for a job that only judges. It reads, edits and spends under no grant, so none waits for assent.
func (dk *docket) judgingTerms(head judged) terms {
	t := dk.anchor.terms
	t.Judged, t.lineage, t.Uploads, t.DraftNow, t.PriorDraft = &head, lineage{GrantsAssented: true}, nil, false, ""
	return t
}

// judge stores a standing with the job that judges it: the one that it has, if nothing that counts has changed, or a new one.
func (e *event) judge(ctx context.Context, dk *docket, s standing, head judged, again bool) (err error) {
	t := dk.judgingTerms(head)
	row := &store.IssueJob{ID: store.NewJobID(), Repository: e.repo.ID, Issue: dk.number}
	if row.Terms, err = json.Marshal(t); err != nil {
		return err
	}
	key := digestOf(t)
	if s.Job != "" && s.Key == key {
		j, err := e.job(ctx, s.Job)
		if err != nil {
			return err
		}
		if j.record.Ending == nil || (!again && !j.gaveNoVerdict()) {
			return e.stand(ctx, e.repo, head.Head, s, nil)
		}
	}
	s.Job, s.Key = row.ID, key
	e.log.Info("admitted a job", "job", row.ID, "pull", dk.number, "judges", head.Head)
	return e.stand(ctx, e.repo, head.Head, s, row, writing(row.ID))
}

// unreviewed returns a writer's commit that no reviewer approved and whose work the head holds, or "".
func (dk *docket) unreviewed(ctx context.Context, head string) (string, error) {
	if dk.label != nil || dk.anchor.record.Start.Reviewer == "" {
		return "", nil
	}
	var approved, others []string
	var mirror *git.Repo
	awaited := "" // the newest verified work, unless it had approval
	for _, j := range slices.Backward(dk.jobs) {
		var err error
		if mirror, err = j.fetchCommits(ctx, j.record.Commits()...); err != nil {
			return "", err
		}
		for _, round := range j.record.Rounds {
			delivered := j.record.Ending != nil && j.record.Ending.Delivery == round.Commit
			switch {
			case delivered && j.approved(), slices.Contains(dk.overruled, round.Commit):
				approved, awaited = append(approved, round.Commit), ""
			case delivered || slices.Contains(j.Placed, round.Number):
				others, awaited = append(others, round.Commit), round.Commit
			default:
				others = append(others, round.Commit)
			}
		}
	}
	if awaited != "" && len(approved) == 0 {
		return awaited, nil
	}
	slices.Reverse(others)
	return firstHeld(ctx, mirror, head, others, approved)
}

// firstHeld returns the first round's commit that head descends from, or from which it has a
// file just as the writer left it. Files that approved work has too do not count.
func firstHeld(ctx context.Context, mirror *git.Repo, head string, rounds, approved []string) (string, error) {
	type file struct {
		path string
		git.Entry
	}
	cleared := map[file]bool{}
	for _, commit := range approved {
		changes, err := mirror.Diff(ctx, commit+"^", commit)
		if err != nil {
			return "", err
		}
		for _, change := range changes {
			cleared[file{change.Path, change.After}] = true
		}
	}
	files, err := mirror.List(ctx, head)
	if err != nil {
		return "", err
	}
	for _, commit := range rounds {
		changes, err := mirror.Diff(ctx, commit+"^", commit)
		if err != nil {
			return "", err
		}
		changes = slices.DeleteFunc(changes, func(c git.Change) bool { return cleared[file{c.Path, c.After}] })
		if slices.ContainsFunc(changes, func(c git.Change) bool { return c.After.Mode != git.Absent && files[c.Path] == c.After }) {
			return commit, nil
		}
		// Work that was approved later may be built on this, with all its files changed since.
		if len(changes) > 0 && len(approved) == 0 {
			if holds, err := mirror.Holds(ctx, head, commit); holds || err != nil {
				return commit, err
			}
		}
	}
	return "", nil
}

var errNotJudged = fault.New("This is no open pull request that Fencepost judges.").Then("To have one judged, add Fencepost's label to it.")
