package app

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"strings"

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
}

func (a *App) handle(ctx context.Context, d webhook.Delivery) error {
	self, err := a.github.Identity(ctx)
	if err != nil {
		return fmt.Errorf("ask GitHub who the App is: %w", err)
	}
	where := d.Event.Repository
	e := &event{
		App: a, Event: d.Event, guid: d.GUID, self: self,
		repo: a.github.Repo(gh.Place{Installation: d.Event.Installation.ID, ID: where.ID, Owner: where.Owner.Login, Name: where.Name}),
		log:  a.log.With("delivery", d.GUID, "repository", where.Owner.Login+"/"+where.Name),
	}
	switch {
	case d.Kind == webhook.Installed || d.Kind == webhook.InstalledOn:
	case e.Sender.Login == self.Login():
	case !e.accountAllowed():
		e.log.Warn("ignored an event from an account that is not listed in `accounts`")
	case d.Kind == webhook.MergeGroup:
		err = e.checkGroup(ctx)
	case asksForCheck(d):
		err = e.checkPull(ctx)
	case d.Kind == webhook.IssueComment:
		err = e.command(ctx)
	case d.Kind != webhook.Issues && d.Kind != webhook.PullRequest, e.Action == "edited":
	case e.Action == "labeled":
		err = e.labelled(ctx)
	default:
		err = e.withdrawn(ctx)
	}
	if _, refused := gh.Refused(err); refused {
		e.log.Error("GitHub refused what an event called for; run `fencepost doctor`", "error", err)
		return nil
	} else if err != nil {
		return fmt.Errorf("delivery %q: %w", d.GUID, err)
	}
	return nil
}

func allowedAccounts(listed []string, self *gh.Identity) []string {
	if len(listed) == 0 {
		return []string{self.Owner.Login}
	}
	return listed
}

func (e *event) accountAllowed() bool {
	return slices.ContainsFunc(allowedAccounts(e.accounts, e.self), func(account string) bool {
		return strings.EqualFold(account, e.Repository.Owner.Login)
	})
}

// senderMaySteer reports whether the event comes from a person with write access.
func (e *event) senderMaySteer(ctx context.Context) (bool, error) {
	may, err := e.repo.CanWrite(ctx, e.Sender.Login)
	if err == nil && !may {
		e.log.Info("ignored a sender who is not a person with write access", "sender", e.Sender.Login, "issue", e.Issue.Number)
	}
	return may, err
}

// refuse answers the sender with one comment.
func (e *event) refuse(ctx context.Context, why *fault.Fault) error {
	e.log.Info("refused", "issue", e.Issue.Number, "cause", why.Cause)
	return e.reply(ctx, templates.Refusal(why))
}

func (e *event) reply(ctx context.Context, body string) error { return e.replyOnce(ctx, e.guid, body) }

// replyOnce comments, unless the App has already answered the same matter there.
func (e *event) replyOnce(ctx context.Context, matter, body string) error {
	digest := sha256.Sum256([]byte(matter))
	_, err := e.repo.Post(ctx, e.Issue.Number, gh.Comment{Key: fmt.Sprintf("reply-%x", digest[:8]), Body: body}, true)
	return err
}
