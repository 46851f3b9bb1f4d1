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

// jobEnded is the action of the event that a job's ending sends to its pull request.
const jobEnded = "job_ended"

// checkPull answers for a pull request that someone opened, moved, edited or labelled.
func (e *event) checkPull(ctx context.Context) error {
	switch {
	case e.Action == "labeled":
		if ours, err := e.labelledPull(ctx); !ours {
			return err
		}
	case e.Action == "edited" && e.Changes.Base == nil:
		return nil
	}
	dk, err := e.docket(ctx, e.repo, e.Pull.Number)
	if err != nil {
		return err
	}
	if dk.anchor != nil {
		if err := e.noteMove(ctx, dk); err != nil {
			return err
		}
		// An event says what happened, and may be late. What there is to judge is what stands now.
		pull, err := e.openPull(ctx, dk.number)
		if err != nil {
			return err
		}
		if pull != nil {
			if err := e.lookAt(ctx, pull, false); err != nil || pull.Head.SHA == e.Pull.Head.SHA {
				return err
			}
		}
	}
	if e.Pull.Head.SHA == "" {
		return nil
	}
	return e.settle(ctx, query{commit: e.Pull.Head.SHA, pull: dk.number, base: e.Pull.Base.SHA, target: e.Pull.Base.Ref, author: e.Pull.Author.Login})
}

// noteMove records who moved a judged pull request's head or target. Only the event's sender counts: anyone can be a commit's author.
func (e *event) noteMove(ctx context.Context, dk *docket) error {
	if e.Action != "synchronize" && e.Action != "edited" {
		return nil
	}
	maintainer, err := e.repo.CanWrite(ctx, e.Sender.Login)
	switch {
	case err != nil:
		return err
	case e.Action == "synchronize" && e.Before != "" && e.After != "":
		return e.notePush(ctx, e.repo, dk.number, push{Before: e.Before, After: e.After, By: e.Sender.Login, Maintainer: maintainer})
	case e.Action == "edited" && maintainer:
		if pull, err := e.openPull(ctx, dk.number); pull == nil || pull.Base.Ref != e.Pull.Base.Ref {
			return err
		}
		return e.noteTarget(ctx, dk, e.Pull.Base.Ref)
	}
	return nil
}

func (e *event) noteTarget(ctx context.Context, dk *docket, branch string) error {
	return e.note(ctx, e.repo, dk.number, "target "+e.guid, note{Target: &retarget{Branch: branch, Anchor: dk.anchor.ID}})
}

// lookAt answers for a pull request as it stands. With again, a verdict that its head already has does not count.
func (e *event) lookAt(ctx context.Context, pull *gh.Pull, again bool) error {
	followed := e.goOn(ctx, pull)
	q := queryOf(pull)
	q.again = again
	err := e.settle(ctx, q)
	if e.Action == jobEnded && err == nil {
		err = e.afterJob(ctx, pull)
	}
	return errors.Join(followed, err)
}

// afterJob tidies a pull request whose job has just ended.
func (e *event) afterJob(ctx context.Context, pull *gh.Pull) error {
	dk, err := e.docket(ctx, e.repo, pull.Number)
	if err != nil || dk.anchor == nil {
		return err
	}
	if dk.anchor.revisesAPass() && dk.anchor.OnBranch == "" && pull.Head.SHA == dk.origin() {
		err = e.leaveDraft(ctx, dk, pull)
	}
	if dk.hasStatus {
		err = errors.Join(err, e.showStatus(ctx, pull.Number))
	}
	return err
}

// query asks for the check on a pull request's head.
type query struct {
	commit       string
	pull         int
	base, target string // the pull request's target: its tip and its name
	author       string
	current      bool // it is known to be the head now
	again        bool

	docket *docket // of the pull request, as it is under the commit's lock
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
		if answered, err := e.leaveToItsJob(ctx, q); answered || err != nil {
			return err
		}
	}
	dockets, objection, err := e.docketsOf(ctx, q, old)
	switch {
	case err != nil:
		return err
	case objection != nil:
		return showCheck(ctx, e.repo, q.commit, headCheck(gh.ActionRequired, objection.Check()))
	case len(dockets) == 0:
		if err := e.forget(ctx, q.commit, old, nil); err != nil {
			return err
		}
		return e.passAsOrdinary(ctx, q, old)
	case len(old) < len(dockets):
		// It may have passed as an ordinary commit, and fetching it takes time.
		if err := showCheck(ctx, e.repo, q.commit, headCheck(gh.InProgress, templates.Reading())); err != nil {
			return err
		}
	}
	failed := e.forget(ctx, q.commit, old, dockets)
	for _, number := range slices.Sorted(maps.Keys(dockets)) {
		s := standing{Docket: number}
		if i := slices.IndexFunc(old, func(s standing) bool { return s.Docket == number }); i >= 0 {
			s = old[i]
		}
		failed = errors.Join(failed, e.weigh(ctx, q, dockets[number], s))
	}
	return errors.Join(failed, e.conclude(ctx, q.commit))
}

