package toolbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/templates/prompts"
)

const (
	defaultRunSeconds = 180
	maxRunSeconds     = 600
)

// Models write bash, so they get it where there is one.
const shellScript = `exec "$(command -v bash || echo sh)" -c -- "$1"`

func (b *Box) run(ctx context.Context, args arguments) (string, error) {
	if err := b.ws.PermitsShell(args.Command); err != nil {
		return "", mistakef("Refused: %v", err)
	}
	seconds := min(args.TimeoutSeconds, maxRunSeconds)
	if seconds <= 0 {
		seconds = defaultRunSeconds
	}
	output := sandbox.NewCapture(b.outputLimit)
	result, err := sandboxed(ctx, b.ws.RunCommand, sandbox.Spec{
		Args:   []string{"sh", "-c", shellScript, "sh", args.Command},
		Stdout: output, Stderr: output,
		Limits: sandbox.Limits{Time: time.Duration(seconds) * time.Second},
	})
	if err != nil {
		return "", err
	}
	ending := fmt.Sprintf("Exit status %d.", result.ExitCode)
	switch {
	case result.Exceeded == sandbox.TimeLimit:
		ending = fmt.Sprintf("Stopped after %d seconds.", seconds)
	case result.Exceeded != "":
		ending = stoppedBy(result.Exceeded)
	}
	warning, err := b.breachWarning(ctx)
	return strings.TrimLeft(strings.TrimRight(output.String(), "\n")+"\n["+ending+"]", "\n") + warning, err
}

// breachWarning comes after every command, since a command can write where the edit tools would refuse to.
func (b *Box) breachWarning(ctx context.Context) (string, error) {
	if b.role == harness.Reviewer {
		return "", nil
	}
	breaches, err := b.ws.Breaches(ctx)
	if refusal, ok := errors.AsType[*fault.Fault](err); ok {
		return "\n\nWARNING: the host cannot read the checkout as it is now. " + refusal.Cause, nil
	}
	if err != nil || len(breaches) == 0 {
		return "", err
	}
	return "\n\n" + prompts.Breaches + harness.Clip(strings.Join(breaches, "\n"), b.outputLimit/4), nil
}

// tree names the work as it stands. It is empty for a checkout that cannot be read, which the verdict will say.
func (b *Box) tree(ctx context.Context) (string, error) {
	if b.role == harness.Reviewer {
		return "", nil
	}
	tree, err := b.ws.Offered(ctx)
	if _, ok := errors.AsType[*fault.Fault](err); ok {
		return "", nil
	}
	return tree, err
}

func (b *Box) runSuite(ctx context.Context, _ arguments) (_ string, err error) {
	if b.tested, err = b.tree(ctx); err != nil {
		return "", err
	}
	report, err := b.ws.RunSuite(ctx)
	if refusal, ok := errors.AsType[*fault.Fault](err); ok {
		return "", mistakef("The suite could not be run. %s\n%s", refusal.Cause, refusal.Detail)
	}
	return harness.Clip(report, b.outputLimit), err
}
