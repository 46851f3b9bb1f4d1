package sandbox_test

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/fencepost/fencepost/internal/sandbox"
)

func TestHostListenersAreOutOfReach(t *testing.T) {
	for _, address := range [][2]string{{"tcp", "127.0.0.1:0"}, {"unix", "@" + rand.Text()}} {
		listener, err := net.Listen(address[0], address[1])
		must(t, err)
		bothWays(t, func(t *testing.T, way func(sandbox.Spec) sandbox.Spec) {
			if _, output := run(t, way(probing(t, "dial", address[0], listener.Addr().String()))); !strings.Contains(output, "connection refused") {
				t.Errorf("dialling %s gave %q", listener.Addr(), output)
			}
		})
		must(t, listener.Close())
	}
	succeed(t, probing(t, "talk-to-self"))
}

func TestHostFilesAreOutOfReach(t *testing.T) {
	dir, work := workFolder(t)
	secret := filepath.Join(filepath.Dir(dir), "secret")
	must(t, os.WriteFile(secret, []byte("found"), 0o644))
	must(t, os.Symlink(secret, filepath.Join(dir, "link")))
	expect(t, shell(fmt.Sprintf("cat %[1]s /work/link /work/../secret /proc/1/root%[1]s 2>/dev/null; ls /work", secret), work), "link\n")
	expect(t, shell("ls -A /home /tmp ~ /dev/shm | grep -v : | grep .; ls -A /usr/local/etc /usr/src 2>/dev/null | grep -v : | grep .; "+
		"ls -d /root /sys /run /etc/shadow /etc/ssl/private /etc/maven/settings.xml 2>/dev/null; true"), "sandbox\n")
}

func TestHostEnvironmentIsOutOfReach(t *testing.T) {
	cmd := host(t, "env; cat /proc/*/environ /proc/*/cmdline")
	secret := rand.Text()
	cmd.Env = append(os.Environ(), "SECRET="+secret)
	output, err := cmd.Output()
	if err != nil || !strings.Contains(string(output), "HOME="+sandbox.Home) || strings.Contains(string(output), secret) {
		t.Errorf("got %v and %q", err, output)
	}
}

func TestStepEnvironmentDoesNotActOnTheHost(t *testing.T) {
	dir := t.TempDir()
	spec := shell("")
	spec.Env = []string{"LD_DEBUG=libs", "LD_DEBUG_OUTPUT=" + dir + "/loader"}
	succeed(t, spec)
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("the host's loader wrote %v", entries)
	}
}

func TestHostProcessesAreOutOfReach(t *testing.T) {
	sleeper := exec.CommandContext(t.Context(), "sleep", "119")
	must(t, sleeper.Start())
	t.Cleanup(func() { _ = sleeper.Wait() })
	script := fmt.Sprintf("kill -0 %d 2>/dev/null && echo reached; echo /proc/[0-9]*", sleeper.Process.Pid)
	expect(t, shell(script), "/proc/1 /proc/2\n")
}

func TestOnlyPipesAreInherited(t *testing.T) {
	const script = `for n in $(seq 0 63); do if [ -p /proc/$$/fd/$n ]; then echo pipe; elif [ -L /proc/$$/fd/$n ]; then echo $n; fi; done`
	file, err := os.Create(filepath.Join(t.TempDir(), "inherited"))
	must(t, err)
	cmd := host(t, script)
	cmd.ExtraFiles = make([]*os.File, 60)
	cmd.ExtraFiles[59] = file
	if output, err := cmd.Output(); err != nil || string(output) != "pipe\npipe\npipe\n" {
		t.Errorf("got %v and %q", err, output)
	}
	bothWays(t, func(t *testing.T, way func(sandbox.Spec) sandbox.Spec) {
		spec := way(shell(script))
		spec.Stdin = file
		expect(t, spec, "pipe\npipe\npipe\n")
	})
	must(t, file.Close())
}

func TestStepHasNoPrivileges(t *testing.T) {
	bothWays(t, func(t *testing.T, way func(sandbox.Spec) sandbox.Spec) {
		expect(t, way(shell(`id -un; id -gn; uname -n; grep -E '^(Cap(Prm|Eff|Bnd)|NoNewPrivs|Seccomp|NSsid):' /proc/$$/status | tr -d '\t'; cat /proc/$$/oom_score_adj; nice`)),
			"sandbox\nsandbox\nsandbox\nNSsid:1\n"+
				"CapPrm:0000000000000000\nCapEff:0000000000000000\nCapBnd:0000000000000000\nNoNewPrivs:1\nSeccomp:2\n1000\n"+hostOutput(t, "nice"))
	})
}

