package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	sharedMemory = "/dev/shm"

	// mostWords is how many words bubblewrap takes, options and command together.
	mostWords = 9000
)

// scratchFolders start empty, live in memory, and count against the disk limit.
var scratchFolders = []string{"/tmp", Home}

// command gathers bubblewrap's options and the files that they name by number.
// The first error sticks.
type command struct {
	old     bool // bubblewrap is from before sizingBubblewrap
	options []string
	files   []*os.File
	err     error
}

func (c *command) add(options ...string) { c.options = append(c.options, options...) }

// pass hands a file to bubblewrap and returns the number that it has there.
func (c *command) pass(file *os.File) string {
	c.files = append(c.files, file)
	return strconv.Itoa(unix.Stderr + len(c.files))
}

// passText passes a file that holds the text.
func (c *command) passText(text string) string {
	file, err := memoryFile()
	if err == nil {
		_, err = file.WriteAt([]byte(text), 0)
	}
	c.err = errors.Join(c.err, err)
	return c.pass(file)
}

// connect passes one end of a new connection and returns the other.
func (c *command) connect() (ours *os.File, number string) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		c.err = errors.Join(c.err, os.NewSyscallError("socketpair", err))
		return nil, ""
	}
	return os.NewFile(uintptr(ends[0]), "bubblewrap"), c.pass(os.NewFile(uintptr(ends[1]), "host"))
}

// isolate adds the options that cut the step off from the host.
func (c *command) isolate() {
	c.add("--unshare-all", "--unshare-user", "--uid", userID, "--gid", userID, "--cap-drop", "ALL",
		"--hostname", hostName, "--new-session", "--die-with-parent")
	if !c.old {
		c.add("--disable-userns")
	}
}

// mount adds the options that build the step's file system.
func (c *command) mount(system system, spec Spec) {
	room, rebuilt, err := system.makeRoom(spec.Mounts)
	c.err = errors.Join(c.err, err)
	c.add(slices.Concat(system.programs, room, system.options)...)
	for path, text := range system.written {
		c.add("--perms", "0644", "--file", c.passText(text), path)
	}
	for path, source := range system.copied {
		if file, err := os.Open(source); err == nil {
			c.add("--perms", "0644", "--file", c.pass(file), path)
		}
	}
	for _, path := range scratchFolders {
		c.inMemory(path, spec.Limits.Disk)
	}
	c.inMemory(sharedMemory, spec.Limits.Memory)
	c.add("--symlink", "../tmp", "/var/tmp")
	for _, m := range spec.Mounts {
		if m.Writable {
			c.add("--bind", m.Source, m.Target)
		} else {
			c.add("--ro-bind", m.Source, m.Target)
		}
	}
	for _, path := range slices.Concat(rebuilt, system.sealed) {
		if _, replaced := covering(spec.Mounts, path); !replaced {
			c.add("--remount-ro", path)
		}
	}
	c.add("--chdir", spec.Dir)
}

// inMemory adds an empty folder that is sized a little above its limit, so that the
// watchdog can tell a step that overran the limit from one that just fits.
func (c *command) inMemory(path string, limit int64) {
	if !c.old {
		c.add("--size", strconv.FormatInt(min(limit, 1<<60)+1<<20, 10))
	}
	c.add("--tmpfs", path)
}

// setEnv adds the step's environment. bubblewrap itself starts with none: it runs
// on the host, where a variable such as LD_PRELOAD would take effect.
func (c *command) setEnv(env []string) {
	for _, entry := range env {
		key, value, _ := strings.Cut(entry, "=")
		c.add("--setenv", key, value)
	}
}

// arguments returns bubblewrap's command line. The options travel in a file,
// which keeps them out of process listings on both sides.
func (c *command) arguments(program []string) ([]string, error) {
	if i := slices.IndexFunc(c.options, func(o string) bool { return strings.Contains(o, "\x00") }); i >= 0 {
		return nil, fmt.Errorf("the value after %q holds a NUL byte", c.options[i-1])
	}
	options := c.passText(strings.Join(c.options, "\x00") + "\x00")
	return append([]string{"--args", options, "--"}, program...), c.err
}

func memoryFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("sandbox", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "memory"), nil
}
