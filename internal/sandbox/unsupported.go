//go:build !linux

package sandbox

import (
	"context"
	"runtime"

	"github.com/fencepost/fencepost/internal/fault"
)

// Sandbox exists only on Linux.
type Sandbox struct{}

// New always fails on this system.
func New(context.Context) (*Sandbox, error) { return nil, notLinux() }

// WithRoot always fails on this system.
func (*Sandbox) WithRoot(context.Context, string) (*Sandbox, error) { return nil, notLinux() }

// Run always fails on this system.
func (*Sandbox) Run(context.Context, Spec) (Result, error) { return Result{}, notLinux() }

// Describe says that there is no sandbox.
func (*Sandbox) Describe() string { return "none on " + runtime.GOOS }

func notLinux() error {
	return fault.New("The sandbox needs Linux, and this system is %s.", runtime.GOOS).
		Then("Run Fencepost in a Linux container or virtual machine.")
}
