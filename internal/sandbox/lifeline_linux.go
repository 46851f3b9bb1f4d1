package sandbox

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// lifeline is a shell on the host that kills a step if this process dies.
//
// bubblewrap's --die-with-parent takes hold only once the program is running. If
// we are killed sooner, its child hangs for good or runs on with no watchdog.
// That child is first in the shell's process group, and before it can leave the
// group the shell knows its ID.
type lifeline struct {
	shell *exec.Cmd
	line  io.Writer // the shell sees it end when we do
}

func startLifeline() (*lifeline, error) {
	shell := exec.Command("/bin/sh", "-c", "read -r child; read -r end; kill -9 $child 0")
	shell.Env, shell.Dir, shell.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setpgid: true}
	line, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	return &lifeline{shell, line}, nil
}

// group puts a new process in the shell's process group. There it also misses the
// terminal's Ctrl-C, which must reach a step through its context.
func (l *lifeline) group() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pgid: l.shell.Process.Pid}
}

func (l *lifeline) attach(pid int) error {
	_, err := fmt.Fprintln(l.line, pid)
	return err
}

// dismiss ends the shell before it kills anything.
func (l *lifeline) dismiss() {
	_ = l.shell.Process.Kill()
	_ = l.shell.Wait()
}
