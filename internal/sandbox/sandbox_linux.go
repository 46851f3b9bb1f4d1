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

const (
	oldestBubblewrap = "0.6.1" // Ubuntu 22.04's
	// sizingBubblewrap can size a folder in memory, and forbid nested user namespaces beside the seccomp filter.
	sizingBubblewrap = "0.8.0"
)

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
	parts := []string{"bubblewrap " + s.version + " with seccomp", "a watchdog keeps the limits"}
	if os.Getuid() != 0 {
		parts = append(parts, "the kernel also caps processes")
	}
	if !olderThan(s.version, sizingBubblewrap) {
		parts = append(parts, "/tmp and home have a fixed size")
	}
	if s.system.root != "" {
		parts = append(parts, "the system is "+s.system.root)
	}
	return strings.Join(parts, "; ")
}

func olderThan(version, other string) bool { return semver.Compare("v"+version, "v"+other) < 0 }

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
	case olderThan(version, oldestBubblewrap):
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
	deniedInside := mentions("uid map") || mentions("RTM_NEW")
	appArmor, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")

	var f *fault.Fault
	switch {
	case deniedInside && string(appArmor) == "1\n":
		f = fault.New("AppArmor keeps bubblewrap from using user namespaces, as it does by default from Ubuntu 24.04 on.").
			Then("Load Fencepost's AppArmor profile, as docs/install.md shows.")
	case mentions("mount proc"), mentions("cannot open /proc/sys"):
		f = fault.New("bubblewrap cannot use /proc, because this container or service hides parts of it.").
			Then("Start a container with `--security-opt systempaths=unconfined`; " +
				"in a systemd unit, turn off `ProtectKernelTunables`, `ProtectKernelLogs`, `ProtectHostname` and `ProcSubset`.")
	case mentions("NETLINK_ROUTE"):
		f = fault.New("bubblewrap may not open the netlink socket with which it sets up a step's loopback.").
			Then("In a systemd unit, add `AF_NETLINK` to `RestrictAddressFamilies`.")
	case mentions("setuid mode"):
		f = fault.New("This bwrap is set-user-ID, and the sandbox needs one that is not.").
			Then("Remove the bit with `chmod u-s`, and allow user namespaces.")
	case deniedInside || mentions("namespace") || mentions("make / slave"):
		f = fault.New("This host does not let bubblewrap use user namespaces.").
			Then("Start a container with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined`; " +
				"in a systemd unit, turn off `RestrictNamespaces`; " +
				"elsewhere, set the sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone above 0.")
	default:
		f = fault.New("bubblewrap could not start a sandbox.").
			Then("Compare this host with the requirements in docs/sandbox.md.")
	}
	return f.With(failure)
}
