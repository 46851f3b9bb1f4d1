package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// probePath is where steps find the test binary, which under this name does what a shell cannot.
const probePath = "/opt/probe"

func probing(t testing.TB, args ...string) sandbox.Spec {
	self, err := os.Executable()
	must(t, err)
	return sandbox.Spec{Args: append([]string{probePath}, args...), Mounts: []sandbox.Mount{{Source: self, Target: probePath}}}
}

func probe(name string, args []string) {
	if err := probes[name](args); err != nil {
		fmt.Println(err)
		syscall.Exit(1)
	}
	syscall.Exit(0) // os.Exit would linger for the race detector and for coverage.
}

const megabyte = 1 << 20

var probes = map[string]func(args []string) error{
	"get": func(urls []string) error {
		for _, url := range urls {
			response, err := http.Get(url)
			if err != nil {
				return err
			}
			_, err = io.Copy(os.Stdout, response.Body)
			if err := errors.Join(err, response.Body.Close()); err != nil {
				return err
			}
		}
		return nil
	},
	"dial": func(args []string) error {
		_, err := net.Dial(args[0], args[1])
		return err
	},
	"talk-to-self": func([]string) error {
		listener, err := net.Listen("tcp", "localhost:0")
		if err == nil {
			_, err = net.Dial("tcp", listener.Addr().String())
		}
		return err
	},
	"threads": func([]string) error {
		for range 60 {
			go func() { runtime.LockOSThread(); linger() }()
		}
		linger()
		return nil
	},
	"private-memory": func([]string) error { return occupy(unix.MAP_PRIVATE) },
	"shared-memory":  func([]string) error { return occupy(unix.MAP_SHARED) },
	"memory-file": func([]string) error {
		fd, err := unix.MemfdCreate("ballast", 0)
		for i, chunk := 0, make([]byte, megabyte); err == nil && i < 256; i++ {
			_, err = unix.Write(fd, chunk)
		}
		linger()
		return err
	},
	"reserve": func([]string) error {
		_, err := unix.Mmap(-1, 0, 1<<30, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
		time.Sleep(300 * time.Millisecond)
		return err
	},
	"call": func(args []string) error {
		var words [4]uintptr
		for i, arg := range args {
			n, _ := strconv.ParseUint(arg, 10, 64)
			words[i] = uintptr(n)
		}
		_, _, errno := unix.Syscall(words[0], words[1], words[2], words[3])
		fmt.Print(unix.ErrnoName(errno))
		return nil
	},
	"create-set-id": func([]string) error {
		_, err := unix.Open("/work/created", unix.O_CREAT|unix.O_WRONLY, 0o4755)
		return errors.Join(err, unix.Mknod("/work/node", unix.S_IFREG|0o2755, 0))
	},
	// host plays Fencepost: it runs a script as a step.
	"host": func(args []string) error {
		s, err := sandbox.New(context.Background())
		if err == nil {
			fmt.Fprintln(os.Stderr, "starting")
			_, err = s.Run(context.Background(), sandbox.Spec{Args: []string{"sh", "-c", args[0]}, Stdout: os.Stdout})
		}
		return err
	},
}

// linger gives the watchdog ample time, and ends by itself if the watchdog fails.
func linger() { time.Sleep(time.Minute) }

func occupy(sharing int) error {
	memory, err := unix.Mmap(-1, 0, 256*megabyte, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|sharing)
	for i := 0; i < len(memory); i += 4096 {
		memory[i] = 1
	}
	linger()
	return err
}
