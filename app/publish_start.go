package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/ledger"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

const checkStartStep = "check-start"

// open gives the job its branch, its draft pull request and its check. If GitHub refuses one, it sets Unopened.
func (j *job) open(ctx context.Context) error {
	for _, s := range []struct {
		key, what string
		act       func(again bool) error
	}{
		{branchStep, "create the job's branch", func(bool) error { return j.openBranch(ctx) }},
		{pullStep, "open a pull request", func(again bool) error { return j.openPull(ctx, true, again) }},
		{checkStartStep, "start the check", func(bool) error { return j.openCheck(ctx) }},
	} {
		if j.Unopened != nil {
			return nil
		}
		err := j.step(ctx, s.key, func(again bool) error {
			err := s.act(again)
			if words, refused := gh.Refused(err); refused {
				cause, next := gh.ExplainRefusal(words)
				j.Unopened = fault.New("GitHub did not let Fencepost %s. %s", s.what, cause).Then("%s %s", next, relabel).With(words)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *job) openBranch(ctx context.Context) error {
	if j.Carried.Tip != "" {
		return j.pickBranch(ctx)
	}
	if j.StartCommit == "" {
		if err := j.planStart(ctx); err != nil {
			return err
		}
	}
	if err := j.keepSigned(ctx, "start", j.StartCommit); err != nil {
		return err
	}
	// One call makes a new branch, where git takes two transfers. But only git has a lease, and is told which rule is in the way.
	if j.Lease == "" {
		err := j.repo.CreateRef(ctx, "refs/heads/"+j.Branch, j.StartCommit)
		if _, refused := gh.Refused(err); !refused {
			return err
		}
	}
	err := j.pushToBranch(ctx, j.StartCommit, j.Lease)
	if errors.Is(err, git.ErrMoved) {
		return &gh.RefusalError{Words: "Someone pushed to " + j.Branch + " just then."}
	}
	return err
}

// openCheck starts the check. A job that follows another takes over the one on the tip that it builds on.
func (j *job) openCheck(ctx context.Context) error {
	if tip := j.speaksFor(); tip != "" && tip == j.Carried.Tip {
		if err := j.speakFor(ctx, tip); err != nil {
			return err
		}
	}
	return j.setStartCheck(ctx, gh.InProgress, templates.Check(record.Record{Job: j.ID, Start: j.record.Start}, j.links()))
}

// pickBranch picks the branch that the job builds on, or else fencepost/issue-N, or if that is not free, fencepost/issue-N-2, and so on.
func (j *job) pickBranch(ctx context.Context) error {
	if j.Carried.Tip != "" {
		j.Branch, j.Lease = j.Carried.Branch, j.Carried.Tip
		return nil
	}
	first := fmt.Sprint("fencepost/issue-", j.Issue)
	tips, err := j.repo.Branches(ctx, first)
	if err != nil {
		return err
	}
	branch := first
	for n := 2; tips[branch] != ""; n++ {
		if free, err := j.mayTakeOver(ctx, branch, tips[branch]); err != nil {
			return err
		} else if free {
			break
		}
		branch = fmt.Sprint(first, "-", n)
	}
	j.Branch, j.Lease = branch, tips[branch]
	return nil
}

// mayTakeOver reports whether a branch holds nothing but what earlier jobs put there,
// and a forced push to it would change no pull request but one that this job makes its own.
func (j *job) mayTakeOver(ctx context.Context, branch, tip string) (bool, error) {
	if only, err := j.onlyJobsMade(ctx, tip); !only || branch == j.target() {
		return false, err
	}
	own, others, err := j.repo.PullsFrom(ctx, branch)
	if others || err != nil || (own != nil && j.opening() == never) {
		return false, err
	}
	if own != nil {
		if dk, err := j.docket(ctx, j.repo, own.Number); err != nil || dk.takeover != nil || dk.label != nil {
			return false, err
		}
	}
	blocked, err := j.repo.BlocksForcePushes(ctx, branch)
	return !blocked, err
}

// onlyJobsMade reports whether jobs made a tip, and every commit below it that the job's base lacks.
func (j *job) onlyJobsMade(ctx context.Context, tip string) (bool, error) {
	commits, err := j.repo.Ahead(ctx, j.record.Start.Base, tip)
	if errors.Is(err, gh.ErrUntraceable) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	for _, commit := range append(commits, tip) {
		if marks, err := j.store.Marks(ctx, j.Repository, commit); len(marks) == 0 {
			return false, err
		}
	}
	return true, nil
}

// planStart picks the branch and makes the empty start commit.
func (j *job) planStart(ctx context.Context) error {
	if err := j.pickBranch(ctx); err != nil {
		return err
	}
	mirror, err := j.mirror(ctx)
	if err != nil {
		return err
	}
	base := j.record.Start.Base
	if j.StartCommit, err = j.remake(ctx, mirror, startRole, base, "Start Fencepost job "+j.ID, base); err != nil {
		return err
	}
	return j.save(ctx)
}

// openPull takes over the pull request that an earlier job or an earlier try left open, or else opens one.
func (j *job) openPull(ctx context.Context, draft, again bool) (err error) {
	var pull *gh.Pull
	if again || j.Lease != "" { // a new branch has none
		if pull, _, err = j.repo.PullsFrom(ctx, j.Branch); err != nil {
			return err
		}
	}
	text := gh.PullText{Title: templates.PullTitle(j.record), Base: j.target()}
	switch text.Body, err = j.body(ctx, pull); {
	case err != nil:
	case pull == nil:
		pull, err = j.repo.OpenPull(ctx, j.Branch, text, draft)
	default:
		err = j.reusePull(ctx, pull, text, draft)
	}
	if err != nil {
		return err
	}
	j.Pull, j.PullNode, j.Draft = pull.Number, pull.Node, pull.Draft
	return j.noteOwnPush(ctx, j.Lease, j.tip())
}

// noteOwnPush links the pushes before one of the job's own to those after it.
func (j *job) noteOwnPush(ctx context.Context, before, after string) error {
	if j.Pull == 0 || before == "" || before == after {
		return nil
	}
	return j.notePush(ctx, j.repo, j.Pull, ledger.Push{Before: before, After: after})
}

func (j *job) reusePull(ctx context.Context, pull *gh.Pull, text gh.PullText, draft bool) error {
	if j.Carried.Tip != "" && !j.Carried.Bare {
		text.Title = "" // people may have reworded it
	}
	if err := j.repo.EditPull(ctx, pull.Number, text); err != nil || pull.Draft || !draft {
		return err
	}
	err := j.repo.SetDraft(ctx, pull.Node, true)
	if _, refused := gh.Refused(err); refused {
		return nil // the plan has no drafts
	}
	pull.Draft = true
	return err
}

// placement is where a job's work stands on GitHub.
type placement struct {
	Branch      string `json:"branch,omitempty"`
	Lease       string `json:"lease,omitempty"`        // where the branch was when the job picked it
	StartCommit string `json:"start_commit,omitempty"` // a job that builds on another's branch makes none
	OnBranch    string `json:"on_branch,omitempty"`    // the verified commit that it last put there
	Replaced    string `json:"replaced,omitempty"`     // the commit that it spoke for until then
	Overtaken   bool   `json:"overtaken,omitempty"`    // someone moved the branch first
	// Signed maps the host's commit of a round to GitHub's. Placed lists the rounds that reached the branch.
	Signed map[string]string `json:"signed,omitempty"`
	Placed []int             `json:"placed,omitempty"`

	PullNode string `json:"pull_node,omitempty"`
	Draft    bool   `json:"draft,omitempty"`
}

// tip is where the job last left its branch, or found it. It is "" while there is none.
func (j *job) tip() string { return cmp.Or(j.OnBranch, j.StartCommit, j.Carried.Tip) }

// revisesAPass reports whether the job adds to work that passes. That verdict stays true whatever becomes of the revision.
func (t *terms) revisesAPass() bool { return t.Carried.Passed && t.Ask }

// speaksFor is the commit whose check shows how the job stands, or "".
func (j *job) speaksFor() string {
	if j.OnBranch == "" && j.StartCommit == "" && (j.revisesAPass() || j.opening() != atStart) {
		return ""
	}
	return j.tip()
}
