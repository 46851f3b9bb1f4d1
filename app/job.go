package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
)

// job is what the store holds of a job at one moment. It may be changed only under withJob.
type job struct {
	*App
	store.IssueJob
	terms
	progress
	record record.Record // an outline: it lacks patches and transcripts
	repo   *gh.Repo
	log    *slog.Logger
}

func (a *App) job(ctx context.Context, id string) (*job, error) {
	row, err := a.store.IssueJob(ctx, id)
	if err == nil && row == nil {
		err = fmt.Errorf("job %s is not in the database", id)
	}
	if err != nil {
		return nil, err
	}
	return a.load(ctx, *row)
}

// activeJob returns the active job on an issue or a pull request, or nil.
func (e *event) activeJob(ctx context.Context, number int) (*job, error) {
	row, err := e.store.ActiveOn(ctx, e.repo.ID, number)
	if row == nil {
		return nil, err
	}
	return e.load(ctx, *row)
}

func (a *App) load(ctx context.Context, row store.IssueJob) (*job, error) {
	j := &job{App: a, IssueJob: row, progress: progress{Steps: map[string]bool{}}, log: a.log.With("job", row.ID, "delivery", row.Delivery)}
	var err error
	j.record, err = a.store.Outline(ctx, row.ID)
	if err := errors.Join(err, json.Unmarshal(row.Terms, &j.terms), json.Unmarshal(row.Progress, &j.progress)); err != nil {
		return nil, err
	}
	j.repo = a.github.Repo(j.Place)
	return j, nil
}

// withJob calls act on the job as it is now, while nothing else can change it on GitHub.
func (a *App) withJob(ctx context.Context, id string, act func(*job) error) error {
	release, err := a.locks.take(ctx, jobKey(id))
	if err != nil {
		return err
	}
	defer release()
	j, err := a.job(ctx, id)
	if err != nil {
		return err
	}
	return act(j)
}

// save outlives ctx, so that what was done on GitHub is remembered.
func (j *job) save(ctx context.Context, tasks ...store.Task) (err error) {
	if j.Progress, err = json.Marshal(j.progress); err != nil {
		return err
	}
	return j.store.Update(context.WithoutCancel(ctx), j.IssueJob, tasks...)
}

// retire frees the issue for another job.
func (j *job) retire(ctx context.Context) error {
	if !j.Active {
		return nil
	}
	j.Active = false
	return j.save(ctx)
}

func publishing(id string) store.Task { return store.Task{Queue: publishQueue, Payload: id} }
