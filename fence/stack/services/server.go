package services

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// server says how to find one of the host's servers.
type server struct {
	title    string
	programs []string // its names on a PATH
	folders  string   // shell patterns of where distributions put it, off the PATH
	packaged string   // Debian's package
}

// findScript prints the server's path and then its version. It keeps the name
// that it was found by, since Redis chooses what to be by that.
const findScript = `
folders=$1; shift
for name; do
	found=$(command -v "$name" || for folder in $folders; do [ ! -x "$folder/$name" ] || echo "$folder/$name"; done | sort -V | tail -n 1)
	[ -n "$found" ] || continue
	folder=$(dirname "$(readlink -f "$found")")
	[ ! -x "$folder/$name" ] || found=$folder/$name
	echo "$found"
	exec "$found" --version
done
exit 1`

// find asks a sandbox, so that a root filesystem's server is found as the host's would be.
func (s server) find(ctx context.Context, host *stack.Host) (program string, tools stack.Tools, err error) {
	tools = s.outsideTheSystem()
	output, ok, err := run(ctx, host, tools, sandbox.Spec{Args: slices.Concat([]string{"sh", "-c", findScript, "sh", s.folders}, s.programs)})
	switch {
	case err != nil:
		return "", tools, err
	case !ok && output == "":
		return "", tools, fault.New("The tests need %s, and the host has no `%s`.", s.title, s.programs[0]).
			Then("Install it on the host, or in its `rootfs` if it has one; Debian's package is `%s`. It need not be running.", s.packaged)
	case !ok:
		return "", tools, fault.New("The host's `%s` does not run in the sandbox.", s.programs[0]).Then("%s", s.remedy()).With(output)
	}
	program, tools.Version, _ = strings.Cut(strings.TrimSpace(output), "\n")
	if tools.Path = nil; filepath.Dir(program) != "/usr/bin" {
		tools.Path = []string{filepath.Dir(program)} // for its clients
	}
	return program, tools, nil
}

// outsideTheSystem mounts an installation that is on the host's PATH and that sandboxes would not see.
func (s server) outsideTheSystem() stack.Tools {
	home, _ := os.UserHomeDir()
	for _, name := range s.programs {
		found, err := exec.LookPath(name)
		if err == nil {
			found, err = filepath.EvalSymlinks(found)
		}
		bin := filepath.Dir(found)
		prefix := filepath.Dir(bin)
		// Only a folder that is an installation is shown, never one that holds a person's files.
		private := stack.Within(home, prefix) || prefix == filepath.Join(home, ".local")
		if err == nil && filepath.Base(bin) == "bin" && prefix != "/" && !stack.Within(prefix, "/usr") && !private {
			return stack.Tools{Mounts: []sandbox.Mount{{Source: prefix, Target: prefix}}, Path: []string{bin}}
		}
	}
	return stack.Tools{}
}

func (s server) remedy() string {
	return "Ask the operator to repair " + s.title + " on the host; Debian's package `" + s.packaged + "` is known to work."
}

// run runs a step that sees nothing of any repository.
func run(ctx context.Context, host *stack.Host, tools stack.Tools, spec sandbox.Spec) (output string, ok bool, err error) {
	capture := sandbox.NewCapture(stack.MaxStepOutput)
	spec.Stdout, spec.Stderr, spec.Limits = capture, capture, host.Limits
	spec.Path, spec.Mounts = tools.Path, slices.Concat(tools.Mounts, spec.Mounts)
	result, err := host.Sandbox.Run(ctx, spec)
	return capture.String(), result.ExitCode == 0, err
}
