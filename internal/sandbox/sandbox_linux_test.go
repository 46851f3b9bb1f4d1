package sandbox_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

func TestDescribeNamesTheVersion(t *testing.T) {
	version, err := exec.Command("bwrap", "--version").Output()
	must(t, err)
	if got := box(t).Describe(); !strings.HasPrefix(got, strings.TrimSpace(string(version))+" ") || strings.Contains(got, "\n") {
		t.Errorf("got %q", got)
	}
}

func TestNewSaysWhatIsWrongWithTheHost(t *testing.T) {
	failing := func(message string) string {
		return `[ $1 = --version ] && echo bubblewrap 0.9.0 && exit; echo "bwrap: ` + message + `" >&2; exit 1`
	}
	for _, c := range []struct{ script, want string }{
		{"", "no bwrap on PATH"},
		{"echo bubblewrap 0.4.1", "0.4.1 is too old"},
		{"echo something else", "does not report"},
		{failing("setting up uid map: Permission denied"), "user namespaces"},
		{failing("Can't mount proc on /newroot/proc: Operation not permitted"), "systempaths=unconfined"},
		{failing("loopback: Failed to create NETLINK_ROUTE socket: Address family not supported by protocol"), "RestrictAddressFamilies"},
		{failing("The --size option is not permitted in setuid mode"), "set-user-ID"},
		{failing("something else"), "could not start"},
	} {
		t.Run(c.want, func(t *testing.T) {
			dir := t.TempDir()
			if c.script != "" {
				must(t, os.WriteFile(filepath.Join(dir, "bwrap"), []byte("#!/bin/sh\n"+c.script), 0o755))
			}
			t.Setenv("PATH", dir)
			_, err := sandbox.New(t.Context())
			if f, ok := errors.AsType[*fault.Fault](err); !ok || f.Next == "" || !strings.Contains(f.Error(), c.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

// The script stands for Ubuntu 22.04's bubblewrap, which lacks two options, on a host with a strict umask.
func TestAnOlderAndStricterHost(t *testing.T) {
	bwrap, err := exec.LookPath("bwrap")
	must(t, err)
	dir := t.TempDir()
	script := "#!/bin/sh\n[ $1 = --version ] && echo bubblewrap 0.6.1 && exit\n" +
		"grep -qzxE -e '--size|--disable-userns' /proc/self/fd/$2 || exec " + bwrap + ` "$@"`
	must(t, os.WriteFile(filepath.Join(dir, "bwrap"), []byte(script), 0o755))
	t.Setenv("PATH", dir)
	defer syscall.Umask(syscall.Umask(0o077))
	old, err := sandbox.New(t.Context())
	must(t, err)

	var output strings.Builder
	spec := shell("umask; head -c 20M /dev/zero >/tmp/big")
	spec.Stdout, spec.Limits.Disk = &output, megabyte
	result, err := old.Run(t.Context(), spec)
	if must(t, err); output.String() != "0022\n" || result.Exceeded != sandbox.DiskLimit || syscall.Umask(0o077) != 0o077 {
		t.Errorf("the step printed %q and ended with %+v", &output, result)
	}
}

// A step is itself a host without user namespaces.
func TestNewWhereUserNamespacesAreForbidden(t *testing.T) {
	bwrap, err := exec.LookPath("bwrap")
	must(t, err)
	spec := probing(t, "host", "true")
	spec.Path, spec.Mounts = []string{"/opt"}, append(spec.Mounts, sandbox.Mount{Source: bwrap, Target: "/opt/bwrap"})
	if _, output := run(t, spec); !strings.Contains(output, "does not let bubblewrap use user namespaces") {
		t.Errorf("got %q", output)
	}
}
