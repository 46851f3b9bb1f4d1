package app

import (
	"context"
	"fmt"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/templates"
)

// statusKey locks a pull request's status comment. It is taken after a commit's.
type statusKey issueKey

// showStatus brings a pull request's one status comment up to date with its present head.
func (e *event) showStatus(ctx context.Context, number int) error {
	release, err := e.locks.take(ctx, statusKey{e.repo.ID, number})
	if err != nil {
		return err
	}
	defer release()
	pull, err := e.openPull(ctx, number)
	if pull == nil {
		return err
	}
	dk, err := e.docket(ctx, e.repo, number)
	if err != nil {
		return err
	}
	f, err := e.worst(ctx, pull.Head.SHA)
	if err != nil {
		return err
	}
	status := templates.Status{Head: pull.Head.SHA}
	if dk.anchor != nil {
		status.Links = dk.anchor.links()
	}
	if f != nil && f.Speaker == "" {
		status.Conclusion, status.Check = string(f.check.Conclusion), &templates.CheckText{Title: f.check.Title, Summary: f.check.Summary}
	} else if !dk.hasStatus {
		return nil // the job's own comments say it all
	}
	if err := e.note(ctx, e.repo, number, "status", note{Status: true}); err != nil {
		return err
	}
	err = e.repo.Show(ctx, number, gh.Comment{Key: "status", Body: status.Comment()})
	if _, refused := gh.Refused(err); refused { // as on a locked conversation; the check says the same
		e.log.Warn("GitHub refused the status comment", "pull", number, "error", err)
	} else if err != nil {
		return err
	}
	switch {
	case f == nil:
	case f.Asks != nil:
		return e.notePosed(ctx, dk, f.Asks.Digest)
	case f.unapproved != nil:
		return e.notePosed(ctx, dk, pull.Head.SHA)
	case f.check.Conclusion == gh.Success:
		return e.leaveDraft(ctx, dk, pull)
	}
	return nil
}

// notePosed remembers from which comment on an answer can be meant for a question.
func (e *event) notePosed(ctx context.Context, dk *docket, digest string) error {
	if n := len(dk.questions); n > 0 && dk.questions[n-1].Digest == digest {
		return nil
	}
	last, err := e.repo.LastComment(ctx, dk.number)
	if err != nil {
		return err
	}
	return e.note(ctx, e.repo, dk.number, fmt.Sprint("question ", len(dk.questions)), note{Question: &posed{Digest: digest, After: last, At: time.Now().UTC()}})
}

// leaveDraft marks a pull request ready whose head passes, if an ended job left it a draft.
func (e *event) leaveDraft(ctx context.Context, dk *docket, pull *gh.Pull) error {
	j := dk.anchor
	if j == nil || !pull.Draft || !j.Draft || j.Active || j.begun(readyStep) || dk.takeover != nil {
		return nil
	}
	err := e.repo.SetDraft(ctx, pull.Node, false)
	if _, refused := gh.Refused(err); refused {
		return nil
	}
	return err
}

// openPull returns a pull request as it stands, or nil if that number is not an open one.
func (e *event) openPull(ctx context.Context, number int) (*gh.Pull, error) {
	pull, err := e.repo.Pull(ctx, number)
	if pull == nil || err != nil || pull.State != "open" {
		return nil, err
	}
	return pull, nil
}
