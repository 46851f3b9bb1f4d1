package stack

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// Checkout is where the repository appears inside every sandbox.
const Checkout = "/checkout"

// Host runs the steps of one tree's projects.
type Host struct {
	Sandbox  *sandbox.Sandbox
	Limits   sandbox.Limits
	Cache    string            // outlives the job
	Scratch  string            // removed with the job
	Holds    *disk.Holds       // keeps the cached folders in use from being pruned
	Env      map[string]string // the repository's own variables
	Progress func(string)
	Markers  []string // those of all the stacks
	// History holds the one commit of each checkout, which is a git repository.
	History sandbox.Mount

	Setup    []string // the repository's set-up steps
	Checks   []string // the writ's commands
	Services []Service
	Commands config.Commands
	// Equipment adds to the set-up steps and the writ's commands. What it puts in scratch is removed after them.
	Equipment []func(spec *sandbox.Spec, scratch string) error

	tools Tools
}

// Tools is a toolchain with its dependencies, as sandboxes see it.
type Tools struct {
	Version string // of the toolchain; results on the base are reused only under the same
	Mounts  []sandbox.Mount
	Env     []string
	Path    []string
	// TestCommand is what a person, or the writer, would type to run the tests.
	TestCommand string
}

// Provide adds tools to every step from now on, the writer's too. Their mounts
// must be read-only. It is for Prepare, and not safe for concurrent use.
func (h *Host) Provide(tools Tools) {
	h.tools.Version += tools.Version + "\n"
	h.tools.Mounts = append(h.tools.Mounts, tools.Mounts...)
	h.tools.Env = append(h.tools.Env, tools.Env...)
	h.tools.Path = append(h.tools.Path, tools.Path...)
	if h.tools.TestCommand != "" && tools.TestCommand != "" {
		h.tools.TestCommand += "\n"
	}
	h.tools.TestCommand += tools.TestCommand
}

// Tools returns all that has been provided, with one test command a line.
func (h *Host) Tools() Tools { return h.tools }

// Alone returns a host that has only tools, and none of the repository's
// variables. It is for steps whose results outlive a verdict, such as filling a
// shared cache, which nothing of the repository's choosing may run in.
func (h *Host) Alone(tools Tools) *Host {
	alone := *h
	alone.Env, alone.Setup, alone.Services, alone.tools = nil, nil, nil, tools
	return &alone
}

// With returns a host whose steps also have mounts.
func (h *Host) With(mounts []sandbox.Mount) *Host {
	with := *h
	with.tools.Mounts = slices.Concat(h.tools.Mounts, mounts)
	return &with
}

// Run runs a step with dir writable at Checkout and all that has been provided.
// A relative spec.Dir is a folder of the repository.
func (h *Host) Run(ctx context.Context, dir string, spec sandbox.Spec) (sandbox.Result, error) {
	if !filepath.IsAbs(spec.Dir) {
		spec.Dir = filepath.Join(Checkout, spec.Dir)
	}
	spec.Env = slices.Concat(h.variables(), spec.Env)
	spec.Path = slices.Concat(spec.Path, h.tools.Path)
	spec.Mounts = slices.Concat([]sandbox.Mount{{Source: dir, Target: Checkout, Writable: true}, h.History}, h.tools.Mounts, spec.Mounts)
	asked := spec.Limits
	spec.Limits = h.Limits
	if asked.Time != 0 {
		spec.Limits.Time = asked.Time
	}
	if asked.Output != 0 {
		spec.Limits.Output = asked.Output
	}
	return h.Sandbox.Run(ctx, spec)
}

// variables returns the tools' variables, and then the repository's, which win.
func (h *Host) variables() []string {
	variables := slices.Clone(h.tools.Env)
	for _, name := range slices.Sorted(maps.Keys(h.Env)) {
		variables = append(variables, name+"="+h.Env[name])
	}
	return variables
}

// RunTests is Run, with fresh services, for a step that runs the repository's
// tests. As Build.Run requires, the end of ctx is no error.
func (h *Host) RunTests(ctx context.Context, dir string, spec sandbox.Spec) (sandbox.Result, error) {
	result, err := h.runWithServices(ctx, dir, spec)
	if ctx.Err() != nil {
		return sandbox.Result{ExitCode: -1}, nil
	}
	return result, err
}

const stoppedAtLimit = "\nThe step was stopped at the sandbox's limit on "

// ShowsALimit reports whether what Output returned says that its step was stopped.
func ShowsALimit(output string) bool { return strings.Contains(output, stoppedAtLimit) }

// Output is Run for a step whose output matters only if it fails.
func (h *Host) Output(ctx context.Context, dir string, spec sandbox.Spec) (output string, ok bool, err error) {
	capture := sandbox.NewCapture(MaxStepOutput)
	spec.Stdout, spec.Stderr = capture, capture
	result, err := h.Run(ctx, dir, spec)
	output = capture.String()
	if result.Exceeded != "" {
		output += stoppedAtLimit + string(result.Exceeded) + "."
	}
	return output, err == nil && result.ExitCode == 0, err
}

// Install returns the cached folder for a digest, which install fills if there
// is none yet. The folder appears whole or not at all, and never changes.
func (h *Host) Install(kind, digest string, install func(dir string) error) (string, error) {
	dir := filepath.Join(h.Cache, kind, digest)
	if err := h.Holds.Hold(dir); !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	partial, err := h.Holds.MakeTemp(filepath.Dir(dir), disk.Partial)
	if err != nil {
		return "", err
	}
	defer func() { _ = sandbox.RemoveAll(partial) }()
	if err := install(partial); err != nil {
		return "", err
	}
	// When another job has got there first, its folder serves as well.
	if err := os.Rename(partial, dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return dir, h.Holds.Hold(dir)
}
