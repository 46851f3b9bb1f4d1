// Package command is the harness for any program that the operator names. The
// program starts once a turn, in the sandbox, with the prompt on standard input.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/runner/harness/program"
	"github.com/fencepost/fencepost/templates/prompts"
)

const (
	replyDir  = program.Dir + "/reply"
	replyName = "reply.json"

	maxOutputBytes = 3000
)

// Kind is the harness.
var Kind = harness.Kind{New: newCommand, UnseenCommands: true}

type command struct {
	program.State
	role    harness.Role
	args    []string
	mounts  []sandbox.Mount
	private []string
	model   *gateway.Model // nil when the holder names none
}

func newCommand(s harness.Setup) (_ harness.Harness, err error) {
	if len(s.Holder.Command) == 0 || s.Holder.Command[0] == "" {
		return nil, fault.New("The holder has no `command` to run.").
			Then("In the operator's configuration, give it as a list, such as `command: [\"/opt/agent/run\"]`.")
	}
	c := &command{State: program.State{Keep: "**"}, role: s.Role, args: s.Holder.Command, private: s.Holder.Private}
	for _, path := range s.Holder.Mounts {
		if !filepath.IsAbs(path) {
			return nil, fault.New("The holder's mount %q is not an absolute path.", path).
				Then("In the operator's configuration, give it in full, starting with `/`.")
		}
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%w (%w)", fault.New("The holder's mount %q does not exist or cannot be reached.", path).
				Then("Create it, or correct `mounts` in the operator's configuration."), err)
		}
		path = filepath.Clean(path)
		c.mounts = append(c.mounts, sandbox.Mount{Source: path, Target: path})
		// A program elsewhere may be only in the sandbox's own root filesystem.
		if strings.HasPrefix(c.args[0], path+"/") {
			if _, err := os.Stat(c.args[0]); err != nil {
				return nil, c.cannotStart(err)
			}
		}
	}
	if s.Holder.Provider != "" {
		if c.model, err = gateway.Open(s.Holder, s.Meter, s.Progress); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *command) cannotStart(err error) error {
	return fmt.Errorf("%w (%w)", fault.New("The holder's command %q could not be started in the sandbox.", c.args[0]).
		Then("The operator should check that it is executable, and that it and its interpreter are system programs or under the holder's `mounts`."), err)
}

func (c *command) Turn(ctx context.Context, ws harness.Workspace, turn harness.Turn) (harness.Reply, error) {
	dir, err := os.MkdirTemp("", "fencepost-reply-")
	if err != nil {
		return harness.Reply{}, err
	}
	defer func() { _ = sandbox.RemoveAll(dir) }()
	replies, empty := filepath.Join(dir, "reply"), filepath.Join(dir, "empty")
	l, prompt, err := c.launch(ctx, turn, replies)
	if err := errors.Join(err, os.Mkdir(replies, 0o700), os.Mkdir(empty, 0o700)); err != nil {
		return harness.Reply{}, err
	}
	c.cover(&l, empty)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	output, file := sandbox.NewCapture(maxOutputBytes), filepath.Join(replies, replyName)
	l.Stdout, l.Stderr, l.Answered = output, output, c.awaitReply(ctx, file)

	var reply harness.Reply
	exit, err := c.Run(ctx, ws.RunCommand, l)
	if errors.Is(err, sandbox.ErrNoProgram) {
		err = c.cannotStart(err)
	}
	if err == nil {
		reply, err = c.conclude(ws.Dir(), l.Proxy, file, mishap(exit, output.String()))
	}
	var transcript harness.Transcript
	transcript.Add(record.HostEntry, prompt)
	transcript.Add(record.ResultEntry, output.String())
	reply.Transcript = transcript.Entries()
	return reply, err
}

func (c *command) launch(ctx context.Context, turn harness.Turn, replies string) (l program.Launch, prompt string, err error) {
	l.Args = c.args
	l.Mounts = append([]sandbox.Mount{{Source: replies, Target: replyDir, Writable: true}}, c.mounts...)
	l.Env = []string{
		"FENCEPOST_ROLE=" + string(c.role), "FENCEPOST_ROUND=" + strconv.Itoa(turn.Round),
		"FENCEPOST_REPLY=" + replyDir + "/" + replyName, "FENCEPOST_STATE=" + program.StateDir,
	}
	if c.model != nil {
		l.Proxy, l.Env = c.model.Proxy(ctx), append(l.Env, c.model.Variables(program.Gateway)...)
	}
	ending, err := prompts.ReplyFile(string(c.role))
	prompt = prompts.Join(turn.Brief, prompts.ImageFiles(l.AddImages(turn.Images)), turn.Feedback, ending)
	l.Stdin = strings.NewReader(prompt + "\n")
	return l, prompt, err
}

// awaitReply returns a channel that is closed once the program has written a whole reply.
func (c *command) awaitReply(ctx context.Context, file string) <-chan struct{} {
	written := make(chan struct{})
	go func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			if said, err := readReply(file, c.role); err == nil && said.Event != "" {
				close(written)
				return
			}
		}
	}()
	return written
}

func (c *command) conclude(checkout string, proxy *gateway.Proxy, file, mishap string) (harness.Reply, error) {
	said, err := readReply(file, c.role)
	if err != nil {
		return harness.Reply{}, err
	}
	var cutOff error
	if proxy != nil {
		cutOff = proxy.Err()
	}
	switch {
	case c.role == harness.Reviewer:
		return said.review(checkout, mishap, cutOff)
	case cutOff != nil:
		// No further round could reach the model either. The work so far is judged all the same.
		return harness.CommitReady(said.Summary, said.Unsettled), cutOff
	case said.Event == conflictEvent:
		return said.Conflict(), nil
	}
	reply := harness.CommitReady(said.Summary+"\n\n"+mishap, said.Unsettled)
	if said.Event == "" {
		reply.Unfinished = mishap
	}
	return reply, nil
}

// mishap words a bad exit for the account. The work is judged all the same.
func mishap(exit program.Exit, output string) string {
	if exit.ExitCode == 0 && !exit.Hung {
		return ""
	}
	text := fmt.Sprintf("The holder's command %s.", exit)
	if strings.TrimSpace(output) != "" {
		text += " Its output:\n\n" + output
	}
	return text
}
