package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	// killedCode is what a shell reports for a process that got SIGKILL.
	killedCode = 137

	// messageSize bounds what is kept of bubblewrap's own complaints.
	messageSize = 4 << 10
)

// exceeded is the cause with which a limit stops a step.
type exceeded Limit

func (e exceeded) Error() string { return "the step exceeded its limit on " + string(e) }

// Run runs one step to its end. It fails only when the host could not run the
// step, or with ctx's cause when ctx ends. In every case none of the step's
// processes is alive when it returns.
func (s *Sandbox) Run(ctx context.Context, spec Spec) (Result, error) {
	var result Result
	spec, err := plan(spec)
	if err == nil && ctx.Err() == nil {
		onOwnThread(func() { result, err = s.run(ctx, spec) })
	}
	switch {
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case err != nil:
		return Result{}, fmt.Errorf("sandbox: %w", s.system.explain(err, spec.Args))
	}
	return result, nil
}

func (s *Sandbox) run(ctx context.Context, spec Spec) (Result, error) {
	began := time.Now()
	// Whatever ends the step early, it does so by giving stop the reason.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	lifeline, err := startLifeline()
	if err != nil {
		return Result{}, err
	}
	defer lifeline.dismiss()
	streams := newStreams(spec, stop)
	p, err := s.start(spec, streams, lifeline)
	if err != nil {
		return Result{}, err
	}
	defer context.AfterFunc(ctx, p.kill)()
	clock := time.AfterFunc(spec.Limits.Time-time.Since(began), func() {
		if done, _ := p.ended(0); !done {
			stop(exceeded(TimeLimit))
		}
	})
	hostErr := s.supervise(ctx, stop, p, spec, began)
	clock.Stop()
	code, ran := p.finish()

	result := Result{ExitCode: code, Elapsed: time.Since(began)}
	if limit, ok := errors.AsType[exceeded](context.Cause(ctx)); ok {
		result.ExitCode, result.Exceeded = killedCode, Limit(limit)
		return result, nil
	}
	complaint := strings.TrimSpace(streams.complaint.String())
	switch {
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case !ran && strings.HasPrefix(complaint, "bwrap: execvp "):
		return Result{}, fmt.Errorf("%w: %s", ErrNoProgram, strings.TrimPrefix(complaint, "bwrap: execvp "))
	case !ran && complaint != "":
		return Result{}, errors.New(complaint)
	case hostErr != nil:
		return Result{}, hostErr
	case !ran:
		return Result{}, fmt.Errorf("bubblewrap ended with no word on the step (%s)", p.bwrap.ProcessState)
	}
	return result, nil
}

// supervise puts the limits in place, lets the program start, and watches it
// until it has ended.
func (s *Sandbox) supervise(ctx context.Context, stop context.CancelCauseFunc, p *process, spec Spec, began time.Time) error {
	if err := p.awaitSetUp(); err != nil {
		return err
	}
	dog, err := newWatchdog(p.initID, spec, began)
	if err != nil {
		return err
	}
	defer dog.close()
	if err := p.release(spec.Limits, s.filter); err != nil {
		return err
	}
	if p.stage == nil {
		dog.watch(ctx, stop, p)
		return nil
	}
	// Services run while the stage is still at work, so the watch cannot wait for it.
	instructed, stopServing := make(chan error), func() {}
	go func() {
		listeners, err := instructStage(p.stage, spec)
		if err != nil {
			p.kill()
		} else if stopServing = serve(ctx, listeners, spec.Serve); spec.ServicesUp != nil {
			spec.ServicesUp()
		}
		instructed <- err
	}()
	dog.watch(ctx, stop, p)
	err = <-instructed
	stopServing()
	return err
}
