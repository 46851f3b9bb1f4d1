package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

// A check belongs to a commit, and the newest run on it counts under every pull
// request that has it as its head. So what is said of a commit depends on the
// commit and on the dockets whose work it holds, and never on which pull request
// asks: otherwise a second pull request could turn a first one green.

// query asks for the check on a pull request's head.
type query struct {
	commit       string
	pull         int
	base, target string // the pull request's target: its tip and its name
	author       string
	current      bool // it is known to be the head now
	again        bool // a verdict that it has does not count
	moved        bool // it has only just become the head, or the terms have changed
	maySpend     bool // on the docket that is being weighed

	docket *docket   // of the pull request, as it is under the commit's lock
	latest *gh.Check // the commit's check then, if it had no standing
}

func queryOf(pull *gh.Pull) query {
	return query{commit: pull.Head.SHA, pull: pull.Number, base: pull.Base.SHA, target: pull.Base.Ref, author: pull.Author.Login, current: true}
}

// settle gives a commit its check, or starts the jobs that will.
func (e *event) settle(ctx context.Context, q query) error {
	release, err := e.locks.take(ctx, commitKey(q.commit))
	if err != nil {
		return err
	}
	defer release()
	if q.docket, err = e.docket(ctx, e.repo, q.pull); err != nil {
		return err
	}
	old, err := e.standings(ctx, e.repo, q.commit)
	if err != nil {
		return err
	}
	if len(old) == 0 {
		latest, err := e.repo.LatestCheck(ctx, q.commit)
		if err != nil {
			return err
		}
		q.latest = &latest
		if answered, err := e.leaveToItsJob(ctx, q); answered || err != nil {
			return err
		}
	}
	// It may have passed on other terms, and all that follows takes time.
	withdraw := func() error { return showCheck(ctx, e.repo, q.commit, headCheck(gh.InProgress, templates.Reading())) }
	if q.moved && q.docket.anchor != nil && q.docket.takeover == nil && !slices.ContainsFunc(old, standing.hasSpeaker) {
		if err := withdraw(); err != nil {
			return err
		}
	}
	dockets, objection, err := e.docketsOf(ctx, q, old)
	switch {
	case err != nil:
		return err
	case objection != nil:
		return showCheck(ctx, e.repo, q.commit, headCheck(gh.ActionRequired, objection.Check()))
	case len(dockets) == 0 && !slices.ContainsFunc(old, func(s standing) bool { return s.Group }):
		if err := e.forget(ctx, q.commit, old, nil); err != nil {
			return err
		}
		return e.passAsOrdinary(ctx, q, old)
	case len(old) < len(dockets):
		if err := withdraw(); err != nil {
			return err
		}
	}
	if err := e.forget(ctx, q.commit, old, dockets); err != nil {
		return err
	}
	var failed error
	for _, number := range slices.Sorted(maps.Keys(dockets)) {
		// A standing that could not be stored must not leave the check to the others.
		if err := e.weigh(ctx, q, dockets[number], among(old, standing{Docket: number})); errors.Is(err, errHeld) {
			failed = errors.Join(failed, err)
		} else if err != nil {
			return err
		}
	}
	return errors.Join(failed, e.conclude(ctx, q.commit))
}

// forget drops the standings on dockets whose work has been merged since.
func (e *event) forget(ctx context.Context, commit string, old []standing, dockets map[int]*docket) (err error) {
	for _, s := range old {
		if dockets[s.Docket] == nil && !s.Group {
			err = errors.Join(err, e.store.SetStanding(ctx, store.Standing{Repository: e.repo.ID, Commit: commit, Pull: s.Docket}, nil))
		}
	}
	return err
}

// leaveToItsJob answers for a commit that a job made, unless that has to be judged again.
func (e *event) leaveToItsJob(ctx context.Context, q query) (answered bool, err error) {
	spoken := strings.HasPrefix(q.latest.Source, jobSource)
	marks, err := e.store.Marks(ctx, e.repo.ID, q.commit)
	if len(marks) == 0 {
		return spoken, err // with no marks, the database was lost
	}
	j, err := e.job(ctx, marks[0].Job)
	if err != nil {
		return false, err
	}
	switch own := q.docket.anchor != nil && q.current; {
	case q.docket.takeover != nil && slices.Contains(q.docket.takeover.Dockets, j.docketNumber()):
		return false, nil
	case q.again && marks[0].Role == writerRole && !j.Active && !j.drafts():
		return false, nil
	case own && marks[0].Role == writerRole && (q.docket.label != nil || j.docketNumber() != q.docket.number):
		return false, nil // its job may yet pass it, on other terms than this pull request's
	case spoken && q.latest.Conclusion == gh.Success && own && !q.docket.standsAsLeft(q.commit, q.target):
		return false, nil // a pass says nothing of what has joined the base since, or of another target
	case spoken:
		return true, nil
	case marks[0].Role == writerRole:
		objection := j.objection(templates.IsWriters, q.commit)
		return true, showCheck(ctx, e.repo, q.commit, headCheck(withheld(objection.Outcome), objection.Check()))
	}
	return true, showCheck(ctx, e.repo, q.commit, headCheck(gh.ActionRequired, j.objection(templates.IsHosts, q.commit).Check()))
}

// docketsOf returns the dockets that have a say on a head, or why it can be neither judged nor passed.
func (e *event) docketsOf(ctx context.Context, q query, old []standing) (map[int]*docket, *templates.Unjudged, error) {
	dockets := map[int]*docket{}
	if q.docket.anchor != nil {
		dockets[q.pull] = q.docket
	} else if q.author == e.self.Login() {
		return nil, &templates.Unjudged{Why: templates.Unknown}, nil
	}
	numbers, objection, err := e.unmergedWork(ctx, q.commit, q.base, slices.Collect(maps.Keys(dockets))...)
	if objection != nil || err != nil {
		return nil, objection, err
	}
	for _, s := range old {
		if s.Own {
			numbers = append(numbers, s.Docket)
		}
	}
	for _, number := range numbers {
		if dockets[number] != nil {
			continue
		}
		if dockets[number], err = e.docket(ctx, e.repo, number); err != nil {
			return nil, nil, err
		} else if dockets[number].anchor == nil {
			return nil, nil, fmt.Errorf("the job of #%d is not in the database yet", number)
		}
	}
	return dockets, nil, nil
}
