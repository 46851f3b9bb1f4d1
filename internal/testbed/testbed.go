// Package testbed sets up what tests in several packages need: real
// repositories, and a cache that outlives them.
package testbed

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// CacheDir returns a cache folder that all tests share, so that each
// toolchain's standard library is compiled once.
func CacheDir(t testing.TB) string {
	t.Helper()
	_, file, _, _ := runtime.Caller(0)
	dir := filepath.Join(filepath.Dir(file), "..", "..", ".cache", "fencepost")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Files maps paths to what they hold. See Removed, Link and Executable for other than plain text.
type Files map[string]string

// Removed, as a file's text, deletes it.
const Removed = "\x00removed"

const (
	linkMark       = "\x00link:"
	executableMark = "\x00executable:"
)

// Link, as a file's text, makes it a symbolic link.
func Link(target string) string { return linkMark + target }

// Executable, as a file's text, sets its executable bit.
func Executable(text string) string { return executableMark + text }

// Write lays files out under dir.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, text := range files {
		if err := write(filepath.Join(dir, name), text); err != nil {
			t.Fatal(err)
		}
	}
}

func write(file, text string) error {
	if err := os.RemoveAll(file); err != nil || text == Removed {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	if target, ok := strings.CutPrefix(text, linkMark); ok {
		return os.Symlink(target, file)
	}
	if script, ok := strings.CutPrefix(text, executableMark); ok {
		return os.WriteFile(file, []byte(script), 0o755)
	}
	return os.WriteFile(file, []byte(text), 0o644)
}

// Repo is a user's repository with a working tree.
type Repo struct {
	t   testing.TB
	Dir string
}

// NewRepo returns a repository with no commits.
func NewRepo(t testing.TB) *Repo {
	t.Helper()
	repo := &Repo{t, t.TempDir()}
	repo.Git("init", "--quiet", "--initial-branch=main")
	return repo
}

// Commit writes files, commits the working tree, and returns the commit.
func (r *Repo) Commit(files Files) string {
	r.t.Helper()
	Write(r.t, r.Dir, files)
	r.Git("add", "--all", "--force")
	r.Git("commit", "--quiet", "--allow-empty", "--message", "change")
	return r.Git("rev-parse", "HEAD")
}

// Git runs git in the repository and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.gitWith(nil, args...)
}

func (r *Repo) gitWith(stdin io.Reader, args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=maintainer", "-c", "user.email=maintainer@example.invalid"}, args...)...)
	cmd.Dir, cmd.Stdin = r.Dir, stdin
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSpace(string(output))
}
