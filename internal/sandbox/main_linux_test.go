package sandbox_test

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// TestMain runs the tests as whoever starts them and, if that is root, again as
// an ordinary user.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == filepath.Base(probePath) {
		probe(os.Args[1], os.Args[2:])
	}
	code := m.Run()
	if code == 0 && os.Getuid() == 0 {
		if err := runAsOrdinaryUser(); err != nil {
			fmt.Println("FAIL as an ordinary user:", err)
			code = 1
		}
	}
	os.Exit(code)
}

func runAsOrdinaryUser() error {
	dir, err := os.MkdirTemp("", "sandbox-test")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary := filepath.Join(dir, "sandbox.test")
	if err := copyProgram("/proc/self/exe", binary); err != nil {
		return err
	}
	if err := os.Chmod(dir, 0o777); err != nil {
		return err
	}
	cmd := exec.Command(binary)
	for _, name := range []string{"test.run", "test.skip", "test.list", "test.v", "test.count", "test.timeout", "test.bench", "test.benchtime"} {
		cmd.Args = append(cmd.Args, fmt.Sprintf("-%s=%s", name, flag.Lookup(name).Value))
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, os.Stdout, os.Stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir, "GOCOVERDIR=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	return cmd.Run()
}

// copyProgram leaves the writing to cp: a file that this process has open for
// writing can be held by a concurrent fork, and then cannot be executed.
func copyProgram(from, to string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	if err := exec.Command("cp", from, to).Run(); err != nil {
		return err
	}
	return os.Chmod(to, 0o755)
}

var shared = sync.OnceValues(func() (*sandbox.Sandbox, error) { return sandbox.New(context.Background()) })

func box(t testing.TB) *sandbox.Sandbox {
	t.Helper()
	s, err := shared()
	must(t, err)
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shell(script string, mounts ...sandbox.Mount) sandbox.Spec {
	return sandbox.Spec{Args: []string{"sh", "-c", script}, Mounts: mounts}
}

// workFolder returns a new folder and its writable mount at /work.
func workFolder(t testing.TB) (string, sandbox.Mount) {
	dir := filepath.Join(t.TempDir(), "work")
	must(t, os.Mkdir(dir, 0o700))
	t.Cleanup(func() { must(t, sandbox.RemoveAll(dir)) })
	return dir, sandbox.Mount{Source: dir, Target: "/work", Writable: true}
}

// run returns the result and output of a step that the host must be able to run.
func run(t testing.TB, spec sandbox.Spec) (sandbox.Result, string) {
	t.Helper()
	output := sandbox.NewCapture(1 << 20)
	spec.Stdout, spec.Stderr = output, output
	result, err := box(t).Run(t.Context(), spec)
	must(t, err)
	return result, output.String()
}

// succeed returns the output of a step that must exit with zero.
func succeed(t testing.TB, spec sandbox.Spec) string {
	t.Helper()
	result, output := run(t, spec)
	if result.ExitCode != 0 || result.Exceeded != "" {
		t.Fatalf("the step ended with %+v:\n%s", result, output)
	}
	return output
}

func expect(t testing.TB, spec sandbox.Spec, want string) {
	t.Helper()
	if got := succeed(t, spec); got != want {
		t.Errorf("the step printed\n%s\nwant\n%s", got, want)
	}
}

// onWrite is a writer that only tells of each write.
type onWrite func()

func (f onWrite) Write(p []byte) (int, error) { f(); return len(p), nil }

// daemon returns a script that leaves a process in a session of its own and then
// prints a line, and a function that counts the live processes of that script.
func daemon() (script string, alive func() int) {
	mark := rand.Text()
	script = "(setsid sh -c 'trap \"\" TERM HUP; : >/tmp/up; sleep 120; : " + mark + "' >/dev/null 2>&1 &); " +
		"until [ -e /tmp/up ]; do sleep 0.01; done; echo up"
	return script, func() (n int) {
		paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, path := range paths {
			if line, _ := os.ReadFile(path); strings.Contains(string(line), mark) {
				n++
			}
		}
		return n
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// endlessInput is standard input that never has anything and never ends.
func endlessInput(t *testing.T) io.Reader {
	r, w := io.Pipe()
	t.Cleanup(func() { _ = w.Close() })
	return r
}
