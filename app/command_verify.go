package app

import (
	"context"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/templates"
)

var errNotJudged = fault.New("This is no open pull request that Fencepost judges.").Then("To have one judged, add Fencepost's label to it.")

var errStaleButton = fault.New("That button is on a commit that is no longer the head.").Then("Use the newest check's, or a command.")

// commandedPull returns the open pull request on which a command was given, or nil.
// A button's event may name none, or another that has the same head; then the judged one is meant.
func (e *event) commandedPull(ctx context.Context) (*gh.Pull, error) {
	numbers := []int{e.number()}
	if commit := e.Run.HeadSHA; commit != "" {
		standings, err := e.standings(ctx, e.repo, commit)
		if err != nil {
			return nil, err
		}
		var judged, shownOn []int
		for _, s := range standings {
			if shownOn = append(shownOn, s.Pulls...); s.Own {
				judged = append(judged, s.Docket)
			}
		}
		numbers = slices.Concat(judged, shownOn, numbers)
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
