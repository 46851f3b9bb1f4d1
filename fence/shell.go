package fence

import (
	"bytes"
	"context"
	"path"
	"regexp"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

var shellShebang = regexp.MustCompile(`^#!.*\b(ba|da)?sh\b`)

// bashRefuses is the status with which `bash -n` reports a syntax error.
const bashRefuses = 2

// parseShellScripts is the package step of the scripts that repositories of every stack have.
func (j *judgement) parseShellScripts(ctx context.Context, plans []*plannedBlank) (PackageFinding, error) {
	for _, plan := range plans {
		extension := path.Ext(plan.Path)
		if !shellShebang.Match(plan.text) && (bytes.HasPrefix(plan.text, []byte("#!")) || extension != ".sh" && extension != ".bash") || plan.owner != nil {
			continue
		}
		complaint, err := j.complaintOfBash(ctx, plan.text)
		if err != nil {
			return PackageFinding{}, err
		}
		if complaint == "" {
			continue
		}
		// A template, or a script that goes on in another language, never did parse.
		before, err := j.contents(ctx, j.listing[plan.Path])
		if err != nil {
			return PackageFinding{}, err
		}
		if old, err := j.complaintOfBash(ctx, before[0]); old == "" {
			return PackageFinding{State: Unmet, Command: "bash -n " + plan.Path, Output: complaint}, err
		}
	}
	return PackageFinding{}, nil
}

func (j *judgement) complaintOfBash(ctx context.Context, script []byte) (string, error) {
	output := sandbox.NewCapture(stack.MaxTestOutput)
	result, err := j.host.Sandbox.Run(ctx, sandbox.Spec{
		// Through env, a system with no bash gives another status, and no error.
		Args:  []string{"env", "bash", "-n", "-O", "extglob"},
		Stdin: bytes.NewReader(bytes.ReplaceAll(script, []byte("\r\n"), []byte("\n"))), Stderr: output, Limits: j.host.Limits,
	})
	if result.ExitCode != bashRefuses {
		return "", err
	}
	return output.String(), err
}
