package app

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

// takeover makes a pull request the sender's: an ordinary one, which no job works on and nothing judges.
func (e *event) takeover(ctx context.Context) (string, error) {
	pull, err := e.steeredPull(ctx)
	if err != nil {
		return "", err
	}
	q := queryOf(pull)
	if q.docket, err = e.docket(ctx, e.repo, pull.Number); err != nil {
		return "", err
	}
	taken := takeover{By: e.Sender.Login, At: cmp.Or(e.Comment.CreatedAt, e.Review.SubmittedAt)}
	if !taken.At.IsZero() && taken.At.Before(q.docket.labelledAt) {
		return "", fault.New("The pull request was labelled after that was written, so it stays a judged one.").Then("To take it over now, write `/fencepost takeover` again.")
	}
	standings, err := e.standings(ctx, e.repo, q.commit)
	if err != nil {
		return "", err
	}
	dockets, objection, err := e.docketsOf(ctx, q, standings)
	switch {
	case err != nil:
		return "", err
	case objection != nil:
		return "", fault.New("What holds this pull request back is no verdict, so there is none to take over.").Then("Its check says what to do.")
	case len(dockets) == 0:
		return templates.NotJudgedHere(), nil
	}
	taken.Dockets = slices.Sorted(maps.Keys(dockets))
	why := fault.New("%s took the pull request over.", quote(taken.By)).Then("It is an ordinary one now. To have it judged again, add Fencepost's label to it.")
	if err := e.withLatest(ctx, pull.Number, func(latest *job) error {
		if latest == nil || latest.pull() != pull.Number {
			return nil
		}
		return e.giveWay(ctx, latest, why)
	}); err != nil {
		return "", err
	}
	if err := e.note(ctx, e.repo, pull.Number, "takeover "+e.guid, note{Takeover: &taken}); err != nil {
		return "", err
	}
	// A job that was stopped may just have moved the branch.
	if pull, err = e.openPull(ctx, pull.Number); pull == nil {
		return "", err
	}
	e.log.Info("taken over", "pull", pull.Number, "by", taken.By)
	if err := e.lookAt(ctx, pull, false); err != nil {
		return "", err
	}
	return "", e.recordTakeover(ctx, dockets[taken.Dockets[0]], pull, why)
}

// recordTakeover leaves a job of its own in the repository's list, which says who took which head.
func (e *event) recordTakeover(ctx context.Context, dk *docket, pull *gh.Pull, why *fault.Fault) (err error) {
	row := store.IssueJob{ID: store.NewJobID(), Repository: e.repo.ID, Issue: pull.Number}
	if row.Terms, err = json.Marshal(dk.judgingTerms(judged{Head: pull.Head.SHA, Pull: dk.number})); err != nil {
		return err
	}
	if err := e.store.AddInactive(ctx, row); err != nil {
		return err
	}
	return e.store.Append(ctx, row.ID, record.Event{Ending: &record.Ending{At: time.Now().UTC(), Outcome: record.Cancelled, Fault: why}})
}
