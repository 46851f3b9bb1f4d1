package sandbox_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/testbed"
)

func requireFault(t *testing.T, err error, want string) {
	t.Helper()
	if f, ok := errors.AsType[*fault.Fault](err); !ok || !strings.Contains(f.Cause, want) {
		t.Errorf("want a fault that says %q, got %v", want, err)
	}
}

func TestARootFilesystemTakesTheHostsPlace(t *testing.T) {
	root, toolchain := filepath.Join(t.TempDir(), "root [1]"), t.TempDir()
	testbed.TinyRoot(t, root, "sh", "cat")
	testbed.Write(t, root, testbed.Files{
		"usr/lib/os-release": "tiny\n", "etc/os-release": testbed.Link("/usr/lib/os-release"),
		"usr/local/share/note": "kept\n", "usr/local/etc/key": "private\n", "etc/shadow": "private\n",
		"etc/php/8/cli/conf.d/dom.ini": "extension=dom.so\nkey=private\n",
	})
	testbed.Write(t, toolchain, testbed.Files{"VERSION": "toolchain\n"})
	rooted, err := box(t).WithRoot(t.Context(), root)
	must(t, err)

	output := sandbox.NewCapture(1000)
	spec := shell(`cat /etc/os-release /usr/local/share/note /usr/local/tool/VERSION /usr/lib/deep/tool/VERSION /usr/local/etc/key /etc/shadow /etc/php/*/cli/conf.d/*
		echo /usr/bin/*; (: >/usr/local/new) || (: >/usr/bin/new) || echo read-only`,
		sandbox.Mount{Source: toolchain, Target: "/usr/local/tool"}, sandbox.Mount{Source: toolchain, Target: "/usr/lib/deep/tool"})
	// A service needs the stage, and that needs libraries which this root lacks.
	spec.Stdout, spec.Services = output, []sandbox.Service{{Name: "idle", Command: ":", Ready: ":", Patience: time.Minute}}
	_, err = rooted.Run(t.Context(), spec)
	if want := "tiny\nkept\ntoolchain\ntoolchain\nextension=dom.so\n/usr/bin/cat /usr/bin/sh\nread-only\n"; err != nil || output.String() != want {
		t.Errorf("%v:\n%s", err, output)
	}

	_, err = rooted.Run(t.Context(), sandbox.Spec{Args: []string{"/usr/bin/env"}})
	requireFault(t, err, "`env` cannot be started in the operator's `rootfs`")
	_, err = rooted.Run(t.Context(), shell(":", sandbox.Mount{Source: "/usr", Target: "/usr"}))
	requireFault(t, err, "`/usr` is part of its own system")
}

func TestAFolderWithNoShellIsNoRootFilesystem(t *testing.T) {
	_, err := box(t).WithRoot(t.Context(), t.TempDir())
	requireFault(t, err, "cannot run a shell")
}
