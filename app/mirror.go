package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
)

// mirror opens the host's copy of the job's repository, which all its jobs share.
func (j *job) mirror(ctx context.Context) (*git.Repo, error) {
	return git.Init(ctx, filepath.Join(j.mirrors, fmt.Sprint(j.Place.ID, ".git")))
}

func (j *job) remote(ctx context.Context, write bool) (git.Remote, error) {
	token, err := j.repo.GitToken(ctx, write)
	return git.Remote{URL: j.Details.CloneURL, Token: token}, err
}

// fetch brings the pinned commits into the mirror. Their refs stay, so the next fetch takes only what is new.
func (j *job) fetch(ctx context.Context) (*git.Repo, error) {
	release, err := j.locks.take(ctx, mirrorKey(j.Place.ID))
	if err != nil {
		return nil, err
	}
	defer release()
	mirror, err := j.mirror(ctx)
	if err != nil {
		return nil, err
	}
	remote, err := j.remote(ctx, false)
	if err != nil {
		return nil, err
	}
	var refspecs []string
	for _, commit := range j.pinned() {
		if commit != "" {
			refspecs = append(refspecs, commit+":refs/pinned/"+commit)
		}
	}
	err = mirror.Fetch(ctx, remote, refspecs...)
	if errors.Is(err, git.ErrNotFound) || (err != nil && strings.Contains(err.Error(), "not our ref")) {
		return nil, fault.New("A branch that the job works from was rewritten after the label was set, and its commit is gone.").
			Then("Remove the label and add it again.")
	}
	return mirror, err
}

// push moves one ref on GitHub. A rule that blocks it is a refusal; a lease that fails is git.ErrMoved.
func (j *job) push(ctx context.Context, update git.Update) error {
	mirror, err := j.mirror(ctx)
	if err != nil {
		return err
	}
	remote, err := j.remote(ctx, true)
	if err != nil {
		return err
	}
	err = mirror.Push(ctx, remote, update)
	if failed, ok := errors.AsType[*git.Error](err); ok {
		report := err.Error()
		rejected := strings.Contains(report, "[remote rejected]") && !strings.Contains(report, "Internal Server Error")
		if rejected || strings.Contains(report, "returned error: 403") {
			return &gh.RefusalError{Words: strings.TrimSpace(failed.Stderr + strings.TrimPrefix(report, failed.Error()))}
		}
	}
	return err
}
