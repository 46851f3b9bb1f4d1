package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Everything in this file runs in the stage.

// detached runs a command that is no child of the program, which might wait
// for all of its own, and writes the command's exit status to file 3.
const detached = `{ /bin/sh -c "$1" 3>&-; echo $? >&3; } &`

// The rest between looks at a service grows with the wait, within these bounds.
const (
	shortestLook = 2 * time.Millisecond
	longestLook  = 200 * time.Millisecond
)

// startServices brings them up in order, so that each may use those before it.
func startServices(services []Service) error {
	for _, service := range services {
		err := service.start()
		if down, ok := errors.AsType[*ServiceError](err); ok && service.Optional {
			fmt.Fprintf(os.Stderr, "Going on, though %v.\n%s\n", down, down.Output)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s Service) start() error {
	if err := os.MkdirAll(ServiceFolder, 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(ServiceFolder, s.Name+".log"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer closeAll(log)
	status, statusEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer closeAll(status)
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	cmd := s.shell(ctx, log, detached, "sh", s.Command)
	cmd.ExtraFiles = []*os.File{statusEnd}
	err = cmd.Run()
	if closeAll(statusEnd); err != nil {
		return err
	}
	go func() {
		if line := bufio.NewScanner(status); line.Scan() && line.Text() != "0" {
			fail(errors.New("it exited with status " + line.Text()))
		}
	}()
	defer time.AfterFunc(s.Patience, func() { fail(fmt.Errorf("it was not ready within %s", s.Patience)) }).Stop()

	lastCheck, up := s.await(ctx)
	if up {
		return nil
	}
	output := NewCapture(messageSize)
	if size, err := log.Seek(0, io.SeekEnd); err == nil {
		_, _ = io.Copy(output, io.NewSectionReader(log, 0, size))
	}
	_, _ = io.WriteString(output, lastCheck)
	return &ServiceError{Name: s.Name, Reason: context.Cause(ctx).Error(), Output: output.String()}
}

// await also returns what the last failed check had to say.
func (s Service) await(ctx context.Context) (said string, up bool) {
	for began := time.Now(); ctx.Err() == nil; time.Sleep(min(max(time.Since(began)/16, shortestLook), longestLook)) {
		if s.Port != 0 && !listening(s.Port) {
			said = fmt.Sprintf("Nothing listens on port %d.", s.Port)
			continue
		}
		output := NewCapture(messageSize)
		if s.Ready == "" || s.shell(ctx, output, s.Ready).Run() == nil {
			return "", true
		}
		if ctx.Err() == nil {
			said = output.String()
		}
	}
	return said, false
}

func listening(port int) bool {
	for _, loopback := range []string{"127.0.0.1", "::1"} {
		if conn, err := net.DialTimeout("tcp", net.JoinHostPort(loopback, strconv.Itoa(port)), time.Second); err == nil {
			_ = conn.Close()
			return true
		}
	}
	return false
}

// shell has a session of its own, out of reach of the signals that tests send to their group.
func (s Service) shell(ctx context.Context, output io.Writer, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.Dir, s.Env, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return unix.Kill(-cmd.Process.Pid, unix.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}
