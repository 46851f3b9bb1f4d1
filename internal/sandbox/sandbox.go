// Package sandbox runs untrusted programs in bubblewrap.
package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
)

// Home is the step's home folder. It starts empty and ends with the step.
const Home = "/home/sandbox"

// Sandbox starts steps. It is safe for concurrent use.
type Sandbox struct{ bwrap string }

// New finds bubblewrap.
func New(ctx context.Context) (*Sandbox, error) {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, fault.New("bubblewrap is not installed.").Then("Install the bubblewrap package.")
	}
	return &Sandbox{bwrap}, ctx.Err()
}

// Describe says in one line what runs the steps.
func (s *Sandbox) Describe() string { return "bubblewrap" }

// Run runs one step to its end.
func (s *Sandbox) Run(ctx context.Context, spec Spec) (Result, error) {
	if len(spec.Serve) > 0 {
		return Result{}, errors.New("sandbox: Serve is not supported")
	}
	args := []string{"--unshare-all", "--unshare-user", "--disable-userns", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL",
		"--new-session", "--die-with-parent", "--json-status-fd", "3", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", Home}
	java, _ := filepath.Glob("/etc/java-*")
	for _, p := range append(java, "/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache") {
		args = append(args, "--ro-bind-try", p, p)
	}
	for _, m := range spec.Mounts {
		flag := "--ro-bind"
		if m.Writable {
			flag = "--bind"
		}
		args = append(args, flag, m.Source, m.Target)
	}
	args = append(append(args, "--remount-ro", "/", "--chdir", cmp.Or(spec.Dir, Home), "--"), spec.Args...)
	timed, cancel := context.WithTimeout(ctx, cmp.Or(spec.Limits.Time, DefaultLimits.Time))
	defer cancel()
	r, w, err := os.Pipe()
	if err != nil {
		return Result{}, err
	}
	defer r.Close()
	cmd := exec.CommandContext(timed, s.bwrap, args...)
	path := strings.Join(append(spec.Path[:len(spec.Path):len(spec.Path)], "/usr/local/bin:/usr/bin:/bin"), ":")
	cmd.Env = append([]string{"HOME=" + Home, "LANG=C.UTF-8", "PATH=" + path}, spec.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = spec.Stdin, spec.Stdout, spec.Stderr, []*os.File{w}
	start := time.Now()
	err = cmd.Run()
	w.Close()
	status, _ := io.ReadAll(r)
	switch {
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case timed.Err() != nil:
		return Result{ExitCode: 137, Exceeded: TimeLimit, Elapsed: time.Since(start)}, nil
	case !bytes.Contains(status, []byte("exit-code")):
		return Result{}, fmt.Errorf("start %q in the sandbox: %w", spec.Args, err)
	}
	return Result{ExitCode: cmd.ProcessState.ExitCode(), Elapsed: time.Since(start)}, nil
}
