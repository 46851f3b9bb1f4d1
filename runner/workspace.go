package runner

import (
	"context"
	"fmt"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/templates"
)

// workspace words the fence's findings for a harness.
type workspace struct {
	*fence.Workspace
	job *run
}

func (w workspace) Fenced(path string) string { return w.Forbidden(path) }

func (w workspace) PermitsShell(line string) error { return w.job.Writ.Grants.PermitsShell(line) }

func (w workspace) Checkpoint(ctx context.Context) (string, error) { return w.job.checkpoint(ctx) }

func (w workspace) Breaches(ctx context.Context) ([]string, error) {
	breaches, err := w.Workspace.Breaches(ctx)
	lines := make([]string, len(breaches))
	for i, breach := range breaches {
		lines[i] = fmt.Sprintf("%s: %s", breach.Path, breach.What)
	}
	return lines, err
}

func (w workspace) RunSuite(ctx context.Context) (string, error) {
	verdict, err := w.Workspace.RunSuite(ctx)
	if err != nil {
		return "", err
	}
	return templates.Feedback(verdict), nil
}
