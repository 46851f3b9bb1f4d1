package sandbox_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// bothWays runs a test with steps that bubblewrap starts and with steps that the stage does.
func bothWays(t *testing.T, test func(t *testing.T, way func(sandbox.Spec) sandbox.Spec)) {
	t.Run("direct", func(t *testing.T) { test(t, func(s sandbox.Spec) sandbox.Spec { return s }) })
	t.Run("staged", func(t *testing.T) {
		test(t, func(s sandbox.Spec) sandbox.Spec {
			s.Serve = map[int]http.Handler{8080: http.NotFoundHandler()}
			return s
		})
	})
}

func TestExitCodeIsTheProgramsOwn(t *testing.T) {
	bothWays(t, func(t *testing.T, way func(sandbox.Spec) sandbox.Spec) {
		for script, want := range map[string]int{
			"exit 0": 0, "exit 127": 127, "kill -9 $$": 137,
			"echo 'bwrap: execvp x: No such file or directory' >&2; exit 1": 1,
		} {
			if result, _ := run(t, way(shell(script))); result.ExitCode != want || result.Exceeded != "" || result.Elapsed <= 0 {
				t.Errorf("%s: got %+v, want exit code %d", script, result, want)
			}
		}
	})
}

func TestStreams(t *testing.T) {
	bothWays(t, func(t *testing.T, way func(sandbox.Spec) sandbox.Spec) {
		var stdout, stderr bytes.Buffer
		input := strings.Repeat("input\n", 100_000)
		spec := way(shell("cat; echo complaint >/dev/stderr"))
		spec.Stdin, spec.Stdout, spec.Stderr = strings.NewReader(input), &stdout, &stderr
		_, err := box(t).Run(t.Context(), spec)
		if err != nil || stdout.String() != input || stderr.String() != "complaint\n" {
			t.Errorf("got %v, %d bytes of output and the complaint %q", err, stdout.Len(), &stderr)
		}

		expect(t, way(shell("cat; for i in $(seq 200); do echo out; echo err >&2; done")), strings.Repeat("out\nerr\n", 200))

		spec = way(shell("echo unread"))
		spec.Stdin = endlessInput(t)
		expect(t, spec, "unread\n")
	})
}

func TestBrokenStreamsAreTheHostsFailure(t *testing.T) {
	broken := errors.New("broken")
	r, w := io.Pipe()
	r.CloseWithError(broken)
	for _, spec := range []sandbox.Spec{
		{Args: []string{"echo", "lost"}, Stdout: w},
		{Args: []string{"cat"}, Stdin: iotest.ErrReader(broken)},
	} {
		if _, err := box(t).Run(t.Context(), spec); !errors.Is(err, broken) {
			t.Errorf("%s: got %v", spec.Args, err)
		}
	}
}

func TestEnvironmentPathAndDir(t *testing.T) {
	bothWays(t, func(t *testing.T, way func(sandbox.Spec) sandbox.Spec) {
		got := strings.Fields(succeed(t, way(sandbox.Spec{Args: []string{"env"}, Env: []string{"A=1", "LANG=C", "A=b=c", "odd.name="}})))
		slices.Sort(got)
		want := []string{
			"A=b=c", "HOME=" + sandbox.Home, "LANG=C", "LOGNAME=sandbox",
			"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "PWD=" + sandbox.Home, "USER=sandbox", "odd.name=",
		}
		if !slices.Equal(got, want) {
			t.Errorf("the environment is %q", got)
		}

		_, work := workFolder(t)
		succeed(t, shell("echo 'echo ours in $PWD' >/work/env; chmod +x /work/env", work))
		expect(t, way(sandbox.Spec{Args: []string{"env"}, Path: []string{"/work"}, Dir: "/tmp", Mounts: []sandbox.Mount{work}}), "ours in /tmp\n")
	})
}

