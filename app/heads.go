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

// A check belongs to a commit, and the newest run on it counts under every pull
// request that has it as its head. So what is said of a commit here depends on
// the commit, its marks and what has been merged, and never on which pull
// request asks: otherwise a second pull request could turn a first one green.

// The roles in which a commit is marked. They are stored.
const (
	startRole  = "start"  // a job's empty first commit
	suiteRole  = "suite"  // a job's base plus its suite
	writerRole = "writer" // a round's commit, or a delivery
	movedRole  = "moved"  // someone else made it the head of a job's pull request
	groupRole  = "group"  // a merge group that holds a job's work
)

// What a run speaks for.
const (
	jobSource  = "job:" // and the job's ID
	headSource = "head"
)

// checkPull answers for the head of a pull request that someone opened or moved.
func (e *event) checkPull(ctx context.Context) error {
	head := e.Pull.Head.SHA
	return e.answer(ctx, head, func() (*templates.Unjudged, error) {
		if e.Pull.Author.Login == e.self.Login() {
			if err := e.store.AddMarks(ctx, e.repo.ID, store.Mark{Commit: head, Role: movedRole}); err != nil {
				return nil, err
			}
		}
		objection, _, err := e.examine(ctx, head, e.Pull.Base.SHA)
		return objection, err
	})
}

// checkGroup answers for a merge group's commit.
func (e *event) checkGroup(ctx context.Context) error {
	head := e.Group.HeadSHA
	return e.answer(ctx, head, func() (*templates.Unjudged, error) {
		objection, commits, err := e.examine(ctx, head, e.Group.BaseSHA)
		if objection == nil && len(commits) > 0 {
			objection, err = e.examineQueue(ctx, commits)
		}
		if objection == nil || objection.Why == templates.Untraceable || err != nil {
			return objection, err
		}
		return &templates.Unjudged{Why: templates.InMergeGroup}, e.store.AddMarks(ctx, e.repo.ID, store.Mark{Commit: head, Role: groupRole})
	})
}

// answer gives a commit a passing check, or one that states the objection or the
// errors in its settings and writs. A job's own run is never replaced.
func (e *event) answer(ctx context.Context, commit string, object func() (*templates.Unjudged, error)) error {
	release, err := e.locks.take(ctx, commitKey(commit))
	if err != nil {
		return err
	}
	defer release()
	latest, err := e.repo.LatestCheck(ctx, commit)
	if err != nil || strings.HasPrefix(latest.Source, jobSource) {
		return err
	}
	objection, err := object()
	if err != nil {
		return err
	}
	var check gh.Check
	switch {
	case objection == nil:
		check, err = e.checkOrdinary(ctx, commit)
	case objection.Why == templates.IsWriters:
		check = headCheck(withheld(objection.Outcome), objection.Check())
	default:
		check = headCheck(gh.ActionRequired, objection.Check())
	}
	if err != nil || (latest.Conclusion == check.Conclusion && latest.Title == check.Title) {
		return err
	}
	e.log.Info("checked a head", "commit", commit, "conclusion", check.Conclusion)
	return putCheck(ctx, e.repo, commit, check)
}

func headCheck(conclusion gh.Conclusion, text templates.CheckText) gh.Check {
	return gh.Check{Source: headSource, Conclusion: conclusion, Title: text.Title, Summary: text.Summary}
}

