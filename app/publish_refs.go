package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
)

// The roles in which a commit is marked. They are stored.
const (
	startRole  = "start"  // a job's empty first commit
	suiteRole  = "suite"  // a job's base plus its suite
	writerRole = "writer" // a round's commit, a delivery, a draft, or what a job carries to the next
)

func roundName(round record.Round) string { return fmt.Sprint("round-", round.Number) }

func (j *job) pushRound(ctx context.Context, round record.Round) error {
	name := roundName(round)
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
	if suite := j.record.Start.SuiteCommit; suite != "" && suite != j.record.Start.Base {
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

// ref names one of the job's refs, which start no workflow.
func (j *job) ref(name string) string { return "refs/fencepost/" + j.ID + "/" + name }
