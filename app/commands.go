package app

import (
	"context"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/app/shown"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/templates"
	"github.com/fencepost/fencepost/webhook"
)

// order is a command from someone with write access, in a comment, a review or a button.
type order struct {
	word   string
	text   string     // all else that they said
	said   shown.Text // the whole of it
	remark int64      // the inline comment that asks for a revision, if one does
}

// commented acts on a comment, which holds a command or may answer a draft.
func (e *event) commented(ctx context.Context) error {
	said, _ := shown.Parse(e.Comment.Body) // a comment that cannot be read says nothing
	words := said.Commands(webhook.Command)
	if len(words) == 0 {
		return e.answered(ctx, said)
	}
	if may, err := e.senderMaySteer(ctx); !may {
		return err
	}
	defer e.react(func() error { return e.repo.AcknowledgeComment(ctx, e.Comment.ID) })()
	return e.obeyOne(ctx, words, said)
}

func (e *event) obeyOne(ctx context.Context, words []string, said shown.Text) error {
	if len(words) > 1 {
		return fault.New("That comment holds %d commands, so none was carried out.", len(words)).Then("Give one in each comment.")
	}
	return e.obey(ctx, order{word: words[0], text: said.Besides(webhook.Command, words[0]), said: said})
}

// worksElsewhere reports whether the event is on a pull request that the issue's latest job has left behind.
func (e *event) worksElsewhere(latest *job) bool {
	return latest != nil && latest.pull() != 0 && e.number() != latest.Issue && e.number() != latest.pull()
}

// errAnswerInReview is for an answer to a question. Only comments are numbered in order with the questions.
var errAnswerInReview = fault.New("An assent or an overruling does not count in a review.").Then("Write it in a comment.")

func (e *event) inReview() bool { return e.Review.State != "" }

// reviewed takes a review that requests changes as `revise`. A command counts in a review too.
func (e *event) reviewed(ctx context.Context) error {
	said, _ := shown.Parse(e.Review.Body)
	words := said.Commands(webhook.Command)
	if len(words) == 0 {
		// Most reviews are of ordinary pull requests.
		latest, err := e.latestJob(ctx, e.number())
		if latest == nil || e.worksElsewhere(latest) || !e.Review.AsksForChanges() {
			return err
		}
		if dk, err := e.docket(ctx, e.repo, e.number()); err != nil || dk.takeover != nil || dk.label != nil {
			return err // it is a person's now
		}
		words = []string{"revise"}
	}
	if may, err := e.senderMaySteer(ctx); !may {
		return err
	}
	return e.obeyOne(ctx, words, said)
}

// commentedInline takes a command on a line of the diff as one in a review.
func (e *event) commentedInline(ctx context.Context) error {
	said, _ := shown.Parse(e.Comment.Body)
	words := said.Commands(webhook.Command)
	if len(words) == 0 {
		return nil
	}
	// Its ID is not in order with those of other comments, and it may have been written long before its review was sent.
	remark := e.Comment.ID
	e.Comment, e.Review = webhook.Comment{}, webhook.Review{State: "commented", SubmittedAt: e.Pull.UpdatedAt}
	if may, err := e.senderMaySteer(ctx); !may {
		return err
	}
	if slices.Equal(words, []string{"revise"}) {
		return e.obey(ctx, order{word: "revise", text: said.Besides(webhook.Command, "revise"), remark: remark})
	}
	return e.obeyOne(ctx, words, said)
}

// reranAll takes GitHub's "Re-run all checks" as "Re-run" on the run that counts.
func (e *event) reranAll(ctx context.Context) error {
	if e.Suite.App.ID != e.operator.App.ID {
		return nil
	}
	check, err := e.repo.LatestCheck(ctx, e.Suite.HeadSHA)
	if err != nil {
		return err
	}
	e.Run = webhook.Run{ID: check.ID, HeadSHA: e.Suite.HeadSHA, ExternalID: check.Source, Pulls: e.Suite.Pulls}
	return e.pressed(ctx)
}

// pressed acts on a button of the check, or on GitHub's own "Re-run".
func (e *event) pressed(ctx context.Context) error {
	if may, err := e.senderMaySteer(ctx); !may {
		return err
	}
	word := e.Button.Identifier
	if e.Action == "rerequested" {
		word = "verify"
	}
	id, ofJob := strings.CutPrefix(e.Run.ExternalID, jobSource)
	if !ofJob {
		return e.obey(ctx, order{word: word})
	}
	j, err := e.job(ctx, id)
	if err != nil || j.Repository != e.repo.ID {
		return err
	}
	e.Issue.Number = j.thread()
	if j.Judged != nil {
		return e.obey(ctx, order{word: word})
	}
	latest, err := e.latestJob(ctx, j.Issue)
	switch {
	case err != nil:
		return err
	case latest.ID != j.ID && word != "verify":
		return fault.New("That button belongs to an earlier job.").Then("Use the newest check's, or a command; `/fencepost help` lists them.")
	case word == "verify" && latest.ID == j.ID && j.record.Ending != nil && j.record.Ending.Delivery == "":
		word = "retry" // there is nothing on the branch to judge
	}
	return e.obey(ctx, order{word: word})
}

func (e *event) obey(ctx context.Context, o order) (err error) {
	e.log.Info("command", "word", o.word, "sender", e.Sender.Login, "issue", e.number())
	var reply string
	onLatest := func(act func(context.Context, *job, order) (string, error)) error {
		return e.withLatest(ctx, e.number(), func(latest *job) (err error) {
			switch {
			case e.worksElsewhere(latest):
				return fault.New("The work on #%d has moved to #%d.", latest.Issue, latest.pull()).Then("Write the command there.")
			case e.inReview() && (o.word == "assent" || o.word == "overrule"):
				return errAnswerInReview
			}
			reply, err = act(ctx, latest, o)
			return err
		})
	}
	var handled bool
	switch o.word {
	case "cancel":
		err = onLatest(e.cancel)
	case "retry":
		err = onLatest(e.retry)
	case "revise":
		err = onLatest(e.revise)
	case "draft":
		err = onLatest(e.draft)
	case "assent":
		if reply, handled, err = e.assentToHead(ctx, firstWord(o.text)); !handled && err == nil {
			err = onLatest(e.assent)
		}
	case "overrule":
		if reply, handled, err = e.overruleHead(ctx); !handled && err == nil {
			err = onLatest(e.overrule)
		}
	case "verify":
		reply, err = e.verify(ctx)
	case "takeover":
		reply, err = e.takeover(ctx)
	default:
		reply = templates.Help(!slices.Contains([]string{"help", ""}, o.word))
	}
	if err != nil || reply == "" {
		return err
	}
	return e.reply(ctx, reply)
}

func firstWord(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	return strings.Trim(append(strings.Fields(first), "")[0], "`.")
}