func (e *event) passAsOrdinary(ctx context.Context, q query, old []standing) error {
	check, err := e.checkOrdinary(ctx, q.commit)
	if err == nil && (len(old) > 0 || q.docket.hasStatus) {
		err = e.showStatus(ctx, q.pull)
	}
	if err != nil {
		return err
	}
	return showCheck(ctx, e.repo, q.commit, check)
}

// forget drops the standings on dockets whose work has been merged since.
func (e *event) forget(ctx context.Context, commit string, old []standing, dockets map[int]*docket) (err error) {
	for _, s := range old {
		if dockets[s.Docket] == nil {
			err = errors.Join(err, e.store.SetStanding(ctx, store.Standing{Repository: e.repo.ID, Commit: commit, Pull: s.Docket}, nil))
		}
	}
	return err
}

// leaveToItsJob answers for a commit that a job made, unless that has to be judged again.
func (e *event) leaveToItsJob(ctx context.Context, q query) (answered bool, err error) {
	latest, err := e.repo.LatestCheck(ctx, q.commit)
	if err != nil {
		return false, err
	}
	spoken := strings.HasPrefix(latest.Source, jobSource)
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
	case spoken && latest.Conclusion == gh.Success && own && !q.docket.standsAsLeft(q.commit, q.target):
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
	numbers, objection, err := e.unmergedWork(ctx, q.commit, q.base)
	if objection != nil || err != nil {
		return nil, objection, err
	}
	for _, s := range old {
		if s.Own || s.Group {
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

// unmergedWork returns the dockets whose writers have an unmerged commit in a head's history.
func (e *event) unmergedWork(ctx context.Context, head, base string) (dockets []int, objection *templates.Unjudged, err error) {
	if marked, err := e.store.HasMarks(ctx, e.repo.ID); !marked {
		return nil, nil, err
	}
	commits, err := e.unmerged(ctx, head, base)
	if errors.Is(err, gh.ErrUntraceable) {
		return nil, &templates.Unjudged{Why: templates.Untraceable}, nil
	} else if err != nil {
		return nil, nil, err
	}
	marks, err := e.store.Marks(ctx, e.repo.ID, commits...)
	if err != nil {
		return nil, nil, err
	}
	for _, mark := range marks {
		if mark.Role != writerRole {
			continue
		}
		j, err := e.job(ctx, mark.Job)
		if err != nil {
			return nil, nil, err
		}
		if slices.Contains(dockets, j.docketNumber()) {
			continue
		}
		switch landed, err := j.landed(ctx, mark.Commit); {
		case err != nil:
			return nil, nil, err
		case landed:
		case j.drafts():
			return nil, j.objection(templates.HoldsDraft, mark.Commit), nil
		default:
			dockets = append(dockets, j.docketNumber())
		}
	}
	return dockets, nil, nil
}

// unmerged lists what head has and the default branch lacks. The pull request's
// own base is a last resort, for a branch with a history of its own.
func (e *event) unmerged(ctx context.Context, head, base string) ([]string, error) {
	tip, err := e.repo.Branch(ctx, e.Repository.DefaultBranch)
	if err != nil {
		return nil, err
	}
	if tip != "" {
		if commits, err := e.repo.Ahead(ctx, tip, head); !errors.Is(err, gh.ErrUnrelated) || base == "" {
			return commits, err
		}
	}
	return e.repo.Ahead(ctx, base, head)
}

// landed reports whether one of the writer's commits was merged: into the job's
// target branch as it is, or by squashing or rebasing a pull request that held it.
func (j *job) landed(ctx context.Context, commit string) (bool, error) {
	tip, err := j.repo.Branch(ctx, j.target())
	if err != nil {
		return false, err
	}
	tips := []string{tip}
	if j.Pull != 0 {
		if pull, err := j.repo.Pull(ctx, j.Pull); err != nil {
			return false, err
		} else if pull != nil && pull.Merged {
			tips = append(tips, pull.Head.SHA)
		}
	}
	for _, tip := range slices.DeleteFunc(tips, func(tip string) bool { return tip == "" }) {
		if missing, err := j.repo.Ahead(ctx, tip, commit); !errors.Is(err, gh.ErrUntraceable) && len(missing) == 0 {
			return err == nil, err
		}
	}
	return false, nil
}

func (j *job) objection(why templates.Objection, commit string) *templates.Unjudged {
	objection := &templates.Unjudged{Why: why, Commit: commit, Issue: j.Issue, Pull: j.Pull, Links: j.links()}
	for _, round := range j.record.Rounds {
		if round.Commit == commit || j.signed(round.Commit) == commit {
			objection.Outcome = round.Outcome
		}
	}
	return objection
}
