package app

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

var errStaleButton = fault.New("That button is on a commit that is no longer the head.").Then("Use the newest check's, or a command.")

// commandedPull returns the open pull request on which a command was given, or nil.
// A button's event may name none, or another that has the same head.
func (e *event) commandedPull(ctx context.Context) (*gh.Pull, error) {
	numbers := []int{e.number()}
	if commit := e.Run.HeadSHA; commit != "" {
		standings, err := e.standings(ctx, e.repo, commit)
		if err != nil {
			return nil, err
		}
		var shownOn []int
		for _, s := range standings {
			shownOn = append(shownOn, s.Pulls...)
		}
		numbers = append(shownOn, numbers...)
	}
	var first *gh.Pull
	for _, number := range slices.DeleteFunc(numbers, func(n int) bool { return n == 0 }) {
		pull, err := e.openPull(ctx, number)
		if err != nil {
			return nil, err
		}
		if pull != nil && (first == nil || first.Head.SHA != e.Run.HeadSHA && pull.Head.SHA == e.Run.HeadSHA) {
			first, e.Issue.Number = pull, number
		}
	}
	return first, nil
}

// steeredPull is commandedPull for a command that may also be given on a job's issue. It refuses a button that is out of date.
func (e *event) steeredPull(ctx context.Context) (*gh.Pull, error) {
	pull, err := e.commandedPull(ctx)
	if pull == nil && err == nil && e.number() != 0 {
		var latest *job
		if latest, err = e.latestJob(ctx, e.number()); latest != nil && latest.pull() != 0 {
			pull, err = e.openPull(ctx, latest.pull())
		}
	}
	switch {
	case err != nil:
		return nil, err
	case pull == nil:
		return nil, errNotJudged
	case e.Run.HeadSHA != "" && e.Run.HeadSHA != pull.Head.SHA:
		return nil, errStaleButton
	}
	return pull, nil
}

// verify judges a pull request's head again, against the target that it has now.
func (e *event) verify(ctx context.Context) (string, error) {
	pull, err := e.steeredPull(ctx)
	if err != nil {
		return "", err
	}
	dk, err := e.docket(ctx, e.repo, pull.Number)
	if err == nil && dk.anchor != nil && dk.target != pull.Base.Ref {
		err = e.noteTarget(ctx, dk, pull.Base.Ref)
	}
	if err == nil {
		err = e.lookAt(ctx, pull, true)
	}
	if err != nil {
		return "", err
	}
	switch f, err := e.worst(ctx, pull.Head.SHA); {
	case err != nil || (f != nil && f.Speaker == ""):
		return "", err // the status comment is the answer
	case dk.anchor == nil:
		return templates.NotJudgedHere(), nil
	}
	return "", fault.New("The head holds no finished work to judge.").Then("If a job is running, wait for it. If not, write `/fencepost retry`.")
}

// waitingHead returns the pull request of a command and what its head's check shows, or nil.
func (e *event) waitingHead(ctx context.Context) (*gh.Pull, *finding, error) {
	pull, err := e.commandedPull(ctx)
	if pull == nil {
		return nil, nil, err
	}
	if e.Run.HeadSHA != "" && !strings.HasPrefix(e.Run.ExternalID, headSource) {
		return nil, nil, nil // a job's own button
	}
	// The push may be newer than any event that has been handled.
	if err := e.settle(ctx, queryOf(pull)); err != nil {
		return nil, nil, err
	}
	f, err := e.worst(ctx, pull.Head.SHA)
	if err == nil && e.Run.HeadSHA != "" && (f == nil || e.Run.HeadSHA != pull.Head.SHA || e.Run.ExternalID != f.check.Source) {
		err = errStaleButton
	}
	return pull, f, err
}

var digestLike = regexp.MustCompile(`^[0-9a-fA-F]{7,}$`)

// assentToHead lets the changes that a head's check asks about join the base. digest is the word after the command.
func (e *event) assentToHead(ctx context.Context, digest string) (reply string, handled bool, err error) {
	named := digestLike.MatchString(digest)
	pull, f, err := e.waitingHead(ctx)
	if err != nil || ((f == nil || f.Asks == nil) && !named) {
		return "", err != nil, err
	}
	if f == nil || f.Asks == nil {
		return "", true, fault.New("No change to a fenced file waits for assent here.").Then("If one does, a pull request's status comment shows it.")
	}
	again := "Read them in the status comment. If they are right, write `/fencepost assent " + f.Asks.Digest + "`."
	if named && !strings.EqualFold(digest, f.Asks.Digest) {
		return "", true, fault.New("That is not the digest of the changes that wait now.").Then("%s", again)
	}
	if !named && e.Run.HeadSHA == "" {
		dk, err := e.docket(ctx, e.repo, pull.Number)
		if err != nil {
			return "", true, err
		}
		if sure, err := e.surelyMeans(ctx, dk, f); err != nil {
			return "", true, err
		} else if !sure {
			return "", true, fault.New("The changes that wait may not be the ones that you read.").Then("%s", again)
		}
	}
	e.log.Info("assent to fenced changes", "pull", pull.Number, "digest", f.Asks.Digest, "by", e.Sender.Login)
	if err := e.note(ctx, e.repo, f.Docket, "assent "+f.Asks.Digest, note{Assent: &assent{*f.Asks, e.Sender.Login}}); err != nil {
		return "", true, err
	}
	return "", true, e.lookAt(ctx, pull, false)
}

// readingTime is how long a person may still have an earlier question before them.
const readingTime = time.Hour

// surelyMeans reports whether a comment that names no digest can only be about the question that stands:
// it was written after that was shown, and no other that is still unanswered was shown just before.
func (e *event) surelyMeans(ctx context.Context, dk *docket, f *finding) (bool, error) {
	n := len(dk.questions)
	if n == 0 || dk.questions[n-1].Digest != f.Asks.Digest || e.Comment.ID <= dk.questions[n-1].After {
		return false, nil
	}
	if n == 1 || time.Since(dk.questions[n-1].At) > readingTime {
		return true, nil
	}
	asked, err := e.docket(ctx, e.repo, f.Docket)
	return err == nil && slices.ContainsFunc(asked.assents, func(a assent) bool { return a.Digest == dk.questions[n-2].Digest }), err
}

// overruleHead lets a head pass whose only want is a reviewer's approval of the writer's work in it.
func (e *event) overruleHead(ctx context.Context) (reply string, handled bool, err error) {
	pull, f, err := e.waitingHead(ctx)
	if err != nil || f == nil || f.Unreviewed == "" || f.Speaker != "" {
		return "", err != nil, err
	}
	e.log.Info("the review was overruled", "pull", pull.Number, "commit", f.Unreviewed, "by", e.Sender.Login)
	if err := e.note(ctx, e.repo, f.Docket, "overrule "+f.Unreviewed, note{Overrule: &overrule{f.Unreviewed, e.Sender.Login}}); err != nil {
		return "", true, err
	}
	return templates.Overruled(e.Sender.Login), true, e.lookAt(ctx, pull, false)
}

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
	dockets, objection, err := e.docketsOf(ctx, q, nil)
	switch {
	case err != nil:
		return "", err
	case objection != nil:
		return "", fault.New("What holds this pull request back is no verdict, so there is none to take over.").Then("Its check says what to do.")
	case len(dockets) == 0:
		return templates.NotJudgedHere(), nil
	}
	taken := takeover{By: e.Sender.Login, Dockets: slices.Sorted(maps.Keys(dockets))}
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