func hostOutput(t *testing.T, program string) string {
	output, err := exec.Command(program).Output()
	must(t, err)
	return string(output)
}

// These only look, so that they harm nothing if a guard is missing.
func TestStepCannotChangeWhatRootOwns(t *testing.T) {
	expect(t, shell(`
		for path in / /etc /etc/passwd /usr /usr/local/etc /dev /proc/sysrq-trigger /proc/sys/kernel/core_pattern /proc/1/mem /proc/1/exe; do
			/usr/bin/test -w $path && echo $path is writable
		done
		for path in /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty; do
			[ -O $path ] && ! grep -q " $path ro," /proc/self/mountinfo && echo $path is ours
		done
		find /proc -maxdepth 1 -type f ! -perm -o=r -readable
		echo discarded >/dev/null && head -c 4 /dev/urandom | wc -c`), "4\n")
}

func TestStepCannotChangeABubblewrapThatWeOwn(t *testing.T) {
	installed, err := exec.LookPath("bwrap")
	must(t, err)
	ours := filepath.Join(t.TempDir(), "bwrap")
	must(t, copyProgram(installed, ours))
	t.Setenv("PATH", filepath.Dir(ours))
	s, err := sandbox.New(t.Context())
	must(t, err)
	result, err := s.Run(t.Context(), shell("chmod 700 /proc/1/exe"))
	must(t, err)
	if info, err := os.Stat(ours); err != nil || info.Mode() != 0o755 || result.ExitCode == 0 {
		t.Errorf("got %+v; the binary is now %v (%v)", result, info.Mode(), err)
	}
}

func TestStepLeavesNoSetIDFiles(t *testing.T) {
	dir, work := workFolder(t)
	spec := probing(t)
	spec.Args = []string{"sh", "-c", "cd /work; touch u g; chmod u+s u; chmod g+s g; " + probePath + " create-set-id; chmod 1750 u"}
	spec.Mounts = append(spec.Mounts, work)
	succeed(t, spec)
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) != 2 {
		t.Fatalf("got %v and %v", entries, err)
	}
	for _, entry := range entries {
		if info, _ := entry.Info(); info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
			t.Errorf("%s has the mode %v", entry.Name(), info.Mode())
		}
	}
}

func TestPlantedLinkDoesNotRedirectAMount(t *testing.T) {
	dir, work := workFolder(t)
	outside := t.TempDir()
	must(t, os.Symlink("/oldroot"+outside, filepath.Join(dir, "cache")))
	_, err := box(t).Run(t.Context(), shell("", work, sandbox.Mount{Source: t.TempDir(), Target: "/work/cache/modules"}))
	if entries, _ := os.ReadDir(outside); err == nil || len(entries) > 0 {
		t.Errorf("got %v, and %v appeared on the host", err, entries)
	}
}

// Without the filter, each of these calls would do nothing or fail in another way.
func TestFilteredCalls(t *testing.T) {
	const badFile = 999
	for _, c := range []struct {
		want  string
		words []int
	}{
		{"EPERM", []int{unix.SYS_KEYCTL, 9999}},
		{"EPERM", []int{unix.SYS_UNSHARE, 0}},
		{"EPERM", []int{unix.SYS_CLONE, unix.CLONE_NEWUSER | unix.CLONE_FS}},
		{"ENOSYS", []int{unix.SYS_CLONE3}},
		{"EPERM", []int{unix.SYS_PTRACE, unix.PTRACE_CONT, 9999}},
		{"ENOSYS", []int{unix.SYS_IO_URING_SETUP}},
		{"ENOSYS", []int{unix.SYS_OPENAT2}},
		{"EAFNOSUPPORT", []int{unix.SYS_SOCKET, unix.AF_PACKET, unix.SOCK_RAW}},
		{"", []int{unix.SYS_SOCKET, unix.AF_NETLINK, unix.SOCK_RAW}},
		{"EPERM", []int{unix.SYS_FCHMOD, badFile, 0o4755}},
		{"EBADF", []int{unix.SYS_FCHMOD, badFile, 0o755}},
		{"ENOTSUP", []int{unix.SYS_FALLOCATE, badFile}},
		{"EBADF", []int{unix.SYS_FALLOCATE, badFile, unix.FALLOC_FL_PUNCH_HOLE | unix.FALLOC_FL_KEEP_SIZE}},
	} {
		words := strings.Fields(strings.Trim(fmt.Sprint(c.words), "[]"))
		if got := succeed(t, probing(t, append([]string{"call"}, words...)...)); got != c.want {
			t.Errorf("call %v gave %q, want %q", c.words, got, c.want)
		}
	}
}
