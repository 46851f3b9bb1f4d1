package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/papers"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

// publishEnding tells GitHub how the job ended. The check ends last, so that
// whoever waits for it finds the rest in place; but it ends even if the rest fails.
func (j *job) publishEnding(ctx context.Context, talk *conversation) error {
	ending := j.record.Ending
	if ending.Draft != nil {
		return errors.Join(j.publishDraft(ctx, talk), j.keepRecord(ctx))
	}
	if j.record.Start == nil || (j.opensAtStart() && j.Pull == 0) {
		why := ending.Fault
		if why == nil {
			why = fault.Public(nil)
		}
		talk.say(ctx, endingStep, templates.Refusal(why))
		return nil
	}
	body := templates.Ending(j.record, j.links())
	if ending.InformIssuer {
		body += templates.InformIssuer(j.Labeller)
	}
	talk.say(ctx, endingStep, body)
	switch {
	case j.drafts():
		return j.keepRecord(ctx)
	case ending.Outcome == fence.Done:
		return errors.Join(j.keepRecord(ctx), j.publishDelivery(ctx, talk))
	}
	return errors.Join(j.keepRecord(ctx), j.describe(ctx), j.step(ctx, checkEndStep, func(bool) error {
		text, notes := templates.Check(j.record, j.links()), j.unnoticed()
		if len(notes) > 0 {
			// The lines are those of the round's commit, so that is where GitHub can show them in place.
			err := j.setCheck(ctx, j.lastRound().Commit, gh.ActionRequired, text, notes...)
			if _, refused := gh.Refused(err); err != nil && !refused {
				return err
			}
		}
		return j.setStartCheck(ctx, withheld(ending.Outcome), text, notes...)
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

// keepRecord delivers the record, the account and any manifest as a commit of their own, outside the diff.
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
	mirror, err := j.mirror(ctx)
	if err != nil {
		return err
	}
	whole, err := j.store.Record(ctx, j.ID)
	if err != nil {
		return err
	}
	options := papers.Options{Context: fmt.Sprintf("%s/issues/%d", j.Details.HTMLURL, j.Issue), Unsigned: j.Judged != nil}
	if j.RecordCommit, err = papers.Commit(ctx, j.store, mirror, whole, options); err != nil {
		return err
	}
	if err := j.keepCommits(ctx, j.RecordCommit); err != nil {
		return err
	}
	return j.save(ctx)
}
