// Package command is the harness for any program that the operator names. The
// program starts once a round, in the sandbox, with the prompt on standard input.
package command

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/templates/prompts"
)

const (
	replyDir  = "/run/fencepost-reply" // inside the sandbox
	replyName = "reply.json"

	maxOutputBytes = 3000
	// noTimeLimit leaves it to the context, which ends with the job's wall clock.
	noTimeLimit = math.MaxInt64 / 2
)

type program struct {
	role   harness.Role
	args   []string
	mounts []sandbox.Mount
}

// New checks the holder's command and mounts. Its errors are faults.
func New(s harness.Setup) (harness.Harness, error) {
	holder := s.Holder
	if len(holder.Command) == 0 || holder.Command[0] == "" {
		return nil, fault.New("The holder has no `command` to run.").
			Then("In the operator's configuration, give it as a list, such as `command: [\"/opt/agent/run\"]`.")
	}
	p := &program{role: s.Role, args: holder.Command}
	for _, path := range holder.Mounts {
		if !filepath.IsAbs(path) {
			return nil, fault.New("The holder's mount %q is not an absolute path.", path).
				Then("In the operator's configuration, give it in full, starting with `/`.")
		}
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%w (%w)", fault.New("The holder's mount %q does not exist or cannot be reached.", path).
				Then("Create it, or correct `mounts` in the operator's configuration."), err)
		}
		path = filepath.Clean(path)
		p.mounts = append(p.mounts, sandbox.Mount{Source: path, Target: path})
	}
	return p, nil
}

func (p *program) Turn(ctx context.Context, ws harness.Workspace, turn harness.Turn) (harness.Reply, error) {
	dir, err := os.MkdirTemp("", "fencepost-reply-")
	if err != nil {
		return harness.Reply{}, err
	}
	defer func() { _ = sandbox.RemoveAll(dir) }()

	ending, err := prompts.ReplyFile(string(p.role))
	if err != nil {
		return harness.Reply{}, err
	}
	output := sandbox.NewCapture(maxOutputBytes)
	result, err := ws.RunCommand(ctx, sandbox.Spec{
		Args:   p.args,
		Env:    []string{"FENCEPOST_ROUND=" + strconv.Itoa(turn.Round), "FENCEPOST_ROLE=" + string(p.role), "FENCEPOST_REPLY=" + replyDir + "/" + replyName},
		Mounts: append([]sandbox.Mount{{Source: dir, Target: replyDir, Writable: true}}, p.mounts...),
		Limits: sandbox.Limits{Time: noTimeLimit},
		Stdin:  strings.NewReader(prompt(turn) + ending),
		Stdout: output, Stderr: output,
	})
	switch {
	case errors.Is(err, sandbox.ErrNoProgram):
		return harness.Reply{}, fmt.Errorf("%w (%w)", fault.New("The holder's command %q could not be started in the sandbox.", p.args[0]).
			Then("The operator should check that it is executable, and that it and its interpreter are system programs or under the holder's `mounts`."), err)
	case err != nil:
		return harness.Reply{}, err
	}

	said, err := readReply(filepath.Join(dir, replyName))
	if err != nil {
		return harness.Reply{}, err
	}
	if p.role == harness.Reviewer {
		reply, err := harness.Review(ws.Dir(), said.Verdict, said.Summary, said.Findings)
		if err != nil {
			return reply, harness.NoReview(err.Error())
		}
		return reply, nil
	}
	if said.Event == conflictEvent {
		return harness.Conflict(said.Test, said.Why, said.Words, said.Dependency), nil
	}
	return harness.CommitReady(said.Summary+"\n\n"+mishap(result, output.String()), said.Unsettled), nil
}

func (p *program) Memory() ([]byte, error) { return nil, nil }
func (p *program) Recall([]byte) error     { return nil }
func (p *program) Close()                  {}

func prompt(turn harness.Turn) string {
	var text strings.Builder
	for _, part := range []string{turn.Brief, turn.Feedback} {
		if part = strings.TrimSpace(part); part != "" {
			text.WriteString(part + "\n\n")
		}
	}
	return text.String()
}

// mishap words a bad exit for the account. The work is judged all the same.
func mishap(result sandbox.Result, output string) string {
	if result.ExitCode == 0 {
		return ""
	}
	text := fmt.Sprintf("The holder's command exited with status %d.", result.ExitCode)
	if result.Exceeded != "" {
		text = fmt.Sprintf("The holder's command was stopped at the sandbox's limit on %s.", result.Exceeded)
	}
	if strings.TrimSpace(output) != "" {
		text += " Its output:\n\n" + output
	}
	return text
}
