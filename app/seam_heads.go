package app

import (
	"context"
	"errors"

	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner"
)

type (
	carried struct{ Commit, Base string }
	judged  struct{}
)

func (j *job) carry(context.Context) (carried, error) {
	if len(j.record.Rounds) == 0 {
		return j.Carried, nil
	}
	return carried{j.lastRound().Commit, j.record.Start.Base}, nil
}

func (c carried) apply(work *runner.Job) {
	if c.Commit != "" {
		work.From = &runner.From{Commit: c.Commit, Base: c.Base}
	}
}
func (c carried) pinned() []string { return []string{c.Commit} }
func (*judged) pinned() []string   { return nil }

func (j *job) onBranch() string { return j.record.Ending.Delivery }
func (j *job) pushDraft(ctx context.Context, commit string) error {
	return j.pushWriters(ctx, "draft", commit)
}
func (*job) seal(context.Context) error                          { return nil }
func (*job) afterEnding(context.Context) error                   { return nil }
func (*job) place(context.Context, record.Round) (string, error) { return "", nil }
func (*job) publishJudged(context.Context) error                 { return errors.ErrUnsupported }
func (*job) judgeHead(context.Context, *git.Repo, runner.Observer) error {
	return errors.ErrUnsupported
}
func (*event) assentToHead(context.Context, string) (string, bool, error) { return "", false, nil }
func (*event) overruleHead(context.Context) (string, bool, error)         { return "", false, nil }
func (*event) verify(context.Context) (string, error)                     { return "", errNoJob }
func (*event) takeover(context.Context) (string, error)                   { return "", errNoJob }
