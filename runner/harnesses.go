package runner

import (
	"fmt"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/runner/harness/builtin"
	"github.com/fencepost/fencepost/runner/harness/claudecode"
	"github.com/fencepost/fencepost/runner/harness/codex"
	"github.com/fencepost/fencepost/runner/harness/command"
)

// harnesses has a line for each folder under harness that holds one.
var harnesses = map[string]harness.Kind{
	"builtin":     builtin.Kind,
	"claude-code": claudecode.Kind,
	"codex":       codex.Kind,
	"command":     command.Kind,
}

func init() {
	for name := range harnesses {
		config.RegisterHarness(name)
	}
}

// newHarness takes a holder that the configuration has validated.
func newHarness(setup harness.Setup) (harness.Harness, error) {
	return harnesses[setup.Holder.Harness].New(setup)
}

// checkGrants refuses a writ that the named holder's harness cannot keep to in that role.
func checkGrants(name string, holder config.Holder, role harness.Role, w writ.Writ) error {
	if harnesses[holder.Harness].UnseenCommands && role != harness.Reviewer && !w.Grants.HasAnyCommand() {
		return fault.New("The holder `%s` is a program whose commands the host cannot see, so it cannot keep to the shell grant of the writ `%s`.", name, w.Name).
			Then("Grant `shell: { commands: [\"*\"] }`, or use a holder with another harness.")
	}
	return nil
}

// AsReviewer says that a holder's fault is the reviewer's, which whoever chose the writer may never have named.
func AsReviewer(name string, err error) error {
	problem := fault.Public(err)
	return fmt.Errorf("%w (%w)", fault.New("The holder `%s` is to review the work, and cannot. %s", name, problem.Cause).
		Then("%s Or the operator can name another holder as `reviewer`, or set `reviewer: none`.", problem.Next).With(problem.Detail), err)
}

// CheckHolder reports what would stop a job under a holder before it began, such as a missing key or program.
func CheckHolder(holder config.Holder) error {
	_, err := newHarness(harness.Setup{Holder: holder, Role: harness.Writer, Meter: gateway.NewMeter(0), Progress: func(string) {}})
	return err
}
