package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

// The steps that other code asks about. Their names are stored with the job.
const (
	branchStep    = "branch"
	pullStep      = "pull"
	grantsStep    = "grants"
	questionStep  = "question"
	deliverStep   = "deliver"
	checkWaitStep = "check-wait"
	checkEndStep  = "check-end"
)

func (a *App) publish(ctx context.Context, id string) error {
	if err := a.withJob(ctx, id, func(j *job) error { return j.publish(ctx) }); err != nil {
		return fmt.Errorf("job %s: %w", id, err)
	}
	return nil
}

// publishEndings is a stopping server's last try. What it leaves is still queued.
func (a *App) publishEndings(ctx context.Context) {
	active, err := a.store.Active(ctx)
	if err != nil {
		a.log.Error("could not list the active jobs", "error", err)
	}
	var group sync.WaitGroup
	for _, row := range active {
		group.Go(func() {
			if err := a.publish(ctx, row.ID); err != nil {
				a.log.Warn("GitHub will be told at the next start", "error", err)
			}
		})
	}
	group.Wait()
}

// publish does whatever the record calls for and GitHub has not been told yet.
// A comment that fails holds back the comments after it, and nothing else.
func (j *job) publish(ctx context.Context) error {
	ended := j.record.Ending != nil
	if !ended && j.awaitsGrants() {
		return j.askForGrants(ctx)
	}
	// A job that ended before anything was shown gets no pull request just to say so.
	if j.record.Start != nil && j.opening() == atStart && (!ended || j.begun(branchStep)) {
		if err := j.open(ctx); err != nil {
			return err
		}
	}
	talk := &conversation{job: j}
	for _, round := range j.record.Rounds {
		talk.err = cmp.Or(talk.err, j.pushRound(ctx, round))
		body := templates.Round(j.record, round.Number, j.links())
		if slices.Contains(j.Unpushed, round.Number) {
			body += templates.Unpushed()
		}
		if slices.ContainsFunc(round.Strikes, func(s record.Strike) bool { return s.InformIssuer }) {
			body += templates.InformIssuer(j.Labeller)
		}
		talk.say(ctx, fmt.Sprint("round-", round.Number), body)
	}
	if !ended {
		return talk.err
	}
	if err := errors.Join(j.publishEnding(ctx, talk), talk.err); err != nil || j.waiting() {
		return err
	}
	return j.retire(ctx)
}

func (j *job) begun(key string) bool {
	_, begun := j.Steps[key]
	return begun
}

func (j *job) done(key string) bool { return j.Steps[key] }

// step runs act unless it is over. again tells act that an earlier try may have
// taken effect. A refusal ends the step too: to ask again would change nothing.
func (j *job) step(ctx context.Context, key string, act func(again bool) error) error {
	over, again := j.Steps[key]
	if over {
		return nil
	}
	if !again {
		j.Steps[key] = false
		if err := j.save(ctx); err != nil {
			return err
		}
	}
	err := act(again)
	if _, refused := gh.Refused(err); refused {
		j.log.Error("GitHub refused a step", "step", key, "error", err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	j.Steps[key] = true
	return j.save(ctx)
}

// conversation posts a job's comments in order.
type conversation struct {
	job *job
	err error // the first failure
}

func (c *conversation) say(ctx context.Context, key, body string) {
	if c.err != nil || body == "" {
		return
	}
	j := c.job
	c.err = j.step(ctx, key, func(again bool) error {
		id, err := j.repo.Post(ctx, j.thread(), gh.Comment{Key: j.ID + "-" + key, Body: body}, again)
		switch key {
		case grantsStep:
			j.GrantsQuestion = id
		case questionStep:
			j.Question = id
		}
		return err
	})
}

// thread is where a job's comments go: on a pull request that it had from its start, or else on its issue.
func (j *job) thread() int {
	if j.opening() == atStart && j.Pull != 0 {
		return j.Pull
	}
	return j.Issue
}

func (j *job) pushRound(ctx context.Context, round record.Round) error {
	name := fmt.Sprint("round-", round.Number)
	return j.step(ctx, "push-"+name, func(bool) error {
		err := j.pushWriters(ctx, name, round.Commit)
		if _, refused := gh.Refused(err); refused {
			j.Unpushed = append(j.Unpushed, round.Number)
		}
		return err
	})
}

// pushWriters puts a writer's commit under refs/fencepost/. The marks come
// first, so that nobody can see the commit while it would pass for an ordinary one.
func (j *job) pushWriters(ctx context.Context, name, commit string) error {
	marks := []store.Mark{{Commit: commit, Role: writerRole, Job: j.ID}}
	if suite := j.record.Start.SuiteCommit; suite != "" && suite != j.Base {
		marks = append(marks, store.Mark{Commit: suite, Role: suiteRole, Job: j.ID})
	}
	if err := j.store.AddMarks(ctx, j.Repository, marks...); err != nil {
		return err
	}
	return j.keep(ctx, name, commit)
}

// keep creates one of the job's refs.
func (j *job) keep(ctx context.Context, name, commit string) error {
	err := j.push(ctx, git.Update{Ref: j.ref(name), Commit: commit})
	if errors.Is(err, git.ErrMoved) {
		return &gh.RefusalError{Words: j.ref(name) + " already holds another commit."}
	}
	return err
}

// setStartCheck is setCheck on the empty start commit, which only a job that starts with a pull request has.
func (j *job) setStartCheck(ctx context.Context, conclusion gh.Conclusion, text templates.CheckText, notes ...gh.Annotation) error {
	if j.StartCommit == "" {
		return nil
	}
	return j.setCheck(ctx, j.StartCommit, conclusion, text, notes...)
}

// setCheck makes check the run that counts on one of the job's commits.
func (j *job) setCheck(ctx context.Context, commit string, conclusion gh.Conclusion, text templates.CheckText, notes ...gh.Annotation) error {
	release, err := j.locks.take(ctx, commitKey(commit))
	if err != nil {
		return err
	}
	defer release()
	latest, err := j.repo.LatestCheck(ctx, commit)
	if err != nil {
		return err
	}
	check := gh.Check{
		Source: jobSource + j.ID, Conclusion: conclusion, Title: text.Title, Summary: text.Summary, Annotations: notes,
		DetailsURL: fmt.Sprintf("%s/issues/%d", j.Details.HTMLURL, j.Issue),
	}
	if j.thread() == j.Pull {
		check.DetailsURL = fmt.Sprintf("%s/pull/%d", j.Details.HTMLURL, j.Pull)
	}
	if latest.Source == check.Source {
		if latest.Conclusion == conclusion && latest.Title == text.Title {
			return nil
		}
		check.ID = latest.ID
	}
	return putCheck(ctx, j.repo, commit, check)
}

func putCheck(ctx context.Context, repo *gh.Repo, commit string, check gh.Check) error {
	err := repo.PutCheck(ctx, commit, check)
	if gh.HasStatus(err, http.StatusUnprocessableEntity) {
		// Whatever GitHub dislikes in the text, the check must not hang on it.
		check.Summary, check.Annotations = templates.SeeComments(), nil
		err = repo.PutCheck(ctx, commit, check)
	}
	return err
}
