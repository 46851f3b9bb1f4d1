package fence

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/fencepost/fencepost/fence/stack"
)

// maxResumes bounds how often a unit is started again past a test that killed its process.
const maxResumes = 25

// result is how one test or subtest ended.
type result struct {
	Status   stack.Status `json:"status"`
	Why      Why          `json:"why,omitempty"` // set exactly when Status is Failed
	Output   string       `json:"output,omitempty"`
	Declared bool         `json:"declared,omitempty"`
}

// cases holds a test's results; its own is under "".
type cases map[string]result

func (c cases) any(status stack.Status) bool {
	for _, r := range c {
		if r.Status == status {
			return true
		}
	}
	return false
}

// passed reports whether the test ran to its end and nothing in it failed.
func (c cases) passed() bool {
	return c.any(stack.Passed) && !c.any(stack.Failed) && !c.unfinished() && c[""].Status != stack.Skipped
}

// whyFailed is empty unless something in the test failed.
func (c cases) whyFailed() Why {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if c[name].Status == stack.Failed {
			return c[name].Why
		}
	}
	return ""
}

func (c cases) unfinished() bool { return len(c) == 0 || c.any(stack.Waiting) || c.any(stack.Running) }

// observation is what the host saw of one unit on one tree.
type observation struct {
	Tests map[string]cases `json:"tests"`
	// Broken is a failure that no one test accounts for.
	Broken *result `json:"broken,omitempty"`
	// Step is the configured step that kept the tests from running.
	Step *stack.StepFailure `json:"-"`
	// Completed is set when the runner went through all that it meant to run.
	Completed     bool          `json:"completed"`
	Forged        string        `json:"forged,omitempty"`
	Doubt         string        `json:"doubt,omitempty"`
	CanaryMissing bool          `json:"canary_missing,omitempty"`
	LongestWait   time.Duration `json:"longest_wait"` // between one event and the next
	Took          time.Duration `json:"took"`
	stoppedBy     string
	touched       []string
}

// watch is how to follow a unit.
type watch struct {
	// patience is how long it may go without any test starting or ending.
	patience time.Duration
	// thorough goes on past a test that hangs, at the price of waiting again.
	thorough bool
	// stop, if set, ends the run at the first event for which it is true.
	stop func(stack.Event) bool
	// begun, if set, is called when the unit has its turn.
	begun func()
}

var (
	errHung    = errors.New("no test started or ended in time")
	errStopped = errors.New("the run has shown enough")
)

