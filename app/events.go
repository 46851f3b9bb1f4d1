package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
	"github.com/fencepost/fencepost/webhook"
)

// intake puts each delivery in its queue.
type intake struct{ app *App }

func (i intake) Accept(ctx context.Context, d webhook.Delivery) (bool, error) {
	task := store.Task{Queue: eventsQueue, Payload: d}
	if asksForCheck(d) {
		task.Queue = checksQueue
	}
	return i.app.store.Accept(ctx, d.GUID, task)
}

func asksForCheck(d webhook.Delivery) bool {
	return d.Kind == webhook.MergeGroup || (d.Kind == webhook.PullRequest && d.Event.Action != "closed")
}

// event is a delivery that is being handled. It may be handled again, and in any order with others.
type event struct {
	*App
	webhook.Event
	guid string
	self *gh.Identity
	repo *gh.Repo
	log  *slog.Logger

	arrived    time.Time
	byOperator bool // it stands for the operator's word, and has no sender
}

func (a *App) newEvent(ctx context.Context, d webhook.Delivery) (*event, error) {
	self, err := a.github.Identity(ctx)
	if err != nil {
		return nil, fmt.Errorf("ask GitHub who the App is: %w", err)
	}
	where := d.Event.Repository
	return &event{
		App: a, Event: d.Event, guid: d.GUID, self: self, arrived: time.Now(),
		repo: a.github.Repo(gh.Place{Installation: d.Event.Installation.ID, ID: where.ID, Owner: where.Owner.Login, Name: where.Name}),
		log:  a.log.With("delivery", d.GUID, "repository", where.Owner.Login+"/"+where.Name),
	}, nil
}

func (a *App) handle(ctx context.Context, d webhook.Delivery) error {
	e, err := a.newEvent(ctx, d)
	if err != nil {
		return err
	}
	err = e.dispatch(ctx, d)
	if _, refused := gh.Refused(err); refused {
		e.log.Error("GitHub refused what an event called for; run `fencepost doctor`", "error", err)
		return nil
	} else if err != nil {
		return fmt.Errorf("delivery %q: %w", d.GUID, err)
	}
	return nil
}

func (e *event) dispatch(ctx context.Context, d webhook.Delivery) error {
	switch {
	case d.Kind == webhook.Installed || d.Kind == webhook.InstalledOn:
		return e.installed(ctx)
	case d.Kind == webhook.RepositoryChanged:
		_, err := e.relocate(ctx)
		return err
	case e.Sender.Login == e.self.Login():
		return nil
	case !e.self.WorksFor(e.accounts, e.Repository.Owner.Login):
		e.log.Warn("ignored an event from an account that is not listed in `accounts`")
		return nil
	case d.Kind == webhook.MergeGroup:
		return e.checkGroup(ctx)
	case asksForCheck(d):
		if err := e.noteSharedHead(ctx); err != nil {
			return err
		}
		return e.checkPull(ctx)
	}
	err := e.steer(ctx, d.Kind)
	why, worded := errors.AsType[*fault.Fault](err)
	switch {
	case !worded:
		return err
	case e.number() == 0:
		e.log.Info("refused, with nowhere to say so", "cause", why.Cause)
		return nil
	case d.Kind == webhook.Issues:
		return e.refuse(ctx, why)
	}
	return e.reply(ctx, templates.Declined(why))
}

// steer handles what may start, turn or end a job. A fault is an answer for the sender.
func (e *event) steer(ctx context.Context, kind string) error {
	switch {
	case kind == webhook.IssueComment:
		return e.commented(ctx)
	case kind == webhook.PullRequestReview:
		return e.reviewed(ctx)
	case kind == webhook.InlineComment:
		return e.commentedInline(ctx)
	case kind == webhook.Status, kind == webhook.CheckRun && e.Action == "completed":
		return e.ciFailed(ctx)
	case kind == webhook.CheckRun:
		return e.pressed(ctx)
	case kind == webhook.CheckSuite:
		return e.reranAll(ctx)
	case e.Action == "labeled":
		return e.labelled(ctx)
	case e.Action == "edited":
		return e.edited(ctx)
	}
	return e.withdrawn(ctx)
}

// number is the issue or pull request where the event happened, or zero.
func (e *event) number() int {
	if len(e.Run.Pulls) > 0 && e.Issue.Number == 0 {
		return e.Run.Pulls[0].Number
	}
	return cmp.Or(e.Issue.Number, e.Pull.Number)
}

// at is when the event happened, by GitHub's clock if it says.
func (e *event) at() time.Time {
	return cmp.Or(e.Comment.CreatedAt, e.Review.SubmittedAt, e.Issue.UpdatedAt, e.arrived).UTC()
}

// ownEvent is a delivery about the job's issue that Fencepost makes for itself. It has no sender.
func (j *job) ownEvent(kind, guid string) webhook.Delivery {
	return webhook.Delivery{GUID: guid, Kind: kind, Event: webhook.Event{
		Installation: webhook.Installation{ID: j.Place.Installation},
		Repository:   webhook.Repository{ID: j.Place.ID, Name: j.Place.Name, Owner: webhook.User{Login: j.Place.Owner}, DefaultBranch: j.Details.DefaultBranch},
	}}
}

// senderMaySteer reports whether the event comes from a person with write access.
func (e *event) senderMaySteer(ctx context.Context) (bool, error) {
	may, err := e.repo.CanWrite(ctx, e.Sender.Login)
	if err == nil && !may {
		e.log.Info("ignored a sender who is not a person with write access", "sender", e.Sender.Login, "issue", e.number())
	}
	return may, err
}

// react shows the sender that they were heard, while the work goes on. The function that it returns waits for that.
func (e *event) react(acknowledge func() error) (wait func()) {
	var reacting sync.WaitGroup
	reacting.Go(func() {
		if err := acknowledge(); err != nil {
			e.log.Warn("could not react", "error", err)
		}
	})
	return reacting.Wait
}

// refuse answers the sender with one comment.
func (e *event) refuse(ctx context.Context, why *fault.Fault) error {
	e.log.Info("refused", "issue", e.number(), "cause", why.Cause)
	return e.reply(ctx, templates.Refusal(why))
}

func (e *event) reply(ctx context.Context, body string) error { return e.replyOnce(ctx, e.guid, body) }

// replyOnce comments, unless the App has already answered the same matter there.
func (e *event) replyOnce(ctx context.Context, matter, body string) error {
	digest := sha256.Sum256([]byte(matter))
	return e.repo.Reply(ctx, e.number(), gh.Comment{Key: fmt.Sprintf("%x", digest[:8]), Body: body})
}
