package app

import (
	"context"
	"errors"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/templates"
	"github.com/fencepost/fencepost/webhook"
)

// labelledPull makes a pull request a judged one, if the label is Fencepost's and its sender may. It stays
// one even if its terms cannot be frozen: a maintainer asked for a verdict, so it must not pass without one.
func (e *event) labelledPull(ctx context.Context) (ours bool, err error) {
	settings, unusable := e.settings(ctx)
	if err := ignoreFault(unusable); err != nil {
		return false, err
	}
	if _, ours := writOf(e.Label.Name, settings); !ours {
		return false, nil
	}
	if may, err := e.senderMaySteer(ctx); !may {
		return false, err
	}
	dk, err := e.docket(ctx, e.repo, e.Pull.Number)
	if err != nil {
		return false, err
	} else if len(dk.jobs) > 0 && dk.takeover == nil && dk.label == nil {
		return true, e.note(ctx, e.repo, dk.number, "labelled "+e.guid, note{Labelled: e.Pull.UpdatedAt})
	}
	if err := e.withdrawOrdinaryPass(ctx, e.Pull.Head.SHA); err != nil {
		return false, err
	}
	defer e.react(func() error { return e.repo.Acknowledge(ctx, dk.number) })()

	label := labelling{ID: e.guid, Head: e.Pull.Head.SHA}
	asIssue := *e
	asIssue.Issue = webhook.Issue{Number: dk.number, Title: e.Pull.Title, Body: e.Pull.Body, Author: e.Pull.Author, UpdatedAt: e.Pull.UpdatedAt, AsPull: &struct{}{}}
	if e.Pull.Author.Login == e.self.Login() {
		asIssue.Issue.Body = templates.TheirPart(e.Pull.Body) // Fencepost's own part reports on a job, and asks for nothing
	}
	var frozen *terms
	if err = unusable; err == nil {
		frozen, err = asIssue.freeze(ctx, settings)
	}
	if _, refused := gh.Refused(err); refused {
		err = public(err)
	}
	if why, worded := errors.AsType[*fault.Fault](err); worded {
		label.Refused, frozen = why, &terms{Place: e.repo.Place, LabelledAt: e.Pull.UpdatedAt}
		frozen.Details, err = e.repo.Details(ctx)
	}
	if err != nil {
		return false, err
	}
	// Its code blocks are there to be read, and its target is its own.
	frozen.Blocks, frozen.Uploads, frozen.Prototype.Code, frozen.BaseBranch = nil, nil, nil, e.Pull.Base.Ref
	label.Terms = *frozen
	e.log.Info("a pull request is to be judged", "pull", dk.number, "sender", e.Sender.Login)
	return true, e.note(ctx, e.repo, dk.number, "label "+e.guid, note{Label: &label})
}
