package commands

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/junit"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// build is a checkout and its canary. The test command does the building.
type build struct {
	*project
	checkout string
	name     string
	canary   sandbox.Mount // laid over the checkout, so that the tree itself is not written
}

func (p *project) Build(_ context.Context, tree stack.Tree, _ []stack.Unit) (stack.Build, error) {
	// A capital and then letters and digits will do for a class, a function or a file in any language.
	name := "T" + strings.ToLower(rand.Text()[:15])
	fresh := strings.NewReplacer(config.NamePlaceholder, name)
	text := fresh.Replace(p.Canary.Text) + "\n"
	if len(p.canaryHost) > 0 {
		text = string(p.canaryHost) + "\n" + text
	}
	source := path.Join(p.host.Scratch, "canary-"+name)
	b := &build{p, tree.Dir, name, sandbox.Mount{Source: source, Target: path.Join(stack.Checkout, fresh.Replace(p.Canary.File))}}
	return b, os.WriteFile(source, []byte(text), 0o700)
}

func (b *build) Close() { _ = os.Remove(b.canary.Source) }

// Run always runs the whole suite: a command has no way to be told otherwise.
func (b *build) Run(ctx context.Context, _ stack.Unit, _ []string, report func(stack.Event)) (stack.Process, error) {
	if err := junit.Clear(b.checkout, b.Report); err != nil {
		return stack.Process{Output: "An old report could not be removed: " + err.Error()}, nil
	}
	output := sandbox.NewCapture(stack.MaxStepOutput)
	// No -e here: the canary fails one command, and those after it must still run.
	result, err := b.host.RunTests(ctx, b.checkout, sandbox.Spec{
		Args: []string{"/bin/sh", "-c", "--", b.Test}, Mounts: []sandbox.Mount{b.canary}, Stdout: output, Stderr: output,
	})
	process := stack.Process{Exceeded: result.Exceeded, Output: output.String()}
	if err != nil || ctx.Err() != nil || result.Exceeded != "" {
		return process, err
	}
	cases, err := junit.Read(b.checkout, b.Report)
	switch {
	case errors.Is(err, junit.ErrNoReport) && result.ExitCode != 0 && !killed(result):
		how := fmt.Sprintf("exited with status %d and wrote no `%s`", result.ExitCode, b.Report)
		return process, &stack.StepFailure{Step: "the test command", How: how, Output: process.Output}
	case err != nil:
		process.Output = fmt.Sprintf("The report `%s` cannot be read: %v.\n%s", b.Report, err, process.Output)
		return process, nil
	}
	// The canary makes the command fail, so its status says nothing short of a crash.
	process.Completed, process.BadExit, process.Canary = true, killed(result), b.relay(cases, report)
	return process, nil
}

// killed reports whether a shell would take the status for a signal's.
func killed(result sandbox.Result) bool { return result.ExitCode > 128 && result.ExitCode < 160 }

// relay reports every case but the canary, and returns how that ended.
func (b *build) relay(cases []junit.Case, report func(stack.Event)) (canary stack.Status) {
	times, name := map[string]int{}, strings.ToLower(b.name)
	for _, c := range cases {
		if strings.Contains(strings.ToLower(c.Name), name) {
			if canary != stack.Passed && (canary == "" || c.Status != stack.Failed) {
				canary = c.Status
			}
			continue
		}
		if times[c.Name]++; times[c.Name] > 1 {
			c.Name += fmt.Sprintf(" (%d)", times[c.Name])
		}
		report(stack.Event{Test: c.Name, Status: c.Status, Output: c.Output, Declared: c.Disabled})
	}
	return canary
}
