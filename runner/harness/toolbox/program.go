package toolbox

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/fencepost/fencepost/internal/sandbox"
)

const (
	programTime    = 2 * time.Minute
	maxArgument    = 100_000 // bytes; Linux refuses one of 128 KiB
	maxStderrBytes = 2000
)

// outcome is how one of the programs behind the file tools ended.
type outcome struct {
	exitCode       int
	output, stderr string
	cut            bool // there was more output
}

// program runs args in the sandbox and keeps the first maxBytes of the output.
func (b *Box) program(ctx context.Context, stdin io.Reader, maxBytes int, args ...string) (outcome, error) {
	stdout, stderr := &head{room: maxBytes}, sandbox.NewCapture(maxStderrBytes)
	result, err := sandboxed(ctx, b.ws.Run, sandbox.Spec{
		Args: args, Stdin: stdin, Stdout: stdout, Stderr: stderr, Limits: sandbox.Limits{Time: programTime},
	})
	out := outcome{result.ExitCode, stdout.kept.String(), strings.TrimSpace(stderr.String()), stdout.cut}
	if result.Exceeded != "" {
		out.stderr = stoppedBy(result.Exceeded)
	}
	return out, err
}

// sandboxed keeps an argument that no program could be started with from ending the job.
func sandboxed(ctx context.Context, run func(context.Context, sandbox.Spec) (sandbox.Result, error), spec sandbox.Spec) (sandbox.Result, error) {
	for _, arg := range spec.Args {
		if len(arg) > maxArgument || strings.ContainsRune(arg, 0) {
			return sandbox.Result{}, mistakef("A path, pattern or command must be under %d bytes and hold no NUL character.", maxArgument)
		}
	}
	return run(ctx, spec)
}

func stoppedBy(limit sandbox.Limit) string { return "Stopped at the limit on " + string(limit) + "." }

// head keeps the start of what it is given, byte for byte.
type head struct {
	kept strings.Builder
	room int
	cut  bool
}

func (h *head) Write(p []byte) (int, error) {
	n := min(len(p), h.room-h.kept.Len())
	h.kept.Write(p[:n])
	h.cut = h.cut || n < len(p)
	return len(p), nil
}

// operand keeps a path from being taken for an option.
func operand(path string) string {
	if strings.HasPrefix(path, "/") {
		return path
	}
	return "./" + path
}
