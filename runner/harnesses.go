package runner

import (
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/runner/harness/builtin"
	"github.com/fencepost/fencepost/runner/harness/command"
)

// newHarness takes a holder that the configuration has validated.
func newHarness(holder config.Holder, meter *gateway.Meter, progress func(string)) (harness.Harness, error) {
	if holder.Harness == "command" {
		return command.New(holder)
	}
	return builtin.New(holder, meter, progress)
}

// CheckHolder reports what would stop a job under a holder before it began, such as a missing key.
func CheckHolder(holder config.Holder) error {
	_, err := newHarness(holder, gateway.NewMeter(0), func(string) {})
	return err
}
