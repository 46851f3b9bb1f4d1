package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

// standing is how a commit stands on one docket. A commit's check is the worst of its
// standings. It has none while it is ordinary, or while the job that made it speaks for it.
type standing struct {
	Docket int   `json:"docket"`
	Own    bool  `json:"own,omitempty"`   // it has been the head of the docket's own pull request
	Group  bool  `json:"group,omitempty"` // it is a merge group's commit
	Pulls  []int `json:"pulls,omitempty"` // that have had it as their head

	// The first of these that is set decides.
	Speaker string    `json:"speaker,omitempty"` // a job that builds on it, and sets its check
	Hold    *hold     `json:"hold,omitempty"`
	Job     string    `json:"job,omitempty"` // that judges it
	Key     string    `json:"key,omitempty"` // a digest of all that Job's verdict depends on
	Asks    *question `json:"asks,omitempty"`

	Unreviewed bool   `json:"unreviewed,omitempty"` // it passes only if Job's reviewer approves
	TakenBy    string `json:"taken_by,omitempty"`
}

func (s standing) hasSpeaker() bool { return s.Speaker != "" }

// among returns the one of a commit's standings that is on the same docket as fresh, or else fresh.
func among(standings []standing, fresh standing) standing {
	if i := slices.IndexFunc(standings, func(s standing) bool { return s.Docket == fresh.Docket }); i >= 0 {
		return standings[i]
	}
	return fresh
}

// hold is a check that needs no run of the suite.
type hold struct {
	Conclusion gh.Conclusion `json:"conclusion"`
	templates.CheckText
}

func (a *App) standings(ctx context.Context, repo *gh.Repo, commit string) ([]standing, error) {
	bodies, err := a.store.Standings(ctx, repo.ID, commit)
	standings := make([]standing, len(bodies))
	for i, body := range bodies {
		err = errors.Join(err, json.Unmarshal(body, &standings[i]))
	}
	return standings, err
}

// stand stores a standing, with the new job that judges it, if there is one. The commit's lock is held.
func (a *App) stand(ctx context.Context, repo *gh.Repo, commit string, s standing, job *store.IssueJob, tasks ...store.Task) error {
	body, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return a.store.SetStanding(ctx, store.Standing{Repository: repo.ID, Commit: commit, Pull: s.Docket, Body: body}, job, tasks...)
}

// speakFor makes the job the one that sets the check on a commit that it did not make. It never sets a passing one there.
func (j *job) speakFor(ctx context.Context, commit string) error {
	release, err := j.locks.take(ctx, commitKey(commit))
	if err != nil {
		return err
	}
	defer release()
	return j.stand(ctx, j.repo, commit, standing{Docket: j.pull(), Own: true, Pulls: []int{j.pull()}, Speaker: j.ID}, nil)
}

// finding is a standing as GitHub shows it.
type finding struct {
	standing
	check gh.Check
	// unapproved is the job that judged it, if its verdict is done and only a reviewer's approval is missing.
	unapproved *job
}

var (
	verifyButton      = gh.Action{Identifier: "verify", Label: "Verify again", Description: "Judge this commit again"}
	assentToOwnButton = gh.Action{Identifier: "assent", Label: "Assent", Description: "Let these changes join the base"}
)

func (a *App) finding(ctx context.Context, s standing) (finding, error) {
	f := finding{standing: s}
	switch {
	case s.Speaker != "":
		f.check = headCheck(gh.InProgress, templates.GoesOn())
	case s.Hold != nil:
		f.check = headCheck(s.Hold.Conclusion, s.Hold.CheckText)
	default:
		j, err := a.job(ctx, s.Job)
		if err != nil {
			return f, err
		}
		if j.passes() && s.Unreviewed && !j.headApproved() {
			f.unapproved = j
		}
		f.check = j.judgedCheck(f.unapproved != nil)
	}
	switch {
	case s.Group || f.check.Conclusion == gh.Success || f.check.Conclusion == gh.InProgress:
	case s.Asks != nil:
		f.check.Actions = []gh.Action{assentToOwnButton, takeoverButton}
	case f.unapproved != nil:
		f.check.Actions = []gh.Action{overruleButton, verifyButton, takeoverButton}
	default:
		f.check.Actions = []gh.Action{verifyButton, takeoverButton}
	}
	return f, nil
}

var worstFirst = []gh.Conclusion{gh.Failure, gh.ActionRequired, gh.InProgress, gh.Success}

// worst returns the finding that decides a commit's check, or nil if it has no standing.
func (e *event) worst(ctx context.Context, commit string) (*finding, error) {
	standings, err := e.standings(ctx, e.repo, commit)
	if len(standings) == 0 || err != nil {
		return nil, err
	}
	findings := make([]finding, len(standings))
	for i, s := range standings {
		if findings[i], err = e.finding(ctx, s); err != nil || s.hasSpeaker() {
			return &findings[i], err
		}
	}
	worst := slices.MinFunc(findings, func(a, b finding) int {
		return cmp.Compare(slices.Index(worstFirst, a.check.Conclusion), slices.Index(worstFirst, b.check.Conclusion))
	})
	if worst.check.Conclusion == gh.Success {
		// Whoever vouches for a change to the settings, they have to parse.
		ordinary, err := e.checkOrdinary(ctx, commit)
		if ordinary.Conclusion != gh.Success {
			worst.check = ordinary
		}
		return &worst, err
	}
	return &worst, nil
}

// conclude shows a commit's standings in its pull requests' status comments, and then in its check. The commit's lock is held.
func (e *event) conclude(ctx context.Context, commit string) error {
	standings, err := e.standings(ctx, e.repo, commit)
	if err != nil {
		return err
	}
	f, err := e.worst(ctx, commit)
	if f == nil || err != nil {
		return err
	}
	var pulls []int
	for _, s := range standings {
		pulls = append(pulls, s.Pulls...)
	}
	var shown error
	for _, number := range slices.Compact(slices.Sorted(slices.Values(pulls))) {
		shown = errors.Join(shown, e.showStatus(ctx, number))
	}
	if f.Speaker != "" {
		if latest, err := e.repo.LatestCheck(ctx, commit); latest.Source == jobSource+f.Speaker || err != nil {
			return errors.Join(shown, err)
		}
	}
	e.log.Info("checked a head", "commit", commit, "conclusion", f.check.Conclusion)
	return errors.Join(shown, showCheck(ctx, e.repo, commit, f.check))
}

func headCheck(conclusion gh.Conclusion, text templates.CheckText) gh.Check {
	return gh.Check{Source: headSource + digestOf(text), Conclusion: conclusion, Title: text.Title, Summary: text.Summary}
}

// passes reports whether a job ended with a verdict of done.
func (j *job) passes() bool { return j.record.Ending != nil && j.record.Ending.Outcome == fence.Done }
