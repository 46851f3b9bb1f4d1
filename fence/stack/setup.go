package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// StepFailure is an error that is the tree's own: a step that the repository
// configures kept its tests from running. Build.Run may return one.
type StepFailure struct {
	Step    string // a phrase, such as "the set-up step `make`"
	How     string // finishes the sentence: "failed"
	Output  string
	Service bool // the step was starting a service that is no part of the work
}

func (f *StepFailure) Error() string {
	return strings.TrimSpace(fmt.Sprintf("T%s %s.\n%s", f.Step[1:], f.How, f.Output))
}

// Shell returns the arguments that run one of the repository's commands. It stops at the first line that fails.
func Shell(command string) []string { return []string{"/bin/sh", "-ec", "--", command} }

// Title names a command in a line.
func Title(command string) string {
	line, _, _ := strings.Cut(command, "\n")
	if line = fmt.Sprintf("%.100s", line); line != command {
		line += " …"
	}
	return line
}

// SetUp runs the repository's set-up steps in dir, up to one that fails with a *StepFailure.
func (h *Host) SetUp(ctx context.Context, dir string) error {
	if len(h.Setup) == 0 {
		return nil
	}
	return h.Equipped(func(spec sandbox.Spec) error { return h.setUp(ctx, dir, spec) })
}

// Equipped calls run with a spec that has the stacks' equipment, such as a compiler's cache.
func (h *Host) Equipped(run func(sandbox.Spec) error) error {
	var spec sandbox.Spec
	for _, equip := range h.Equipment {
		scratch, err := os.MkdirTemp(h.Scratch, "equipment-")
		if err != nil {
			return err
		}
		defer func() { _ = sandbox.RemoveAll(scratch) }()
		if err := equip(&spec, scratch); err != nil {
			return err
		}
	}
	return run(spec)
}

func (h *Host) setUp(ctx context.Context, dir string, spec sandbox.Spec) error {
	for _, command := range h.Setup {
		spec.Args = Shell(command)
		output, ok, err := h.Output(ctx, dir, spec)
		if err != nil {
			return err
		}
		if !ok {
			return &StepFailure{Step: "the set-up step `" + Title(command) + "`", How: "failed", Output: output}
		}
	}
	return nil
}

// Build is project.Build, after the repository's own set-up steps.
func (h *Host) Build(ctx context.Context, project Project, tree Tree, units []Unit) (build Build, err error) {
	if err = h.SetUp(ctx, tree.Dir); err == nil {
		build, err = project.Build(ctx, tree, units)
	}
	if failure, ok := errors.AsType[*StepFailure](err); ok {
		return failedBuild{failure}, nil
	}
	return build, err
}

// Package is project.Package, after the repository's own set-up steps.
func (h *Host) Package(ctx context.Context, project Project, tree Tree) (Packaging, error) {
	err := h.SetUp(ctx, tree.Dir)
	if failure, ok := errors.AsType[*StepFailure](err); ok {
		return Packaging{Command: "setup", Output: failure.Error()}, nil
	}
	if err != nil {
		return Packaging{}, err
	}
	return project.Package(ctx, tree)
}

// failedBuild gives the same failure for every unit.
type failedBuild struct{ failure *StepFailure }

func (b failedBuild) Run(context.Context, Unit, []string, func(Event)) (Process, error) {
	return Process{}, b.failure
}

func (failedBuild) Close() {}
