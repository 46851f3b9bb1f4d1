// Package agent makes a harness of an outside coding agent, such as Claude Code. The program runs
// in the sandbox once a turn, and resumes its own conversation. The host gives it, over MCP, the
// tools that run the suite and end a turn, and answers its hooks before and after each change.
//
// Where the writ limits the shell, and for every reviewer, the program's own shell is switched off
// and the host's `run` takes its place. So no hook that fails can let a command through.
package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/runner/harness/program"
	"github.com/fencepost/fencepost/runner/harness/toolbox"
	"github.com/fencepost/fencepost/templates/prompts"
)

// Dialect is all that is particular to one program.
type Dialect struct {
	Title    string // as people call it
	Provider string // the one whose protocol it speaks
	Install  Install
	// FileTools is set when it can read, search and edit with no shell.
	FileTools bool
	// Conversation is a pattern for the files under program.StateDir that hold it.
	Conversation string
	// Launch returns its arguments, variables, files and input.
	Launch func(Start) (program.Launch, error)
	// Read makes sense of one line of its output.
	Read func(line gjson.Result) []Event
	// Writes lists the files that a call to one of its edit tools would change.
	Writes func(input gjson.Result) []string
	// Permit is a hook's answer that lets such a call go ahead.
	Permit string
}

// Start is what one run of the program is to be given.
type Start struct {
	Executable string // inside the sandbox
	Checkout   string
	Model      *gateway.Model
	System     string
	Prompt     string
	Images     []record.Image
	Resume     bool // its conversation is in program.StateDir
	OwnShell   bool
	Edits      bool
}

// Event is something that the program reported. One field is set.
type Event struct {
	Said   string // by the model
	Call   *gateway.Call
	Result string
	Shell  bool // the program has, or has used, a shell of its own
	// Over is set when the program has no more to do, and Answered too if that is the model's own choice.
	Over, Answered bool
}

// Kind returns the harness that drives the program.
func (d Dialect) Kind() harness.Kind { return harness.Kind{New: d.newAgent} }

type agent struct {
	program.State
	harness.Setup
	dialect   Dialect
	model     *gateway.Model
	installed installed
}

func (d Dialect) newAgent(s harness.Setup) (harness.Harness, error) {
	if s.Holder.Provider != d.Provider {
		return nil, fault.New("%s cannot use the provider `%s`.", d.Title, s.Holder.Provider).
			Then("In the operator's configuration, set the holder's `provider` to `%s`, or change its harness.", d.Provider)
	}
	installed, err := d.find(s.Holder.Program)
	if err != nil {
		return nil, err
	}
	s.Progress = oneAtATime(s.Progress)
	model, err := gateway.Open(s.Holder, s.Meter, s.Progress)
	if err != nil {
		return nil, err
	}
	return &agent{State: program.State{Keep: d.Conversation}, Setup: s, dialect: d, model: model, installed: installed}, nil
}

// ownShell is never a reviewer's: the code under review could reach the host's tools from there, and approve itself.
func (a *agent) ownShell() bool { return a.AnyCommand && a.Role != harness.Reviewer }

// work is one turn in progress.
type work struct {
	*agent
	ws  harness.Workspace
	box *toolbox.Box
	log *log
}

func (a *agent) Turn(ctx context.Context, ws harness.Workspace, turn harness.Turn) (harness.Reply, error) {
	box, err := toolbox.Open(ctx, ws, a.Role, a.model.ContextTokens())
	if err != nil {
		return harness.Reply{}, err
	}
	w := &work{agent: a, ws: ws, box: box, log: &log{progress: a.Progress}}
	reply, err := w.converse(ctx, turn)
	reply.Transcript = w.log.transcript.Entries()
	return reply, err
}

