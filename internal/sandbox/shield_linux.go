package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// launcherName is argv[0] of this binary when it is started as the launcher.
const launcherName = "fencepost-sandbox-launcher"

// exposedFiles lists the host's files that a step could change as their owner.
// bubblewrap shows device nodes on writable mounts, and /proc/1/exe leads to its
// own binary. For an ordinary user with the system's bubblewrap there are none.
func exposedFiles(bwrap string) []string {
	paths := []string{bwrap, "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}
	return slices.DeleteFunc(paths, func(path string) bool { return !ownedByUs(path) })
}

func ownedByUs(path string) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && int(stat.Uid) == os.Getuid()
}

// startShielded starts cmd in a mount namespace where the exposed files are
// read-only. It must be called within onOwnThread.
func startShielded(cmd *exec.Cmd, exposed []string) error {
	if len(exposed) == 0 {
		return cmd.Start()
	}
	if unix.Unshare(unix.CLONE_NEWNS) == nil {
		if err := shield(exposed); err != nil {
			return err
		}
		return cmd.Start()
	}
	// Without CAP_SYS_ADMIN, mounting takes a user namespace, and that takes a new process.
	cmd.Path, cmd.Args = "/proc/self/exe", append([]string{launcherName}, cmd.Args...)
	cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS
	cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
	cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("create a user namespace: %w", err)
	}
	return nil
}

// launch is the launcher: it raises the shield and becomes bubblewrap.
func launch(bwrap []string) error {
	if err := shield(exposedFiles(bwrap[0])); err != nil {
		return err
	}
	return syscall.Exec(bwrap[0], bwrap, nil)
}

// shield makes files read-only in the calling thread's new mount namespace.
func shield(paths []string) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("detach the mount namespace: %w", err)
	}
	for _, path := range paths {
		err := unix.Mount(path, path, "", unix.MS_BIND, "")
		if err == nil {
			err = unix.MountSetattr(unix.AT_FDCWD, path, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		}
		if err != nil {
			return fmt.Errorf("make %s read-only: %w", path, err)
		}
	}
	return nil
}