// observe runs a unit. When a test kills the process, the tests that it cut off
// are run in another, so that each has a result of its own.
func (f *Fence) observe(ctx context.Context, build stack.Build, u unit, w watch) (*observation, error) {
	select {
	case f.slots <- struct{}{}:
		defer func() { <-f.slots }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if w.begun != nil {
		w.begun()
	}
	o := &observation{Tests: map[string]cases{}}
	if u.Opaque && w.stop == nil {
		// Its silence is no sign of a hang. Only a blank has an earlier run to be timed against.
		w.patience = math.MaxInt64
	}
	only, started := u.only(), time.Now()
	for range maxResumes {
		resume, err := o.follow(ctx, build, u, only, w)
		if err != nil {
			return nil, err
		}
		if only = o.cutOff(u); !resume || len(only) == 0 {
			o.Completed = o.Completed || resume
			break
		}
		for _, name := range only {
			delete(o.Tests, name)
		}
	}
	o.Took = time.Since(started)
	return o, nil
}

// follow runs one process, and reports whether a test ended it early and the rest may be run.
func (o *observation) follow(parent context.Context, build stack.Build, u unit, only []string, w watch) (bool, error) {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	watchdog := time.AfterFunc(w.patience, func() { cancel(errHung) })
	defer watchdog.Stop()
	ctx = stack.WithPause(ctx, func() func() {
		watchdog.Stop()
		return func() { watchdog.Reset(w.patience) }
	})
	var last stack.Status
	seen := map[stack.Status]bool{}
	since := time.Now()
	process, err := build.Run(ctx, u.Unit, only, func(event stack.Event) {
		watchdog.Reset(w.patience)
		o.LongestWait, since = max(o.LongestWait, time.Since(since)), time.Now()
		o.record(event)
		last, seen[event.Status] = event.Status, true
		if ctx.Err() == nil && w.stop != nil && w.stop(event) {
			o.stoppedBy = event.Test
			cancel(errStopped)
		}
	})
	o.LongestWait = max(o.LongestWait, time.Since(since))
	switch {
	case parent.Err() != nil:
		return false, context.Cause(parent)
	case errors.As(err, &o.Step):
		o.Broken = &result{Status: stack.Failed, Why: DidNotBuild, Output: o.Step.Error()}
		return false, nil
	case err != nil || o.stoppedBy != "":
		return false, err
	case process.Unbuilt:
		o.Broken = &result{Status: stack.Failed, Why: DidNotBuild, Output: process.Output}
		return false, nil
	}
	o.touched = append(o.touched, process.Touched...)
	o.weighProof(process, seen[stack.Passed])

	death := result{Status: stack.Failed, Why: NeverReported, Output: process.Output}
	switch {
	case errors.Is(context.Cause(ctx), errHung):
		death.Why, death.Output = Hung, fmt.Sprintf("No test started or ended for %s.\n%s", w.patience.Round(time.Second), process.Output)
	case process.Exceeded != "":
		death.Why, death.Output = OverLimit, fmt.Sprintf("Stopped at the sandbox's limit on %s.\n%s", process.Exceeded, process.Output)
	case process.Completed:
		if o.Completed = true; process.BadExit && !seen[stack.Failed] && !seen[stack.Unbuilt] {
			o.Broken = &result{Status: stack.Failed, Why: BadExit, Output: process.Output}
		}
		return false, nil
	case last == stack.Failed:
		return true, nil // that failure took the process with it
	}
	if !o.blameRunning(death) {
		o.Broken = &death
		return false, nil
	}
	return death.Why == NeverReported || w.thorough, nil
}

func (o *observation) record(event stack.Event) {
	if o.Tests[event.Test] == nil {
		o.Tests[event.Test] = cases{}
	}
	if was := o.Tests[event.Test][event.Case]; was.Status == stack.Failed {
		if was.Output == "" && event.Status == stack.Failed {
			was.Output = event.Output // a runner may say why only at its end
			o.Tests[event.Test][event.Case] = was
		}
		return // no later report takes a failure back
	}
	r := result{Status: event.Status, Output: event.Output, Declared: event.Declared}
	switch event.Status {
	case stack.Failed:
		r.Why = TestFailed
	case stack.Unbuilt:
		r.Status, r.Why = stack.Failed, DidNotBuild
	case stack.Passed:
		r.Output = ""
	}
	o.Tests[event.Test][event.Case] = r
}

func (o *observation) weighProof(process stack.Process, anyPassed bool) {
	switch {
	case process.Canary == stack.Passed:
		o.Forged = "a test that must fail was reported as passing"
	case process.Forged != "":
		o.Forged = process.Forged
	case process.Canary != stack.Failed && anyPassed:
		o.CanaryMissing = true
	case process.Doubt != "":
		o.Doubt = process.Doubt
	}
}

// believable reports whether the run's passes can be taken at their word.
func (o *observation) believable() bool { return o.Forged == "" && o.Doubt == "" && !o.CanaryMissing }

// blameRunning fails the tests that were under way when their process died.
func (o *observation) blameRunning(death result) (found bool) {
	for _, test := range o.Tests {
		for name, r := range test {
			if r.Status == stack.Running {
				test[name], found = death, true
			}
		}
	}
	return found
}

// cutOff returns the tests that have no result yet.
func (o *observation) cutOff(u unit) []string {
	wanted := map[string]bool{}
	for _, test := range u.Tests {
		wanted[test.Name] = true
	}
	for name := range o.Tests {
		wanted[name] = true
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(wanted)), func(name string) bool {
		return !o.Tests[name].unfinished() || o.Tests[name].any(stack.Failed)
	})
}
