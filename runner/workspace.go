package runner

import (
	"context"
	"fmt"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/templates"
)

// workspace is the writer's: it words the fence's findings for a harness.
type workspace struct {
	*fence.Workspace
	job *run
}

func (w workspace) Fenced(path string) string { return w.Forbidden(path) }

func (w workspace) PermitsShell(line string) error { return w.job.Writ.Grants.PermitsShell(line) }

func (w workspace) Checkpoint(ctx context.Context) (string, error) { return w.job.checkpoint(ctx) }

func (w workspace) Breaches(ctx context.Context) ([]string, error) {
	breaches, err := w.Workspace.Breaches(ctx)
	return breachLines(breaches), err
}

func breachLines(breaches []fence.Breach) []string {
	lines := make([]string, len(breaches))
	for i, breach := range breaches {
		lines[i] = fmt.Sprintf("%s: %s", breach.Path, breach.What)
	}
	return lines
}

func (w workspace) RunSuite(ctx context.Context) (string, error) {
	verdict, err := w.Workspace.RunSuite(ctx)
	if err != nil {
		return "", err
	}
	return templates.Feedback(verdict), nil
}

// drafterWorkspace turns the fence round: only tests may be written.
type drafterWorkspace struct{ workspace }

func (w drafterWorkspace) Fenced(path string) string { return w.NoTest(path) }

func (drafterWorkspace) Checkpoint(context.Context) (string, error) { return "", nil }

func (w drafterWorkspace) Breaches(ctx context.Context) ([]string, error) {
	proposal, err := w.Proposal(ctx)
	return breachLines(proposal.Breaches), err
}

func (w drafterWorkspace) Offered(ctx context.Context) (string, error) {
	proposal, err := w.Proposal(ctx)
	return proposal.Tree, err
}

func (w drafterWorkspace) RunSuite(ctx context.Context) (string, error) {
	proposal, err := w.Proposal(ctx)
	if err != nil {
		return "", err
	}
	defer w.job.clock.pause()()
	trial, err := w.job.tryDraft(ctx, proposal)
	return templates.DraftFeedback(trial.DraftFindings), err
}

// reviewerWorkspace cannot change, so the verdict on it stands for any run of the suite.
type reviewerWorkspace struct {
	workspace
	verdict fence.Verdict
}

func (reviewerWorkspace) Fenced(string) string { return "under review" }

func (reviewerWorkspace) Checkpoint(context.Context) (string, error) { return "", nil }

func (w reviewerWorkspace) RunSuite(context.Context) (string, error) {
	return templates.Feedback(w.verdict), nil
}
