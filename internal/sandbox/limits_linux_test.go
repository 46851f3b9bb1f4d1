package sandbox_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// Every step here stops by itself, at a few hundred processes or megabytes.

func exceed(t *testing.T, spec sandbox.Spec, want sandbox.Limit) string {
	t.Helper()
	result, output := run(t, spec)
	if result.Exceeded != want || result.ExitCode == 0 {
		t.Errorf("got %+v, want the limit on %s:\n%.500s", result, want, output)
	}
	return output
}

func TestTimeLimit(t *testing.T) {
	bothWays(t, func(t *testing.T, way func(sandbox.Spec) sandbox.Spec) {
		// The short ones strike at different points of the set-up.
		for _, limit := range []time.Duration{1, 2e6, 5e6, 10e6, 20e6, 200e6} {
			script, alive := daemon()
			spec := way(shell(script + "; sleep 60"))
			spec.Limits.Time = limit
			exceed(t, spec, sandbox.TimeLimit)
			if n := alive(); n != 0 {
				t.Errorf("%d processes outlived a limit of %v", n, limit)
			}
		}
	})
}

func TestOutputLimit(t *testing.T) {
	spec := shell("head -c 600 /dev/zero; head -c 400 /dev/zero >&2")
	spec.Limits.Output = 1000
	expect(t, spec, strings.Repeat("\x00", 1000))

	spec.Limits.Output = 999
	if result, err := box(t).Run(t.Context(), spec); err != nil || result.Exceeded != sandbox.OutputLimit {
		t.Errorf("with both streams discarded, got %+v, %v", result, err)
	}

	spec.Args = shell("head -c 100M /dev/zero; sleep 60").Args
	if output := exceed(t, spec, sandbox.OutputLimit); len(output) != 999 {
		t.Errorf("%d bytes were delivered", len(output))
	}
}

func TestProcessLimit(t *testing.T) {
	limited := func(spec sandbox.Spec) sandbox.Spec { spec.Limits.Processes = 40; return spec }
	// Both stay below the kernel's cap, at which they might die before the watchdog has looked.
	exceed(t, limited(shell("for i in $(seq 60); do setsid sleep 60 & done; wait")), sandbox.ProcessLimit)
	exceed(t, limited(probing(t, "threads")), sandbox.ProcessLimit)
	succeed(t, limited(shell("for i in $(seq 30); do sleep 0.3 & done; wait; for i in $(seq 100); do sleep 0; done")))
	expect(t, limited(shell(`grep -c '^Max processes  *112  *112 ' /proc/self/limits`)), "1\n")
}

func TestMemoryLimit(t *testing.T) {
	for name, spec := range map[string]sandbox.Spec{
		"private":            probing(t, "private-memory"),
		"shared":             probing(t, "shared-memory"),
		"in a memory file":   probing(t, "memory-file"),
		"in /dev/shm":        shell("head -c 256M /dev/zero >/dev/shm/ballast; sleep 60"),
		"over ten processes": shell("for i in $(seq 10); do dd if=/dev/zero bs=25M count=1 | sleep 60 & done; wait"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec.Limits.Memory = 128 * megabyte
			exceed(t, spec, sandbox.MemoryLimit)
		})
	}
}

func TestMemoryThatIsNotUsedIsNotCounted(t *testing.T) {
	for name, spec := range map[string]sandbox.Spec{
		"reserved":          probing(t, "reserve"),
		"shared with forks": shell(`ballast=$(head -c 16M /dev/zero | tr '\0' x); for i in $(seq 20); do (sleep 0.5; :) & done; wait`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec.Limits.Memory = 128 * megabyte
			succeed(t, spec)
		})
	}
}

func TestDiskLimit(t *testing.T) {
	// The pace spreads the writing over many checks, so that others who free space cannot mask it all.
	const fill = "for i in $(seq 200); do head -c 1M /dev/zero >&3; sleep 0.01; done"
	for name, script := range map[string]string{
		"one file":            "exec 3>big; " + fill,
		"a file that existed": "exec 3>>old; " + fill,
		"backdated":           "for i in $(seq 200); do head -c 1M /dev/zero >$i; touch -d 2001-01-01 $i; sleep 0.01; done",
		"empty files":         "for i in $(seq 100); do mkdir $i; (cd $i; touch $(seq 200)); sleep 0.01; done",
		"unlinked":            "exec 3>big; rm big; " + fill,
		"mode 000":            "mkdir hidden; exec 3>hidden/big; chmod 000 hidden/big hidden; " + fill,
		"mode 400":            "mkdir hidden; exec 3>hidden/big; chmod 400 hidden; " + fill,
		"very deep":           "deep=$(printf 'd/%.0s' $(seq 300)); mkdir -p $deep; exec 3>$deep/big; " + fill,
		"/tmp, at once":       "head -c 20M /dev/zero >/tmp/big; true",
		"/tmp and home":       "head -c 5M /dev/zero | tee /tmp/big >~/big",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, work := workFolder(t)
			must(t, os.WriteFile(filepath.Join(dir, "old"), nil, 0o600))
			spec := shell(script, work)
			spec.Dir, spec.Limits.Disk = "/work", 8*megabyte
			exceed(t, spec, sandbox.DiskLimit)
		})
	}
}

func TestDiskLimitCountsOnlyWhatTheStepAdds(t *testing.T) {
	dir, work := workFolder(t)
	cache := sandbox.Mount{Source: filepath.Join(dir, "cache"), Target: "/cache", Writable: true, Unmetered: true}
	must(t, os.Mkdir(cache.Source, 0o700))
	ballast := make([]byte, 32*megabyte)
	must(t, os.WriteFile(filepath.Join(dir, "old"), ballast, 0o600))

	spec := shell(`head -c 32M /dev/zero >/cache/big; truncate -s 1G sparse
		head -c 3M /dev/zero >new; for i in 1 2 3 4; do ln new link$i; done; echo written; read _; sleep 0.2`, work, cache)
	input, proceed := io.Pipe()
	spec.Dir, spec.Limits.Disk, spec.Stdin = "/work", 8*megabyte, input
	neighbour := filepath.Join(t.TempDir(), "neighbour")
	spec.Stdout = onWrite(func() { _ = proceed.CloseWithError(os.WriteFile(neighbour, ballast, 0o600)) })
	if result, err := box(t).Run(t.Context(), spec); err != nil || result.ExitCode != 0 {
		t.Errorf("got %+v, %v", result, err)
	}
}
