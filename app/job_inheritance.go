package app

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/runner"
)

// carried is where a job that follows another starts. The zero value is the start of a first job.
type carried struct {
	Branch string `json:"branch,omitempty"`
	Tip    string `json:"tip,omitempty"`    // of Branch, which the job builds on
	Bare   bool   `json:"bare,omitempty"`   // Tip is a job's empty first commit
	Passed bool   `json:"passed,omitempty"` // Tip has a passing check

	// Base takes the place of PinnedBase: the pull request may have merged a newer one.
	Base       string `json:"base,omitempty"`
	PinnedBase string `json:"pinned_base,omitempty"`
	// Target is set once a maintainer has changed the target branch. TargetTip then takes the place of any other base.
	Target    string `json:"target,omitempty"`
	TargetTip string `json:"target_tip,omitempty"`

	// Work is the commit to go on from, and WorkBase its base.
	Work     string        `json:"work,omitempty"`
	WorkBase string        `json:"work_base,omitempty"`
	Joined   *fence.Joined `json:"joined,omitempty"`
}

// pinned lists the commits that a job needs for it. Some may be empty.
func (c carried) pinned() []string {
	commits := []string{c.Tip, c.Base, c.TargetTip, c.Work, c.WorkBase}
	if c.Joined != nil {
		commits = append(append(commits, c.Joined.Whole), c.Joined.Edits...)
	}
	return commits
}

// apply puts it in a runner's job. From's Ask and Earlier are left to the caller.
func (c carried) apply(job *runner.Job) {
	if job.Base == c.PinnedBase {
		job.Base = c.Base
	} else {
		job.Base = cmp.Or(c.TargetTip, job.Base)
	}
	if job.Joined = c.Joined; c.Work != "" {
		job.From = &runner.From{Commit: c.Work, Base: c.WorkBase}
	}
}

// target is the branch that the job's work is meant for.
func (t *terms) target() string { return cmp.Or(t.Carried.Target, t.BaseBranch) }

// carry returns where a job that follows this one starts, as its branch stands now.
func (j *job) carry(ctx context.Context) (carried, error) {
	if j.record.Start == nil && j.Prior == "" {
		return carried{}, nil
	}
	dk, err := j.docket(ctx, j.repo, cmp.Or(j.pull(), j.Issue))
	if err != nil || len(dk.jobs) == 0 {
		return carried{}, err
	}
	if dk.takeover != nil || dk.label != nil {
		return carried{}, fault.New("Pull request #%d was taken over, so no job works on it any more.", dk.number).
			Then("To start a job on a new branch, remove the issue's label and add it again.")
	}
	if dk.anchor.Pull != 0 {
		if pull, err := j.repo.Pull(ctx, dk.number); err != nil {
			return carried{}, err
		} else if pull != nil && pull.Merged {
			return carried{}, fault.New("Pull request #%d is merged.", dk.number).Then("For more work, open a new issue and label it.")
		}
	}
	var tip string
	if dk.origin() != "" {
		if tip, err = j.repo.Branch(ctx, dk.anchor.Branch); err != nil {
			return carried{}, err
		}
	}
	r, err := dk.read(ctx, cmp.Or(tip, dk.origin(), dk.anchor.record.Start.Base), itsHead, dk.anchor.Branch)
	if err == nil && len(r.pushes) > 0 {
		err = dk.sort(ctx, r)
	}
	if err != nil {
		return carried{}, err
	}
	if r.contested() {
		return carried{}, fault.New("The pull request holds a change to a fenced file that has had no assent.").
			Then("Assent to it as its status comment says, or take it off the branch.")
	}
	return dk.carry(ctx, r, tip, j.Base)
}

// carry is job.carry for a branch that has been read. tip is "" if there is no branch.
func (dk *docket) carry(ctx context.Context, r *reading, tip, pinnedBase string) (c carried, err error) {
	if r.offLimits != "" {
		return c, fault.New("The branch changes %s, which the writ keeps from a writer, so a new job's work would undo that.", quote(r.offLimits)).
			Then("Move that change to a pull request of its own, or write `/fencepost takeover`.")
	}
	anchor := dk.anchor
	c = carried{Base: r.Base, PinnedBase: pinnedBase}
	if dk.target != anchor.BaseBranch {
		if err := r.Rebase(ctx, r.HeadBase); err != nil {
			return c, err
		}
		c.Base, c.Target, c.TargetTip = r.Base, dk.target, r.Target
	} else if newer, err := r.Mirror.Holds(ctx, anchor.record.Start.Base, r.Base); err != nil {
		return c, err
	} else if newer && anchor.OnBranch == "" {
		c.Base = anchor.record.Start.Base // which a job that delivered nothing has not brought to the branch
	}
	if tip != "" {
		check, err := anchor.repo.LatestCheck(ctx, tip)
		if err != nil {
			return c, err
		}
		c.Branch, c.Tip, c.Passed = anchor.Branch, tip, check.Conclusion == gh.Success
		c.Bare = tip == anchor.StartCommit || tip == anchor.Carried.Tip && anchor.Carried.Bare
	}
	if c.Work, c.WorkBase, err = dk.lastWork(ctx, r); err != nil {
		return c, err
	}
	c.Joined, err = dk.joined(ctx, r)
	return c, err
}

