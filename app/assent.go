package app

import (
	"context"
	"slices"

	"github.com/fencepost/fencepost/app/shown"
	"github.com/fencepost/fencepost/templates"
	"github.com/fencepost/fencepost/webhook"
)

// command acts on a comment that mentions the command's word.
func (e *event) command(ctx context.Context) error {
	if may, err := e.senderMaySteer(ctx); !may {
		return err
	}
	text, _ := shown.Parse(e.Comment.Body) // a comment that cannot be read holds no command
	commands := text.Commands(webhook.Command)
	if len(commands) == 0 {
		return nil
	}
	if !slices.Contains(commands, "assent") {
		return e.reply(ctx, templates.UnknownCommand())
	}

	active, err := e.activeJob(ctx, e.Issue.Number)
	if err != nil {
		return err
	}
	var taken bool
	if active != nil {
		err = e.withJob(ctx, active.ID, func(j *job) error {
			// Comments are numbered in order. One from before the question is about other work.
			asked := (j.begun(questionStep) || j.begun(checkWaitStep)) && e.Comment.ID > j.Question
			if taken = j.AssentedBy != ""; !j.waiting() || !asked {
				return nil
			}
			taken, j.AssentedBy = true, e.Sender.Login
			j.log.Info("assent", "by", j.AssentedBy, "comment", e.Comment.ID)
			return j.save(ctx, publishing(j.ID))
		})
	}
	if err != nil || taken {
		return err
	}
	return e.reply(ctx, templates.NothingToAssentTo())
}

// waiting reports whether verified work is held back for a person's assent.
func (j *job) waiting() bool {
	verified := j.record.Ending != nil && j.record.Ending.Delivery != ""
	return verified && j.Outside != templates.Outside{} && j.AssentedBy == "" && j.Withdrawn == nil
}