func TestLongCommands(t *testing.T) {
	for _, n := range []int{1900, 20_000} {
		spec := shell(`echo $# $(env | grep -c ^V)`)
		spec.Args = append(spec.Args, "sh")
		for i := range n {
			spec.Args, spec.Env = append(spec.Args, "some/file.go"), append(spec.Env, fmt.Sprintf("V%d=value", i))
		}
		expect(t, spec, fmt.Sprintln(n, n))
	}
}

func TestMounts(t *testing.T) {
	_, work := workFolder(t)
	private := t.TempDir()
	must(t, os.Chmod(filepath.Dir(private), 0o700))
	must(t, os.WriteFile(filepath.Join(private, "note"), []byte("note\n"), 0o600))
	expect(t, shell(`cat /work/in/note ~/.config/note; echo made >/work/made; touch /work/in/new 2>/dev/null || echo read-only`,
		work,
		sandbox.Mount{Source: private, Target: "/work/in"},
		sandbox.Mount{Source: filepath.Join(private, "note"), Target: sandbox.Home + "/.config/note"},
	), "note\nnote\nread-only\n")

	work.Target = "/var/tmp/work"
	expect(t, shell("cat /var/tmp/work/made", work), "made\n")

	work.Target = "/tmp"
	spec := shell("cat /tmp/made", work)
	spec.Limits.Disk = megabyte
	expect(t, spec, "made\n")
}

func TestStepsThatCannotRun(t *testing.T) {
	yes := []string{"true"}
	bothWays(t, func(t *testing.T, way func(sandbox.Spec) sandbox.Spec) {
		for _, c := range []struct {
			spec      sandbox.Spec
			want      string
			noProgram bool
		}{
			{spec: sandbox.Spec{}, want: "no program"},
			{spec: sandbox.Spec{Args: []string{"absent-program"}}, want: "absent-program", noProgram: true},
			{spec: sandbox.Spec{Args: []string{"/etc/passwd"}}, want: "/etc/passwd", noProgram: true},
			{spec: sandbox.Spec{Args: yes, Dir: "/absent-folder"}, want: "/absent-folder"},
			{spec: sandbox.Spec{Args: yes, Env: []string{"BARE"}}, want: "KEY=VALUE"},
			{spec: sandbox.Spec{Args: yes, Env: []string{"SPLIT=\x00--share-net"}}, want: "SPLIT"},
			{spec: sandbox.Spec{Args: yes, Limits: sandbox.Limits{Disk: -1}}, want: "negative"},
			{spec: shell("", sandbox.Mount{Source: "/absent-source", Target: "/in"}), want: "/absent-source"},
			{spec: shell("", sandbox.Mount{Target: "/in"}), want: "no source"},
			{spec: shell("", sandbox.Mount{Source: t.TempDir(), Target: "in"}), want: "absolute"},
			{spec: shell("", sandbox.Mount{Source: t.TempDir(), Target: "/"}), want: "/proc"},
			{spec: shell("", sandbox.Mount{Source: t.TempDir(), Target: "/usr/absent-target"}), want: "absent-target"},
		} {
			_, err := box(t).Run(t.Context(), way(c.spec))
			if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, sandbox.ErrNoProgram) != c.noProgram {
				t.Errorf("got %v, want an error about %q", err, c.want)
			}
		}
	})
}

func TestNoProcessOutlivesItsStep(t *testing.T) {
	script, alive := daemon()
	succeed(t, shell(script))
	if n := alive(); n != 0 {
		t.Errorf("%d processes are still alive", n)
	}
}

func TestCancellingKillsEveryProcess(t *testing.T) {
	script, alive := daemon()
	reason, before := errors.New("called off"), 0
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	spec := shell(script + "; sleep 120")
	spec.Stdout = onWrite(func() { before = alive(); cancel(reason) })
	if _, err := box(t).Run(ctx, spec); !errors.Is(err, reason) {
		t.Errorf("got %v", err)
	}
	if after := alive(); before == 0 || after != 0 {
		t.Errorf("%d processes were alive before and %d after", before, after)
	}
	if _, err := box(t).Run(ctx, shell("")); !errors.Is(err, reason) {
		t.Errorf("once cancelled, got %v", err)
	}
}