// lastWork returns the anchor's last tree, with what people have pushed since, and the base that it is built on.
func (dk *docket) lastWork(ctx context.Context, r *reading) (work, base string, err error) {
	anchor := dk.anchor
	work, base = anchor.Carried.Work, anchor.Carried.WorkBase
	if rounds := anchor.record.Rounds; len(rounds) > 0 {
		work, base = rounds[len(rounds)-1].Commit, anchor.record.Start.Base
		if ending := anchor.record.Ending; ending != nil {
			work = cmp.Or(ending.Delivery, work)
		}
	}
	if work == "" && len(r.pushes) == 0 {
		return "", "", nil
	}
	if work == "" || anchor.OnBranch != "" && anchor.signed(work) == anchor.OnBranch {
		return r.Head, r.HeadBase, nil
	}
	if _, err := anchor.fetchCommits(ctx, work, base); err != nil || len(r.pushes) == 0 {
		return work, base, err
	}
	if holds, err := r.Mirror.Holds(ctx, r.Head, work); holds || err != nil {
		return r.Head, r.HeadBase, err
	}
	tree, err := r.withPushes(ctx, work)
	if err == nil {
		work, err = dk.publishCarried(ctx, r.Mirror, tree, "Go on from the last tree, with what was pushed since", base)
	}
	return work, base, err
}

// withPushes returns work with what the pushes changed. Where the two conflict, the person's file is kept.
func (r *reading) withPushes(ctx context.Context, work string) (string, error) {
	origin := r.pushes[0].Before
	originBase, err := r.MergeBase(ctx, origin)
	if err != nil {
		return "", err
	}
	before, _, err := r.Mirror.Replay(ctx, originBase, r.HeadBase, origin)
	if err != nil {
		return "", err
	}
	tree, conflicted, err := r.Mirror.Replay(ctx, before, r.Head, work)
	if err != nil || len(conflicted) == 0 {
		return tree, err
	}
	files, err := r.Mirror.List(ctx, r.Head)
	if err != nil {
		return "", err
	}
	theirs := make([]git.Change, len(conflicted))
	for i, path := range conflicted {
		theirs[i] = git.Change{Path: path, After: files[path]}
	}
	return r.Mirror.Apply(ctx, tree, theirs)
}

// joined returns all that has joined the docket's base, or nil.
func (dk *docket) joined(ctx context.Context, r *reading) (*fence.Joined, error) {
	earlier := dk.anchor.Carried.Joined
	if earlier == nil && len(r.joinings) == 0 {
		return nil, nil
	}
	joined := dk.anchor.debts()
	joined.By, joined.Suite = dk.people(r), dk.anchor.record.Start.Suite
	if earlier != nil {
		joined.Edits = slices.Clone(earlier.Edits)
	}
	var err error
	if joined.Whole, err = dk.publishCarried(ctx, r.Mirror, r.Wanted, "Hold the suite, with what has joined it", r.Base); err != nil || len(r.joinings) == 0 {
		return &joined, err
	}
	plain, err := r.Mirror.Commit(ctx, r.Plain, "Hold the suite", r.Base)
	if err != nil {
		return nil, err
	}
	edit, err := dk.publishCarried(ctx, r.Mirror, r.Wanted, "Join maintainers' changes to the suite", plain)
	joined.Edits = append(joined.Edits, edit)
	return &joined, err
}

// publishCarried makes a commit that the next job needs, and keeps it on GitHub, where any machine can fetch it.
func (dk *docket) publishCarried(ctx context.Context, mirror *git.Repo, tree, message, parent string) (string, error) {
	commit, err := mirror.Commit(ctx, tree, message+"\n\nFor the job that follows "+dk.anchor.ID+".", parent)
	if err != nil {
		return "", err
	}
	if err := dk.anchor.store.AddMarks(ctx, dk.anchor.Repository, store.Mark{Commit: commit, Role: writerRole, Job: dk.anchor.ID}); err != nil {
		return "", err
	}
	err = dk.anchor.keep(ctx, "carried-"+commit[:12], commit)
	if refusal, refused := errors.AsType[*gh.RefusalError](err); refused {
		err = fault.New("GitHub refused the commit that a new job would go on from.").Then("Check the repository's push rules.").With(refusal.Words)
	}
	return commit, err
}