// examine says why a commit is no ordinary one, or returns nil. It also returns
// the commit's unmerged history, unless the repository has never had a job.
func (e *event) examine(ctx context.Context, head, base string) (*templates.Unjudged, []string, error) {
	if marked, err := e.store.HasMarks(ctx, e.repo.ID); !marked {
		return nil, nil, err
	}
	marks, err := e.store.Marks(ctx, e.repo.ID, head)
	if err != nil {
		return nil, nil, err
	}
	if len(marks) > 0 {
		objection, err := e.objectTo(ctx, marks)
		return objection, nil, err
	}

	commits, err := e.unmerged(ctx, head, base)
	if errors.Is(err, gh.ErrUntraceable) {
		return &templates.Unjudged{Why: templates.Untraceable}, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	if marks, err = e.store.Marks(ctx, e.repo.ID, commits...); err != nil {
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
		if landed, err := j.landed(ctx, e.repo, mark.Commit); err != nil || !landed {
			return j.objection(templates.HoldsWriters, mark.Commit), nil, err
		}
	}
	return nil, commits, nil
}

// objectTo words the marks on one commit. A job's mark says more than the others.
func (e *event) objectTo(ctx context.Context, marks []store.Mark) (*templates.Unjudged, error) {
	i := slices.IndexFunc(marks, func(m store.Mark) bool { return m.Job != "" })
	switch {
	case i < 0 && marks[0].Role == groupRole:
		return &templates.Unjudged{Why: templates.InMergeGroup}, nil
	case i < 0:
		return &templates.Unjudged{Why: templates.HeadMoved}, nil
	}
	j, err := e.job(ctx, marks[i].Job)
	if err != nil {
		return nil, err
	}
	if marks[i].Role == writerRole {
		return j.objection(templates.IsWriters, marks[i].Commit), nil
	}
	return j.objection(templates.IsHosts, marks[i].Commit), nil
}

// unmerged lists what head has and the default branch lacks. The pull request's
// own base is a last resort, for a branch with a history of its own.
func (e *event) unmerged(ctx context.Context, head, base string) ([]string, error) {
	tip, err := e.repo.Branch(ctx, e.Repository.DefaultBranch)
	if err != nil {
		return nil, err
	}
	if tip != "" {
		if commits, err := e.repo.Ahead(ctx, tip, head); !errors.Is(err, gh.ErrUnrelated) {
			return commits, err
		}
	}
	return e.repo.Ahead(ctx, base, head)
}

// landed reports whether one of the writer's commits was merged: into the job's
// base branch as it is, or by squashing or rebasing the pull request that it headed.
func (j *job) landed(ctx context.Context, repo *gh.Repo, commit string) (bool, error) {
	if j.Pull != 0 && j.record.Ending != nil && j.record.Ending.Delivery == commit {
		pull, err := repo.Pull(ctx, j.Pull)
		if err != nil || (pull != nil && pull.Merged && pull.Head.SHA == commit) {
			return err == nil, err
		}
	}
	tip, err := repo.Branch(ctx, j.BaseBranch)
	if tip == "" {
		return false, err
	}
	missing, err := repo.Ahead(ctx, tip, commit)
	if errors.Is(err, gh.ErrUntraceable) {
		return false, nil
	}
	return err == nil && len(missing) == 0, err
}

func (j *job) objection(why templates.Objection, commit string) *templates.Unjudged {
	objection := &templates.Unjudged{Why: why, Commit: commit, Issue: j.Issue, Pull: j.Pull, Links: j.links()}
	for _, round := range j.record.Rounds {
		if round.Commit == commit {
			objection.Outcome = round.Outcome
		}
	}
	if ending := j.record.Ending; ending != nil && ending.Delivery == commit {
		objection.Outcome = ending.Outcome
	}
	return objection
}

const queuePrefix = "gh-readonly-queue/"

var queuedPull = regexp.MustCompile(`/pr-([0-9]+)-[0-9a-f]+$`)

// examineQueue looks at each pull request in a merge group. A queue that squashes
// or rebases leaves none of their commits in the group; only its branches name them.
func (e *event) examineQueue(ctx context.Context, commits []string) (*templates.Unjudged, error) {
	entries, err := e.repo.Branches(ctx, queuePrefix)
	if err != nil {
		return nil, err
	}
	entries[strings.TrimPrefix(e.Group.HeadRef, "refs/heads/")] = e.Group.HeadSHA
	for name, commit := range entries {
		if !slices.Contains(commits, commit) {
			continue
		}
		var pull *gh.Pull
		if match := queuedPull.FindStringSubmatch(name); match != nil {
			number, _ := strconv.Atoi(match[1])
			if pull, err = e.repo.Pull(ctx, number); err != nil {
				return nil, err
			}
		}
		if pull == nil {
			return &templates.Unjudged{Why: templates.Untraceable}, nil
		}
		if pull.Author.Login == e.self.Login() {
			return &templates.Unjudged{Why: templates.InMergeGroup}, nil
		}
		if objection, _, err := e.examine(ctx, pull.Head.SHA, e.Group.BaseSHA); objection != nil || err != nil {
			return objection, err
		}
	}
	return nil, nil
}
