package app

import (
	"context"
	"errors"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner"
	"github.com/fencepost/fencepost/templates"
	"github.com/fencepost/fencepost/webhook"
)

// judged is the commit that a job with no writer judges. The rest of its terms are its docket's.
type judged struct {
	Head   string `json:"head"`
	Base   string `json:"base"` // the merge base
	Pull   int    `json:"pull"` // the docket
	Group  bool   `json:"group,omitempty"`
	Review bool   `json:"review,omitempty"` // the reviewer reads it, if it is done
	Asked  bool   `json:"asked,omitempty"`  // by a maintainer, so it needs no allowance
	// Frozen lists the paths at which Head holds the suite and what has joined it. For a merge group, it is all that are fenced.
	Frozen []string `json:"frozen,omitempty"`
	// OwnSuite is set when the suite is a labelled pull request's own tests.
	OwnSuite bool         `json:"own_suite,omitempty"`
	Joined   fence.Joined `json:"joined"`
}

// pinned lists the commits that the job needs. j may be nil.
func (j *judged) pinned() []string {
	if j == nil {
		return nil
	}
	return []string{j.Head, j.Base}
}

// judgeHead runs the fence on the job's commit, unless nobody waits for that any more.
func (j *job) judgeHead(ctx context.Context, mirror *git.Repo, resume *runner.Resume, observer runner.Observer) error {
	if _, err := patiently(ctx, func() (any, error) { return nil, j.endIfUncalledFor(ctx) }); err != nil || j.record.Ending != nil {
		return err
	}
	work, err := j.runnerJob(ctx, mirror)
	if err != nil {
		return err
	}
	joined := j.Judged.Joined
	if joined.Whole, err = j.Judged.frozen(ctx, mirror); err != nil {
		return err
	}
	if j.Judged.OwnSuite {
		work.Suite = joined.Whole
	}
	joined.Suite, work.Base, work.Joined = work.Suite, j.Judged.Base, &joined
	work.Resume = resume
	err = j.runner.Verify(ctx, work, runner.Head{Commit: j.Judged.Head, SuiteOnly: j.Judged.Group, Review: j.Judged.Review}, observer)
	if j.record.Ending != nil {
		err = errors.Join(err, j.noteCost(ctx)) // before this worker takes the next head
	}
	return err
}

// frozen commits the base with the head's fenced files.
func (j *judged) frozen(ctx context.Context, mirror *git.Repo) (string, error) {
	changes, err := mirror.Diff(ctx, j.Base, j.Head)
	if err != nil {
		return "", err
	}
	frozen := map[string]bool{}
	for _, path := range j.Frozen {
		frozen[path] = true
	}
	tree, err := mirror.Apply(ctx, j.Base, slices.DeleteFunc(changes, func(c git.Change) bool { return !j.Group && !frozen[c.Path] }))
	if err != nil {
		return "", err
	}
	return mirror.Commit(ctx, tree, "Hold the fenced files", j.Base)
}

// endIfUncalledFor holds the commit's lock, so that a push which brings the commit back finds the job either wanted or ended.
func (j *job) endIfUncalledFor(ctx context.Context) error {
	release, err := j.locks.take(ctx, commitKey(j.Judged.Head))
	if err != nil {
		return err
	}
	defer release()
	if wanted, err := j.stillWanted(ctx); err != nil {
		return err
	} else if !wanted {
		return j.end(ctx, record.Cancelled, fault.New("Its pull request had moved on before its turn came.").Then("It is judged if it becomes a head again."))
	}
	if may, err := j.mayAskModels(ctx); may || err != nil {
		return err
	}
	return j.end(ctx, record.Cancelled, fault.New("Models have read as many of that pull request's heads as the writ's bounds allow.").Then("A maintainer has to ask for more."))
}

// stillWanted keeps a run of pushes from costing a run of the suite each.
func (j *job) stillWanted(ctx context.Context) (bool, error) {
	standings, err := j.standings(ctx, j.repo, j.Judged.Head)
	i := slices.IndexFunc(standings, func(s standing) bool { return s.Job == j.ID })
	if i < 0 || standings[i].Group {
		return i >= 0, err
	}
	for _, number := range standings[i].Pulls {
		if pull, err := j.repo.Pull(ctx, number); err != nil || (pull != nil && pull.State == "open" && pull.Head.SHA == j.Judged.Head) {
			return true, err
		}
	}
	return false, nil
}

// publishJudged shows the verdict, once there is one.
func (j *job) publishJudged(ctx context.Context) error {
	if j.record.Ending == nil {
		return nil
	}
	if err := errors.Join(j.noteCost(ctx), j.noteReview(ctx)); err != nil {
		return err
	}
	e, err := j.newEvent(ctx, j.ownEvent(webhook.PullRequest, j.ID))
	if err != nil {
		return err
	}
	var kept error
	if !j.Judged.Group && !j.gaveNoVerdict() {
		kept = j.keepRecord(ctx)
	}
	return errors.Join(kept, j.step(ctx, checkEndStep, func(bool) error {
		release, err := j.locks.take(ctx, commitKey(j.Judged.Head))
		if err != nil {
			return err
		}
		defer release()
		return e.conclude(ctx, j.Judged.Head)
	}))
}

// judgedCheck words the job for its commit's check.
func (j *job) judgedCheck(unapproved bool) gh.Check {
	text := templates.Judged{Record: j.record, Links: j.links(), Pull: j.Judged.Pull, Group: j.Judged.Group, Unapproved: unapproved}.Check()
	check := headCheck(gh.InProgress, text)
	switch {
	case j.passes() && !unapproved:
		check.Conclusion = gh.Success
	case j.record.Ending != nil:
		check.Conclusion, check.Annotations = withheld(j.record.Ending.Outcome), j.unnoticed()
	}
	check.DetailsURL = j.links().Page
	return check
}

// gaveNoVerdict reports whether the job ended in a way that another try may not.
func (j *job) gaveNoVerdict() bool {
	return j.record.Ending != nil && (len(j.record.Rounds) == 0 || j.record.Ending.Fault != nil)
}
