package app

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

// member is the work of one docket in a merge group.
type member struct {
	docket int
	head   string // of the pull request that brought it, or "" if only the group's history shows it
}

// checkGroup answers for a merge group's commit: each judged pull request in it must pass, and so must its suite on that commit.
func (e *event) checkGroup(ctx context.Context) error {
	commit := e.Group.HeadSHA
	members, objection, err := e.members(ctx)
	if err != nil {
		return err
	}
	release, err := e.locks.take(ctx, commitKey(commit))
	if err != nil {
		return err
	}
	defer release()
	// An objection is a standing too, on no docket, so that no pull request can get the commit an ordinary pass.
	if objection != nil {
		err = e.stand(ctx, e.repo, commit, standing{Group: true, Hold: &hold{gh.ActionRequired, objection.Check()}}, nil)
	} else {
		err = e.store.SetStanding(ctx, store.Standing{Repository: e.repo.ID, Commit: commit}, nil)
	}
	if err != nil {
		return err
	}
	old, err := e.standings(ctx, e.repo, commit)
	if err != nil {
		return err
	}
	if len(members)+len(old) == 0 {
		return e.passAsOrdinary(ctx, query{commit: commit, docket: &docket{}}, nil)
	}
	var failed error
	for _, m := range members {
		if err := e.weighMember(ctx, m, among(old, standing{Docket: m.docket, Group: true})); errors.Is(err, errHeld) {
			failed = errors.Join(failed, err)
		} else if err != nil {
			return err
		}
	}
	return errors.Join(failed, e.conclude(ctx, commit))
}

// weighMember is weigh for a group. A commit that is already judged in full, as a head, stays so.
func (e *event) weighMember(ctx context.Context, m member, s standing) error {
	dk, err := e.docket(ctx, e.repo, m.docket)
	if err != nil || !s.Group {
		return err
	}
	s.Hold = nil
	head, err := e.considerMember(ctx, dk, m, &s)
	return e.judgeOrHold(ctx, query{commit: e.Group.HeadSHA}, dk, s, head, err)
}

// considerMember returns what a job has to judge, or else sets the standing's hold.
func (e *event) considerMember(ctx context.Context, dk *docket, m member, s *standing) (*judged, error) {
	var check gh.Check
	if m.head != "" {
		var err error
		if check, err = e.repo.LatestCheck(ctx, m.head); err != nil {
			return nil, err
		}
	}
	if check.Conclusion != gh.Success || dk.anchor == nil {
		s.Hold = &hold{gh.ActionRequired, templates.GroupHolds(m.docket)}
		return nil, nil
	}
	head := &judged{Head: e.Group.HeadSHA, Pull: dk.number, Group: true, Joined: dk.anchor.debts()}
	standings, err := e.standings(ctx, e.repo, m.head)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(standings, func(s standing) bool { return s.Docket == dk.number && s.Job != "" }); i >= 0 && dk.label != nil {
		j, err := e.job(ctx, standings[i].Job)
		if err != nil {
			return nil, err
		}
		head.OwnSuite, head.Joined = j.Judged.OwnSuite, j.debts()
	}
	// The entries ahead of this one may hold the suite, so the base is where the whole queue left the branch.
	tip, err := e.repo.Branch(ctx, strings.TrimPrefix(e.Group.BaseRef, "refs/heads/"))
	if err == nil {
		head.Base, err = e.mergeBase(ctx, tip, head.Head)
	}
	return head, err
}

const queuePrefix = "gh-readonly-queue/"

var queuedPull = regexp.MustCompile(`/pr-([0-9]+)-[0-9a-f]+$`)

// members finds the judged work in a merge group. A queue that squashes or rebases
// leaves none of its pull requests' commits in the group; only its branches name them.
func (e *event) members(ctx context.Context) (members []member, objection *templates.Unjudged, err error) {
	if judges, err := e.store.HasJudged(ctx, e.repo.ID); !judges {
		return nil, nil, err
	}
	untraceable := &templates.Unjudged{Why: templates.Untraceable}
	commits, err := e.unmerged(ctx, e.Group.HeadSHA, e.Group.BaseSHA)
	if errors.Is(err, gh.ErrUntraceable) {
		return nil, untraceable, nil
	} else if err != nil {
		return nil, nil, err
	}
	entries, err := e.repo.Branches(ctx, queuePrefix)
	if err != nil {
		return nil, nil, err
	}
	entries[strings.TrimPrefix(e.Group.HeadRef, "refs/heads/")] = e.Group.HeadSHA
	var taken []int
	for name, commit := range entries {
		if !slices.Contains(commits, commit) {
			continue
		}
		var pull *gh.Pull
		if match := queuedPull.FindStringSubmatch(name); match != nil {
			number, _ := strconv.Atoi(match[1])
			if pull, err = e.repo.Pull(ctx, number); err != nil {
				return nil, nil, err
			}
		}
		if pull == nil {
			return nil, untraceable, nil
		}
		judged, freed, objection, err := e.docketsInQueue(ctx, pull)
		if objection != nil || err != nil {
			return nil, objection, err
		}
		for _, number := range judged {
			members = append(members, member{number, pull.Head.SHA})
		}
		taken = append(taken, freed...)
	}
	inHistory, objection, err := e.unmergedWork(ctx, e.Group.HeadSHA, e.Group.BaseSHA)
	for _, number := range inHistory {
		if !slices.Contains(taken, number) && !slices.ContainsFunc(members, func(m member) bool { return m.docket == number }) {
			members = append(members, member{docket: number})
		}
	}
	members, failed := e.oneForEachDocket(ctx, members)
	return members, objection, errors.Join(err, failed)
}

// oneForEachDocket keeps, of the heads that hold one docket's work, one that does not pass if there is any.
func (e *event) oneForEachDocket(ctx context.Context, members []member) (kept []member, err error) {
	for _, m := range members {
		i := slices.IndexFunc(kept, func(k member) bool { return k.docket == m.docket })
		if i < 0 {
			kept = append(kept, m)
		} else if check, err := e.repo.LatestCheck(ctx, m.head); err != nil {
			return nil, err
		} else if check.Conclusion != gh.Success {
			kept[i] = m
		}
	}
	return kept, nil
}

// docketsInQueue brings a queued pull request's check up to date. It returns the dockets that judge its head, and those that were taken over.
func (e *event) docketsInQueue(ctx context.Context, pull *gh.Pull) (judged, taken []int, objection *templates.Unjudged, err error) {
	q := queryOf(pull)
	if err := e.settle(ctx, q); err != nil {
		return nil, nil, nil, err
	}
	standings, err := e.standings(ctx, e.repo, q.commit)
	if err == nil {
		q.docket, err = e.docket(ctx, e.repo, q.pull)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	dockets, objection, err := e.docketsOf(ctx, q, standings)
	for number := range dockets {
		if slices.ContainsFunc(standings, func(s standing) bool { return s.Docket == number && s.TakenBy != "" }) {
			taken = append(taken, number)
		} else {
			judged = append(judged, number)
		}
	}
	return judged, taken, objection, err
}