func (w *work) converse(ctx context.Context, turn harness.Turn) (harness.Reply, error) {
	resumed := !w.Empty()
	run, err := w.open(ctx, turn, true)
	if err == nil && !run.spoke && (resumed || len(turn.Images) > 0) {
		// The conversation may not suit this version of the program, or an image may be damaged.
		w.Progress(w.dialect.Title + " got no answer; starting a new conversation")
		w.State = program.State{Keep: w.Keep}
		run, err = w.open(ctx, turn, resumed)
	}
	if err == nil && run.answered && w.Role == harness.Reviewer && w.box.Ending() == nil && !w.Empty() {
		run, err = w.launch(ctx, prompts.NoReview, nil)
	}
	switch {
	case w.box.Ending() != nil && !run.halted:
		return *w.box.Ending(), nil
	case err != nil:
		return harness.Reply{}, err
	case run.answered && w.Role == harness.Reviewer:
		return harness.Reply{}, harness.NoReview("it stopped without submitting one")
	case run.answered:
		return harness.CommitReady(run.lastWords, nil), nil
	case run.failure != nil:
		return harness.Reply{}, run.failure
	}
	return harness.Reply{}, fault.New("%s %s before it had ended its turn.", w.dialect.Title, run.exit).
		Then("Start the job again; if it recurs, the operator should check the program's version against docs/holders.md.").With(run.stderr)
}

// open resumes the conversation if there is one, and else starts it.
func (w *work) open(ctx context.Context, turn harness.Turn, withImages bool) (run, error) {
	if !w.Empty() {
		if strings.TrimSpace(turn.Feedback) == "" {
			turn.Feedback = prompts.GoOn
		}
		return w.launch(ctx, turn.Feedback, nil)
	}
	images, note := w.model.Viewable(turn.Images)
	if !withImages {
		images, note = nil, prompts.ImagesLeftOut(len(turn.Images))
	}
	return w.launch(ctx, prompts.Join(turn.Brief, note, turn.Feedback), images)
}

// run is how one run of the program went.
type run struct {
	heard
	exit    program.Exit
	stderr  string
	failure error // of its last call to the model
	halted  bool  // by the host
}

const maxStderrBytes = 3000

func (w *work) launch(ctx context.Context, prompt string, images []record.Image) (run, error) {
	w.log.add(record.HostEntry, prompt)
	l, err := w.dialect.Launch(Start{
		Executable: w.installed.executable, Checkout: w.ws.Dir(), Model: w.model,
		System: prompts.Join(prompts.System(string(w.Role)), prompts.InProgram), Prompt: prompt, Images: images,
		Resume: !w.Empty(), OwnShell: w.ownShell(), Edits: w.Role != harness.Reviewer,
	})
	if err != nil {
		return run{}, err
	}
	ctx, halt := context.WithCancel(ctx)
	defer halt()
	l.Proxy = w.model.Proxy(ctx)
	host := &host{work: w, proxy: l.Proxy, halt: halt}
	output, stderr := &output{read: w.dialect.Read, log: w.log, over: l.Proxy.Close}, sandbox.NewCapture(maxStderrBytes)
	if !w.ownShell() {
		output.onShell = halt
	}
	l.Mounts, l.Serve, l.Stdout, l.Stderr = append(l.Mounts, w.installed.mount), host.handlers(ctx), output, stderr

	start := w.ws.RunCommand
	if !w.ownShell() {
		// Its commands run in sandboxes of their own. What they leave must not run in this one,
		// from the shared home or as a filter of the checkout's `git status`.
		start, l.Env = w.ws.Run, append(l.Env, "HOME="+program.StateDir, "PATH=/nonexistent", "GIT_DIR=/nonexistent")
	}
	exit, err := w.Run(ctx, start, l)
	halted := host.close()
	if output.strayed {
		halted = w.dialect.keptItsShell()
	}
	r := run{heard: output.heard, exit: exit, stderr: stderr.String(), failure: l.Proxy.LastFailure(), halted: halted != nil}
	switch {
	case halted != nil:
		return r, halted
	case errors.Is(err, sandbox.ErrNoProgram):
		return r, fmt.Errorf("%w (%w)", fault.New("%s could not be started in the sandbox.", w.dialect.Title).
			Then("The operator should check that its build suits this machine, and the `rootfs` if one is set."), err)
	case err != nil:
		return r, err
	case exit.Hung:
		w.log.add(record.HostEntry, fmt.Sprintf("%s %s.", w.dialect.Title, exit))
		w.Progress(fmt.Sprintf("%s %s", w.dialect.Title, exit))
	}
	return r, l.Proxy.Err()
}
