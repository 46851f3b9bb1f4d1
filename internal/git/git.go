// Package git runs the git program on repositories that the host owns.
//
// Those repositories are bare and no sandbox can write to them. Git never runs
// with the operator's configuration, never prompts, and never looks into a
// folder that untrusted code has written.
package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Repo is a bare repository that the host owns. It is safe for concurrent use.
type Repo struct {
	dir    string
	origin string
	memo   memo
}

// Init opens the bare repository at dir, creating it if need be.
func Init(ctx context.Context, dir string) (*Repo, error) {
	return initAs(ctx, dir, "sha1")
}

func initAs(ctx context.Context, dir, objectFormat string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	repo := &Repo{dir: dir, origin: dir}
	if _, err := os.Stat(filepath.Join(dir, "objects")); err == nil {
		return repo, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	_, err = repo.git(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+objectFormat)
	return repo, err
}

// Origin identifies the repository from one job to the next.
func (r *Repo) Origin() string { return r.origin }

// call is one run of git.
type call struct {
	args   []string
	dir    string
	env    []string
	stdin  io.Reader
	stdout io.Writer // when nil, the output is returned
}

// isolation keeps the operator's own git settings out of every verdict.
var isolation = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
	"XDG_CONFIG_HOME=" + os.DevNull, "GIT_NO_REPLACE_OBJECTS=1", "GIT_DEFAULT_REF_FORMAT=files",
	"GIT_AUTHOR_NAME=Fencepost", "GIT_AUTHOR_EMAIL=fencepost@users.noreply.github.com",
	"GIT_COMMITTER_NAME=Fencepost", "GIT_COMMITTER_EMAIL=fencepost@users.noreply.github.com",
}

func (r *Repo) git(ctx context.Context, args ...string) (string, error) {
	return r.run(ctx, call{args: args})
}

func (r *Repo) run(ctx context.Context, c call) (string, error) {
	c.env = slices.Concat(isolation, []string{"GIT_DIR=" + r.dir}, c.env)
	if c.dir == "" {
		c.dir = r.dir
	}
	return c.run(ctx)
}

func (c call) run(ctx context.Context) (string, error) {
	cmd := exec.CommandContext(ctx, "git", c.args...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = c.dir, c.stdin, 5*time.Second
	// A caller inside a git hook has GIT_DIR and its like set for another repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_SSL_")
	})
	cmd.Env = slices.Concat(cmd.Env, []string{"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "LC_ALL=C"}, c.env)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if c.stdout != nil {
		cmd.Stdout = c.stdout
	}
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		return stdout.String(), &Error{Command: c.args[0], Stderr: strings.TrimSpace(stderr.String()), err: err}
	}
	return stdout.String(), nil
}

// Error is a run of git that failed.
type Error struct {
	Command string
	Stderr  string
	err     error
}

func (e *Error) Error() string { return fmt.Sprintf("git %s: %v: %s", e.Command, e.err, e.Stderr) }
func (e *Error) Unwrap() error { return e.err }

// saidNo reports whether git exited with 1, which its queries use for "no".
func saidNo(err error) bool { return exitedWith(err, 1) }

func exitedWith(err error, status int) bool {
	failed, ok := err.(*Error)
	if !ok {
		return false
	}
	exit, ok := failed.err.(*exec.ExitError)
	return ok && exit.ExitCode() == status
}

// fields splits the output of a command run with -z.
func fields(output string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
}

// nulJoined is the input of a command run with -z.
func nulJoined(items []string) io.Reader {
	var input bytes.Buffer
	for _, item := range items {
		input.WriteString(item)
		input.WriteByte(0)
	}
	return &input
}

func trimmed(output string, err error) (string, error) {
	return strings.TrimSpace(output), err
}