// host returns a second process that runs the script as a step.
func host(t *testing.T, script string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, "host", script)
	cmd.Args[0] = probePath
	return cmd
}

func TestStepDiesWithItsHost(t *testing.T) {
	script, alive := daemon()
	cmd := host(t, script+"; sleep 120")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "up\n" || alive() < 2 {
		t.Fatalf("the step did not start: %q", line)
	}
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	eventually(t, "the step is dead", func() bool { return alive() == 0 })
}

func TestStepDiesWithAHostThatIsStillStartingIt(t *testing.T) {
	script, alive := daemon()
	for i := range 30 {
		cmd := host(t, script+"; sleep 120")
		stderr, err := cmd.StderrPipe()
		must(t, err)
		must(t, cmd.Start())
		_, err = stderr.Read(make([]byte, 1))
		must(t, err)
		time.Sleep(time.Duration(i) * 400 * time.Microsecond)
		must(t, cmd.Process.Kill())
		_ = cmd.Wait()
	}
	eventually(t, "every step is dead", func() bool { return alive() == 0 })
}

func TestConcurrentStepsWhileThreadsEnd(t *testing.T) {
	s := box(t)
	var steps sync.WaitGroup
	for i := range 24 {
		steps.Go(func() {
			result, err := s.Run(t.Context(), shell(fmt.Sprintf("echo %d >/tmp/n; sleep 0.2; exit $(cat /tmp/n)", i)))
			if err != nil || result.ExitCode != i {
				t.Errorf("step %d: got %+v, %v", i, result, err)
			}
		})
		steps.Go(runtime.LockOSThread) // A goroutine that ends locked takes its thread along.
	}
	steps.Wait()
}

func TestStepsLeaveNothingOpenOrMounted(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // Finalizers would hide a leak.
	_, work := workFolder(t)
	steps := func(t *testing.T, way func(sandbox.Spec) sandbox.Spec) {
		succeed(t, way(shell("", work)))
		for _, args := range [][]string{{"absent-program"}, {"\x00"}} {
			if _, err := box(t).Run(t.Context(), way(sandbox.Spec{Args: args})); err == nil {
				t.Errorf("%q ran", args)
			}
		}
	}
	openFiles := func() int { entries, _ := os.ReadDir("/proc/self/fd"); return len(entries) }
	namespace := func(pid any) string { link, _ := os.Readlink(fmt.Sprintf("/proc/%v/ns/mnt", pid)); return link }
	box(t)
	bothWays(t, steps)
	files, mounts := openFiles(), namespace("self")
	for range 3 {
		bothWays(t, steps)
	}
	eventually(t, "all files are closed", func() bool { return openFiles() <= files })
	eventually(t, "all threads are in the first mount namespace", func() bool {
		threads, _ := os.ReadDir("/proc/self/task")
		return !slices.ContainsFunc(threads, func(thread os.DirEntry) bool { return namespace(thread.Name()) != mounts })
	})
}

func BenchmarkStart(b *testing.B) {
	b.Run("bare bubblewrap", func(b *testing.B) {
		for b.Loop() {
			must(b, exec.Command("bwrap", "--unshare-all", "--ro-bind", "/usr", "/usr", "--ro-bind", "/lib", "/lib",
				"--ro-bind-try", "/lib64", "/lib64", "--proc", "/proc", "--dev", "/dev", "/usr/bin/true").Run())
		}
	})
	step := func(name string, spec sandbox.Spec) {
		spec.Args = []string{"true"}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				succeed(b, spec)
			}
		})
	}
	step("step", sandbox.Spec{})
	step("step that serves", sandbox.Spec{Serve: map[int]http.Handler{8080: http.NotFoundHandler()}})
	_, work := workFolder(b)
	succeed(b, shell("cd /work; for d in $(seq 1000); do mkdir $d; (cd $d; touch $(seq 100)); done", work))
	step("step on 100,000 files", sandbox.Spec{Mounts: []sandbox.Mount{work}})
}
