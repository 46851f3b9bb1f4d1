package app

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

// publishEnding tells GitHub how the job ended. The check ends last, so that
// whoever waits for it finds the rest in place; but it ends even if the rest fails.
func (j *job) publishEnding(ctx context.Context, talk *conversation) error {
	ending := j.record.Ending
	if j.Pull == 0 {
		why := ending.Fault
		if why == nil {
			why = fault.Public(nil)
		}
		talk.say(ctx, "ending", templates.Refusal(why))
		return nil
	}
	talk.say(ctx, "ending", templates.Ending(j.record, j.links()))
	kept := j.keepRecord(ctx)
	if ending.Outcome == fence.Done {
		return errors.Join(kept, j.publishDelivery(ctx, talk))
	}
	return errors.Join(kept, j.describe(ctx), j.step(ctx, checkEndStep, func(bool) error {
		text, notes := templates.Check(j.record, j.links()), j.unnoticed()
		if len(notes) > 0 {
			// The lines are those of the round's commit, so that is where GitHub can show them in place.
			err := j.setCheck(ctx, j.lastRound().Commit, gh.ActionRequired, text, notes...)
			if _, refused := gh.Refused(err); err != nil && !refused {
				return err
			}
		}
		return j.setCheck(ctx, j.StartCommit, withheld(ending.Outcome), text, notes...)
	}))
}

// withheld is the conclusion for an outcome on any commit but a delivery.
func withheld(outcome record.Outcome) gh.Conclusion {
	if outcome == fence.Unnoticed || outcome == record.Conflict || outcome == fence.Done {
		return gh.ActionRequired
	}
	return gh.Failure
}

func (j *job) lastRound() record.Round { return j.record.Rounds[len(j.record.Rounds)-1] }

// unnoticed annotates the code that the suite did not miss.
func (j *job) unnoticed() (notes []gh.Annotation) {
	if j.record.Ending.Outcome != fence.Unnoticed {
		return nil
	}
	for _, script := range j.lastRound().Verdict.Blanking.Scripts {
		if script.Noticed || script.Method == fence.NotNeeded || script.Method == fence.Exempt {
			continue
		}
		functions := script.Functions
		if len(functions) == 0 {
			functions = []fence.Function{{Line: 1, EndLine: 1}}
		}
		for _, f := range functions {
			notes = append(notes, gh.Annotation{Path: script.Path, Line: f.Line, EndLine: f.EndLine, Message: templates.UnnoticedNote(f.Name)})
		}
	}
	return notes
}

// publishDelivery is the only code that moves a branch to a writer's work or lets a job's check pass.
func (j *job) publishDelivery(ctx context.Context, talk *conversation) error {
	commit := j.record.Ending.Delivery
	if err := j.step(ctx, "push-delivery", func(bool) error { return j.pushWriters(ctx, "delivery", commit) }); err != nil {
		return err
	}
	about := templates.Delivery{Commit: commit, Ref: j.ref("delivery"), Branch: j.Branch, Links: j.links()}
	switch {
	case j.Withdrawn != nil:
		notice := about.Withdrawn(j.Withdrawn)
		talk.say(ctx, "withdrawn", notice.Comment())
		return j.step(ctx, checkEndStep, func(bool) error { return j.setCheck(ctx, j.StartCommit, gh.Failure, notice.CheckText) })
	case j.waiting():
		notice := about.Waiting(j.Outside)
		talk.say(ctx, questionStep, notice.Comment())
		return j.step(ctx, checkWaitStep, func(bool) error { return j.setCheck(ctx, j.StartCommit, gh.ActionRequired, notice.CheckText) })
	}

	if err := j.step(ctx, deliverStep, func(bool) error { return j.moveBranch(ctx, commit) }); err != nil {
		return err
	}
	var trimmings error
	conclusion, text := gh.Failure, about.Replaced()
	if j.Undelivered != nil {
		notice := about.Undelivered(j.Undelivered)
		conclusion, text = gh.ActionRequired, notice.CheckText
		talk.say(ctx, "undelivered", notice.Comment())
	} else {
		if j.AssentedBy != "" {
			talk.say(ctx, "assented", about.Assented(j.AssentedBy).Comment())
		}
		trimmings = errors.Join(j.describe(ctx), j.markReady(ctx))
	}
	return errors.Join(trimmings, j.step(ctx, checkEndStep, func(bool) error {
		if err := j.setCheck(ctx, j.StartCommit, conclusion, text); err != nil {
			return err
		}
		return j.setCheck(ctx, commit, gh.Success, templates.Check(j.record, j.links()))
	}))
}

// moveBranch puts the delivery in the start commit's place, unless someone else has pushed since.
func (j *job) moveBranch(ctx context.Context, commit string) error {
	err := j.push(ctx, git.Update{Ref: "refs/heads/" + j.Branch, Commit: commit, Expect: j.StartCommit})
	if errors.Is(err, git.ErrMoved) {
		j.Undelivered = fault.New("Someone pushed to the branch, or deleted it, while the job ran, and Fencepost never overwrites a person's work.")
		return nil
	}
	if words, refused := gh.Refused(err); refused {
		j.Undelivered = fault.New("GitHub refused the push; a rule of the repository may forbid it.").With(words)
	}
	return err
}

// describe puts the ending and the account in the pull request's body, unless a newer job has taken that over.
func (j *job) describe(ctx context.Context) error {
	if !j.Active {
		return nil
	}
	return j.step(ctx, "body", func(bool) error {
		return j.repo.EditPull(ctx, j.Pull, gh.PullText{Body: templates.PullBody(j.record, j.Issue, j.links())})
	})
}

func (j *job) markReady(ctx context.Context) error {
	if !j.Active || !j.Draft {
		return nil
	}
	return j.step(ctx, "ready", func(bool) error { return j.repo.SetDraft(ctx, j.PullNode, false) })
}

// keepRecord delivers the record and the account as a commit of their own, outside the diff.
func (j *job) keepRecord(ctx context.Context) error {
	return j.step(ctx, "record", func(bool) error {
		if j.RecordCommit == "" {
			if err := j.commitRecord(ctx); err != nil {
				return err
			}
		}
		return j.keep(ctx, "record", j.RecordCommit)
	})
}

func (j *job) commitRecord(ctx context.Context) error {
	data, err := json.MarshalIndent(j.record, "", "  ")
	if err != nil {
		return err
	}
	mirror, err := j.mirror(ctx)
	if err != nil {
		return err
	}
	tree, err := mirror.WriteTree(ctx, map[string][]byte{"record.json": append(data, '\n'), "account.md": []byte(templates.Account(j.record))})
	if err != nil {
		return err
	}
	if j.RecordCommit, err = mirror.Commit(ctx, tree, "Record Fencepost job "+j.ID); err != nil {
		return err
	}
	return j.save(ctx)
}
