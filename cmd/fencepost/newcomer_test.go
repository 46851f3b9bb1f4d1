package main

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/testbed"
)

// newcomer is an operator at a terminal and a browser.
type newcomer struct {
	*testing.T
	ctx     context.Context // ends before the test binary's time does, so that a hang fails with the command's output
	dir     string
	env     []string
	printed []string // the files that hold each command's output
}

func newNewcomer(t *testing.T) *newcomer {
	deadline := time.Now().Add(10 * time.Minute)
	if limit, set := t.Deadline(); set && limit.Before(deadline) {
		deadline = limit.Add(-10 * time.Second)
	}
	ctx, cancel := context.WithDeadline(t.Context(), deadline)
	t.Cleanup(cancel)
	n := &newcomer{T: t, ctx: ctx, dir: t.TempDir()}
	n.env = append(os.Environ(), "XDG_CONFIG_HOME="+n.dir, "FENCEPOST_HOME="+filepath.Join(n.dir, "state"),
		"FENCEPOST_CACHE_DIR="+testbed.CacheDir(t), "GORACE=atexit_sleep_ms=0")
	return n
}

func (n *newcomer) ok(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

func (n *newcomer) finds(text string, words ...string) {
	n.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			n.Errorf("%q is not in:\n%s", word, text)
		}
	}
}

func (n *newcomer) read(path string) string {
	data, err := os.ReadFile(path)
	n.ok(err)
	return string(data)
}

func (n *newcomer) until(what string, holds func() bool) {
	n.Helper()
	for ; !holds(); time.Sleep(50 * time.Millisecond) {
		if n.ctx.Err() != nil {
			n.Fatalf("gave up waiting until %s, after:\n%s", what, n.read(n.printed[len(n.printed)-1]))
		}
	}
}

// start starts a command. ends waits for it, and checks its exit status and what it printed.
func (n *newcomer) start(args ...string) (cmd *exec.Cmd, output func() string, ends func(status int, words ...string)) {
	file, err := os.CreateTemp(n.dir, "output")
	n.ok(err)
	n.printed = append(n.printed, file.Name())
	cmd = exec.CommandContext(n.ctx, "fencepost", args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = n.env, file, file
	n.ok(cmd.Start())
	n.ok(file.Close())
	output = func() string { return n.read(file.Name()) }
	return cmd, output, func(status int, words ...string) {
		n.Helper()
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != status {
			n.Fatalf("%v ended with %v, want %d:\n%s", args, cmd.ProcessState, status, output())
		}
		n.Logf("$ fencepost %s\n%s", strings.Join(args, " "), output())
		n.finds(output(), words...)
	}
}

func (n *newcomer) run(line string, status int, words ...string) {
	n.Helper()
	_, _, ends := n.start(strings.Fields(line)...)
	ends(status, words...)
}

// page returns where a browser has ended up, and the page there.
func (n *newcomer) page(reply *http.Response, err error) (address, body string) {
	n.Helper()
	n.ok(err)
	data, err := io.ReadAll(reply.Body)
	n.ok(err)
	n.ok(reply.Body.Close())
	return reply.Request.URL.String(), string(data)
}
