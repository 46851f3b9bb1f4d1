package sandbox

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// The stage is this binary, run in the sandbox ahead of the program for what
// bubblewrap cannot do: opening listeners, starting services, and taking very long commands.
//
// The host sends it an order. For each port it answers with stageListener and the
// socket. Then it sends stageExecuting and becomes the program, which closes the
// connection. If it fails at any point, it sends stageFailed and the reason,
// or stageUnready and a ServiceError.
const (
	stagePath = "/.fencepost-stage"

	// stageThreads is room for the stage's runtime under the kernel's cap on processes.
	stageThreads = 32

	stageListener  = 'L'
	stageExecuting = 'X'
	stageFailed    = 'F'
	stageUnready   = 'U'
)

type order struct {
	Args, Env []string
	Ports     []int
	Services  []Service
}

func needsStage(spec Spec) bool {
	const systemWords = 4000 // at most, with room made in a root filesystem
	return len(spec.Serve) > 0 || len(spec.Services) > 0 || systemWords+len(spec.Args)+3*len(spec.Env)+3*len(spec.Mounts) > mostWords
}

// useStage returns the connection to the stage and the command that starts it.
func (c *command) useStage(system system) (*os.File, []string) {
	self, err := os.Executable()
	c.err = errors.Join(c.err, err)
	c.add("--ro-bind", self, stagePath)
	c.add(system.stageOptions...)
	conn, number := c.connect()
	return conn, slices.Concat(system.stageLoader, []string{stagePath, number})
}

// stage is the stage's side.
func stage(number string) error {
	fd, err := strconv.Atoi(number)
	if err != nil {
		return err
	}
	unix.CloseOnExec(fd)
	host := os.NewFile(uintptr(fd), "host")
	err = obey(host)
	if down, ok := errors.AsType[*ServiceError](err); ok {
		_, _ = host.Write([]byte{stageUnready})
		return errors.Join(err, gob.NewEncoder(host).Encode(down))
	}
	_, _ = fmt.Fprintf(host, "%c%v", stageFailed, err)
	return err
}

func obey(host *os.File) error {
	var o order
	if err := gob.NewDecoder(host).Decode(&o); err != nil {
		return err
	}
	for _, port := range o.Ports {
		if err := sendListener(host, port); err != nil {
			return err
		}
	}
	if err := startServices(o.Services); err != nil {
		return err
	}
	for _, entry := range o.Env {
		key, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(key, value); err != nil {
			return fmt.Errorf("%q: %w", key, err)
		}
	}
	if _, err := host.Write([]byte{stageExecuting}); err != nil {
		return err
	}
	// From here on it does as execvp, which bubblewrap calls for other steps.
	path, err := exec.LookPath(o.Args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return err
	}
	if err = syscall.Exec(path, o.Args, os.Environ()); errors.Is(err, unix.ENOEXEC) {
		err = syscall.Exec("/bin/sh", append([]string{"sh", path}, o.Args[1:]...), os.Environ())
	}
	return fmt.Errorf("%s: %w", o.Args[0], err)
}

func sendListener(host *os.File, port int) error {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return err
	}
	socket, err := listener.File()
	if err != nil {
		return err
	}
	defer closeAll(socket)
	return unix.Sendmsg(int(host.Fd()), []byte{stageListener}, unix.UnixRights(int(socket.Fd())), nil, 0)
}

// instructStage is the host's side. It returns once the program has started.
func instructStage(conn *os.File, spec Spec) (_ map[int]net.Listener, err error) {
	ports := slices.Sorted(maps.Keys(spec.Serve))
	if err := gob.NewEncoder(conn).Encode(order{Args: spec.Args, Env: spec.Env, Ports: ports, Services: spec.Services}); err != nil {
		return nil, fmt.Errorf("instruct the stage: %w", err)
	}
	listeners := map[int]net.Listener{}
	defer func() {
		if err != nil {
			for _, listener := range listeners {
				_ = listener.Close()
			}
		}
	}()
	for _, port := range ports {
		listener, err := receiveListener(conn)
		if err != nil {
			return nil, fmt.Errorf("serve port %d: %w", port, err)
		}
		listeners[port] = listener
	}
	rest, err := io.ReadAll(conn)
	if report, unready := bytes.CutPrefix(rest, []byte{stageUnready}); unready {
		down := &ServiceError{}
		return nil, cmp.Or(gob.NewDecoder(bytes.NewReader(report)).Decode(down), error(down))
	}
	reason, executing := strings.CutPrefix(string(rest), string(stageExecuting))
	reason = strings.TrimPrefix(reason, string(stageFailed))
	switch {
	case err != nil:
		return nil, err
	case !executing:
		return nil, fmt.Errorf("the stage ended early: %s", reason)
	case reason != "":
		return nil, fmt.Errorf("%w: %s", ErrNoProgram, reason)
	}
	return listeners, nil
}

func receiveListener(conn *os.File) (net.Listener, error) {
	kind, control := make([]byte, 1), make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(int(conn.Fd()), kind, control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("recvmsg", err)
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) != 1 {
		reason, _ := io.ReadAll(conn)
		return nil, fmt.Errorf("the stage sent no listener: %s", reason)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	socket := os.NewFile(uintptr(fds[0]), "listener")
	defer closeAll(socket)
	return net.FileListener(socket)
}
