// Fencepost turns a labelled issue into a pull request that is checked rather
// than claimed. This package is its flags and wiring.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/console"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/internal/terminal"
	"github.com/fencepost/fencepost/templates"
)

// invocation is what every command is given.
type invocation struct {
	context.Context
	*console.Console
	operator *config.Operator
}

func withStore(in invocation, use func(*store.Store) error) error {
	records, err := store.Open(in, in.operator.Database)
	if err != nil {
		return err
	}
	defer func() { _ = records.Close() }()
	return use(records)
}

// exitStatus ends a command that has said all there is to say.
type exitStatus int

const (
	refused       exitStatus = 1
	couldNotJudge exitStatus = 2
)

func (exitStatus) Error() string { return "the command has ended" }

// statusOf maps an outcome to the command's ending.
func statusOf(outcome record.Outcome) error {
	switch outcome {
	case fence.Done:
		return nil
	case record.Error, record.Cancelled, "":
		return couldNotJudge
	}
	return refused
}

func main() { os.Exit(execute(os.Args[1:])) }

func execute(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal does not wait for the clean-up

	var line commandLine
	parser := newParser(&line)
	if isTab(args) {
		if answerTab(parser, args) != nil {
			return int(couldNotJudge)
		}
		return 0
	}
	command, err := parser.Parse(asFlags(args))
	if err != nil {
		return fail(ctx, console.New(slices.Contains(args, "--json")), usageFault(err))
	}
	in := invocation{Context: ctx, Console: console.New(line.JSON)}
	if command.Selected().Name != "completion" { // a mistake in the configuration must not break every new shell
		in.operator, err = config.Load(line.Config)
	}
	if err == nil {
		err = command.Run(in, &line)
	}
	if status, ended := errors.AsType[exitStatus](err); ended || err == nil {
		return int(status)
	}
	return fail(ctx, in.Console, err)
}

func fail(ctx context.Context, out *console.Console, err error) int {
	outcome, problem := record.Error, terminal.Explain(err)
	if ctx.Err() != nil {
		outcome, problem = record.Cancelled, fault.New("Interrupted.").Then("Run the command again.")
	}
	out.Warn(templates.FaultText(problem))
	_ = out.Result(map[string]any{"outcome": outcome, "fault": problem}, "")
	return int(couldNotJudge)
}
