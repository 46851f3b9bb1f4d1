package commands

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/junit"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// build is a checkout and its canaries. The test command does the building.
type build struct {
	*project
	checkout, dir string
	// Every canary's name starts with stem. names holds them by the file that each is in.
	stem   string
	names  map[string]string
	mounts []sandbox.Mount // laid over the checkout, so that the tree itself is not written
}

func (p *project) Build(_ context.Context, tree stack.Tree, _ []stack.Unit) (_ stack.Build, err error) {
	// A capital and then letters and digits will do for a class, a function or a file in any language.
	b := &build{project: p, checkout: tree.Dir, stem: "T" + strings.ToLower(rand.Text()[:12]), names: map[string]string{}}
	if b.dir, err = os.MkdirTemp(p.host.Scratch, "canaries-"); err != nil {
		return nil, err
	}
	for file, frozen := range p.canaryFiles {
		name := fmt.Sprintf("%s%03d", b.stem, len(b.names))
		fresh := strings.NewReplacer(config.NamePlaceholder, name)
		text := fresh.Replace(p.Canary.Text) + "\n"
		if len(frozen) > 0 {
			text = string(frozen) + "\n" + text
		}
		source := path.Join(b.dir, name)
		if err := os.WriteFile(source, []byte(text), 0o700); err != nil {
			return nil, err
		}
		b.names[file], b.mounts = name, append(b.mounts, sandbox.Mount{Source: source, Target: path.Join(stack.Checkout, fresh.Replace(file))})
	}
	return b, nil
}

func (b *build) Close() { _ = os.RemoveAll(b.dir) }

// Run always runs the whole suite: a command has no way to be told otherwise.
func (b *build) Run(ctx context.Context, _ stack.Unit, _ []string, report func(stack.Event)) (stack.Process, error) {
	if err := junit.Clear(b.checkout, b.Report); err != nil {
		return stack.Process{Output: "An old report could not be removed: " + err.Error()}, nil
	}
	output := sandbox.NewCapture(stack.MaxStepOutput)
	// No -e here: the canary fails one command, and those after it must still run.
	result, err := b.host.RunTests(ctx, b.checkout, sandbox.Spec{
		Args: []string{"/bin/sh", "-c", "--", b.Test}, Mounts: b.mounts, Stdout: output, Stderr: output,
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
	// With no declarations to go by, a report of nothing but load errors would be taken for the whole suite.
	case len(cases) == 0, len(b.declared.all) == 0 && !slices.ContainsFunc(cases, func(c junit.Case) bool { return c.Status == stack.Passed || holds(c, b.stem) }):
		return process, &stack.StepFailure{Step: "the test command", How: "ran no test, not even the canary", Output: process.Output}
	}
	// The canary makes the command fail, so its status says nothing short of a crash.
	process.Completed, process.BadExit, process.Canary = true, killed(result), b.relay(cases, report)
	return process, nil
}

// killed reports whether a shell would take the status for a signal's.
func killed(result sandbox.Result) bool { return result.ExitCode > 128 && result.ExitCode < 160 }

// relay reports every test but the canaries, and returns how those ended.
func (b *build) relay(cases []junit.Case, report func(stack.Event)) stack.Status {
	var canaries, tests []junit.Case
	var events []stack.Event
	for _, c := range cases {
		if holds(c, b.stem) {
			canaries = append(canaries, c)
			continue
		}
		tests, events = append(tests, c), append(events, stack.Event{Test: c.Name, Status: c.Status, Output: c.Output, Declared: c.Disabled})
	}
	leftOut, ran := b.declared.leftOut(tests)
	times := map[string]int{}
	for _, event := range append(events, leftOut...) {
		if times[event.Test]++; times[event.Test] > 1 {
			event.Test += fmt.Sprintf(" (%d)", times[event.Test])
		}
		report(event)
	}
	if slices.ContainsFunc(canaries, func(c junit.Case) bool { return c.Status == stack.Passed }) {
		return stack.Passed
	}
	failed := func(name string) bool {
		return slices.ContainsFunc(canaries, func(c junit.Case) bool { return c.Status == stack.Failed && holds(c, name) })
	}
	for file, name := range b.names {
		if ran[file] && !failed(name) {
			return ""
		}
	}
	if !failed(b.stem) {
		return ""
	}
	return stack.Failed
}

// holds reports whether a canary's name is in a case's, in any letter case.
func holds(c junit.Case, name string) bool {
	return strings.Contains(strings.ToLower(c.Name), strings.ToLower(name))
}
