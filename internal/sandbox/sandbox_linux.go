package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
	"golang.org/x/sys/unix"

	"github.com/fencepost/fencepost/internal/fault"
)

// oldestBubblewrap is the first version that can forbid nested user namespaces.
const oldestBubblewrap = "0.8.0"

// Sandbox starts steps. It is safe for concurrent use.
type Sandbox struct {
	bwrap, version string
	system         system
	filter         []byte
	exposed        []string
}

// New finds bubblewrap and proves that it can run a step. When the host is not
// fit for that, the error is a *fault.Fault.
func New(ctx context.Context) (*Sandbox, error) {
	bwrap, version, err := findBubblewrap(ctx)
	if err != nil {
		return nil, err
	}
	filter, err := seccompFilter()
	if err != nil {
		return nil, err
	}
	if err := withholdInheritedFiles(); err != nil {
		return nil, err
	}
	s := &Sandbox{bwrap: bwrap, version: version, system: surveySystem(""), filter: filter, exposed: exposedFiles(bwrap)}

	output := NewCapture(messageSize)
	result, err := s.Run(ctx, Spec{Args: []string{"true"}, Stderr: output})
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, diagnose(err.Error())
	case result.ExitCode != 0:
		return nil, diagnose(fmt.Sprintf("true exited with %d: %s", result.ExitCode, output))
	}
	return s, nil
}

// WithRoot returns a sandbox whose steps see the programs, libraries and
// settings of a root filesystem in place of the host's.
func (s *Sandbox) WithRoot(ctx context.Context, folder string) (*Sandbox, error) {
	unfit := fault.New("The operator's `rootfs` cannot run a shell.").
		Then("Name a whole system for this machine's processor, such as the folder that `debootstrap stable FOLDER` makes.")
	root, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", unfit, err)
	}
	rooted := *s
	if rooted.system = surveySystem(strings.TrimSuffix(root, "/")); rooted.system.root != "" {
		if err := rooted.system.lendLibraries(); err != nil {
			return nil, err
		}
	}
	output := NewCapture(messageSize)
	result, err := rooted.Run(ctx, Spec{Args: []string{"/bin/sh", "-c", ":"}, Stderr: output})
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, fmt.Errorf("%w (%w)", unfit, err)
	case result.ExitCode != 0:
		return nil, unfit.With(output.String())
	}
	return &rooted, nil
}

// Describe says in one line what runs the steps and how their limits are kept.
func (s *Sandbox) Describe() string {
	backstop := "the kernel also caps processes, /tmp and home"
	if os.Getuid() == 0 {
		backstop = "the kernel also caps /tmp and home, but not root's processes"
	}
	if s.system.root != "" {
		backstop += "; the system is " + s.system.root
	}
	return fmt.Sprintf("bubblewrap %s with seccomp; a watchdog keeps the limits; %s", s.version, backstop)
}

func findBubblewrap(ctx context.Context) (path, version string, err error) {
	if path, err = exec.LookPath("bwrap"); err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", "", fault.New("The sandbox needs bubblewrap, and there is no bwrap on PATH.").
			Then("Install the bubblewrap package, for example with `apt-get install bubblewrap`.")
	}
	output, err := exec.CommandContext(ctx, path, "--version").CombinedOutput()
	version = strings.TrimSpace(strings.TrimPrefix(string(output), "bubblewrap "))
	switch {
	case ctx.Err() != nil:
		return "", "", context.Cause(ctx)
	case err != nil || !semver.IsValid("v"+version):
		return "", "", fault.New("The bwrap on PATH does not report a bubblewrap version.").
			Then("Install the bubblewrap package again.").With(string(output))
	case semver.Compare("v"+version, "v"+oldestBubblewrap) < 0:
		return "", "", fault.New("bubblewrap %s is too old for the sandbox.", version).
			Then("Install version %s or newer.", oldestBubblewrap)
	}
	return path, version, nil
}

// withholdInheritedFiles keeps files that this process was started with, such as
// a shell's redirections, from passing through bubblewrap into each step.
func withholdInheritedFiles() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > unix.Stderr {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

// diagnose turns the failure of the simplest step into advice.
func diagnose(failure string) *fault.Fault {
	mentions := func(text string) bool { return strings.Contains(failure, text) }
	deniedInside := mentions("uid map") || mentions("loopback")
	appArmor, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")

	var f *fault.Fault
	switch {
	case deniedInside && string(appArmor) == "1\n":
		f = fault.New("AppArmor keeps bubblewrap from using user namespaces, as it does by default from Ubuntu 24.04 on.").
			Then("Load the AppArmor profile for bwrap that docs/sandbox.md gives.")
	case mentions("mount proc"):
		f = fault.New("bubblewrap cannot mount /proc, because this container hides parts of its own.").
			Then("Start the container with `--security-opt systempaths=unconfined`.")
	case deniedInside || mentions("namespace") || mentions("make / slave"):
		f = fault.New("This host does not let bubblewrap use user namespaces.").
			Then("Start a container with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined`; " +
				"elsewhere, set the sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone above 0.")
	default:
		f = fault.New("bubblewrap could not start a sandbox.").
			Then("Compare this host with the requirements in docs/sandbox.md.")
	}
	return f.With(failure)
}
