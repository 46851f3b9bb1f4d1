package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"
)

// process is a running bubblewrap. Its child is the first process of the step's
// PID namespace: the kernel kills all the others before that one can end.
type process struct {
	bwrap    *exec.Cmd
	init     *os.Process // nil if bubblewrap failed before it had a child
	initID   int         // on the host; init.Pid is not safe to read beside Release
	lifeline *lifeline

	status *os.File // bubblewrap reports its child's ID here, and then the exit code
	report *json.Decoder
	setUp  *os.File // bubblewrap closes this once the file system is built
	gate   *os.File // bubblewrap then waits here for the seccomp filter, and dies without one
	stage  *os.File // nil when bubblewrap starts the program itself
}

// start launches bubblewrap, which builds the sandbox and waits to be released.
func (s *Sandbox) start(spec Spec, streams *streams, lifeline *lifeline) (_ *process, err error) {
	p, c := &process{lifeline: lifeline}, &command{old: olderThan(s.version, sizingBubblewrap)}
	defer func() {
		if err != nil {
			closeAll(c.files...)
			p.closeFiles()
		}
	}()
	var status, setUp, gate string
	p.status, status = c.connect()
	p.setUp, setUp = c.connect()
	p.gate, gate = c.connect()
	c.add("--json-status-fd", status, "--block-fd", setUp, "--seccomp", gate)
	c.isolate()

	program := spec.Args
	if needsStage(spec) {
		p.stage, program = c.useStage(s.system)
	} else {
		c.setEnv(spec.Env)
	}
	c.mount(s.system, spec)
	args, err := c.arguments(program)
	if err != nil {
		return nil, err
	}

	p.bwrap = exec.Command(s.bwrap, args...)
	p.bwrap.Env, p.bwrap.Dir, p.bwrap.ExtraFiles = []string{}, "/", c.files
	p.bwrap.Stdout, p.bwrap.Stderr = streams.stdout, streams.stderr
	p.bwrap.SysProcAttr = lifeline.group()
	stdin, err := p.bwrap.StdinPipe()
	if err != nil {
		return nil, err
	}
	useUsualUmask()
	if err := startShielded(p.bwrap, s.exposed); err != nil {
		_ = stdin.Close()
		return nil, err
	}
	closeAll(c.files...)
	streams.feed(stdin, spec.Stdin)

	var child struct {
		PID int `json:"child-pid"`
	}
	if p.report = json.NewDecoder(p.status); p.report.Decode(&child) == nil {
		p.initID = child.PID
		p.init, _ = os.FindProcess(child.PID) // never fails on Unix
	}
	return p, nil
}

// awaitSetUp returns once the sandbox is built, with nothing running in it yet.
func (p *process) awaitSetUp() error {
	if p.init == nil {
		return errors.New("bubblewrap started no sandbox")
	}
	if _, err := p.setUp.Write([]byte{0}); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, p.setUp)
	return err
}

// release sets what the program will inherit and lets it start.
func (p *process) release(limits Limits, filter []byte) error {
	// The cap on processes lies above the limit, so that the watchdog sees the limit
	// passed and names it. A core size of 1 also keeps dumps from the host's crash handler.
	caps := map[int]uint64{unix.RLIMIT_NPROC: 2*uint64(limits.Processes) + stageThreads, unix.RLIMIT_CORE: 1}
	for resource, value := range caps {
		var old unix.Rlimit
		err := unix.Prlimit(p.initID, resource, nil, &old)
		if value = min(value, old.Max); err == nil {
			err = unix.Prlimit(p.initID, resource, &unix.Rlimit{Cur: value, Max: value}, nil)
		}
		if err != nil {
			return os.NewSyscallError("prlimit", err)
		}
	}
	// If the host runs out of memory all the same, the kernel takes steps first.
	if err := os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", p.initID), []byte("1000"), 0); err != nil {
		return err
	}
	if err := p.lifeline.attach(p.initID); err != nil {
		return err
	}
	if _, err := p.gate.Write(filter); err != nil {
		return err
	}
	return p.gate.Close()
}

// ended waits at most timeout for the program to end.
func (p *process) ended(timeout time.Duration) (bool, error) {
	return exits(p.bwrap.Process, timeout)
}

// kill starts the end of all the step's processes.
func (p *process) kill() {
	if p.init != nil && p.init.Kill() == nil {
		// It has to get a turn among its descendants before it can take them along.
		hurry(p.initID)
	}
}

// killAndWait returns once all the step's processes are dead.
func (p *process) killAndWait() {
	p.kill()
	for dead := p.init == nil; !dead; {
		var err error
		if dead, err = exits(p.init, time.Minute); err != nil {
			return // It was gone before there was a handle on it.
		}
	}
}

// finish ends the step, delivers the rest of its output and frees what it held.
// ran is false when bubblewrap never got to run the program.
func (p *process) finish() (code int, ran bool) {
	p.killAndWait()
	_ = p.bwrap.Wait() // Only the report tells the program's exit code from bubblewrap's own.
	if p.init != nil {
		// bubblewrap leaves its child to the host's first process: in a container, that may be us.
		_, _ = p.init.Wait()
		_ = p.init.Release()
	}
	defer p.closeFiles()
	var end struct {
		Code *int `json:"exit-code"`
	}
	if p.report.Decode(&end) != nil || end.Code == nil {
		return 0, false
	}
	return *end.Code, true
}

func (p *process) closeFiles() { closeAll(p.status, p.setUp, p.gate, p.stage) }

// exits reports whether proc, which need not be our child, exits within timeout.
func exits(proc *os.Process, timeout time.Duration) (bool, error) {
	var ready int
	var pollErr error
	err := proc.WithHandle(func(pidfd uintptr) {
		ready, pollErr = unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, int(timeout.Milliseconds()))
	})
	if errors.Is(pollErr, unix.EINTR) {
		return false, nil
	}
	return ready > 0, errors.Join(err, pollErr)
}
