package rust

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// maxPending bounds what is kept of output that has not been understood yet.
const maxPending = 64 << 10

// outcome is one result, as Rust's test runner prints it.
type outcome struct {
	name         string
	status       stack.Status
	expectsPanic bool
	output       string
}

// libtestReader reads what the standard test runner prints.
//
// A program's tests run one at a time, in a known order. Each result is then the
// last word before the next test's name, whatever the test itself has printed.
// Doctests run side by side, with their output held back, and have a line each.
type libtestReader struct {
	report func(outcome)
	queue  []string // the tests yet to start
	// running is the test whose result is awaited, if any.
	running *outcome
	pending []byte
	all     *sandbox.Capture

	// failure is the test whose output is being repeated, after the last has run.
	failure *outcome
	ended   map[string]bool
	// started and finished count the runner's first and last lines.
	started, finished int
}

func newLibtestReader(order []string, report func(outcome)) *libtestReader {
	return &libtestReader{report: report, queue: slices.Clone(order), ended: map[string]bool{}, all: sandbox.NewCapture(stack.MaxStepOutput)}
}

var (
	statuses    = map[string]stack.Status{"ok": stack.Passed, "FAILED": stack.Failed, "ignored": stack.Skipped}
	resultWord  = regexp.MustCompile(`(?s)(?:^(ignored)(?:, .*)?|(ok|FAILED))\n$`)
	looseResult = regexp.MustCompile(`(?s).*(ok|FAILED|ignored)`)
	afterTheEnd = regexp.MustCompile(`\n\n(failures:\n|test result: )`)
	resultLine  = regexp.MustCompile(`^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ok|FAILED|ignored)`)
	failureLine = regexp.MustCompile(`^---- (.+) stdout ----$`)
	startLine   = regexp.MustCompile(`^running \d+ tests?$`)
)

func (r *libtestReader) Write(data []byte) (int, error) {
	_, _ = r.all.Write(data)
	r.pending = append(r.pending, data...)
	for len(r.queue) > 0 && r.startNext() {
	}
	if len(r.queue) == 0 && r.running != nil {
		if at := afterTheEnd.FindIndex(r.pending); at != nil {
			r.endRunning(r.pending[:at[0]+1])
			r.pending = r.pending[at[0]+1:]
		}
	}
	if len(r.queue) == 0 && r.running == nil {
		end := bytes.LastIndexByte(r.pending, '\n') + 1
		for line := range strings.Lines(string(r.pending[:end])) {
			r.readLine(strings.TrimSuffix(line, "\n"))
		}
		r.pending = r.pending[end:]
	}
	r.pending = r.pending[max(0, len(r.pending)-maxPending):]
	return len(data), nil
}

func (r *libtestReader) startNext() bool {
	for _, mode := range []string{"", " - should panic"} {
		if before, after, found := bytes.Cut(r.pending, []byte("test "+r.queue[0]+mode+" ... ")); found {
			r.endRunning(before)
			r.running, r.queue, r.pending = &outcome{name: r.queue[0], status: stack.Running, expectsPanic: mode != ""}, r.queue[1:], after
			r.report(*r.running)
			return true
		}
	}
	return false
}

func (r *libtestReader) endRunning(printed []byte) {
	if r.running == nil {
		return
	}
	found := resultWord.FindSubmatch(printed)
	if found == nil {
		found = looseResult.FindSubmatch(printed) // a process that a test left behind has printed in between
	}
	if found != nil {
		r.running.status = statuses[string(bytes.Join(found[1:], nil))]
		r.ended[r.running.name] = true
		r.report(*r.running)
	}
	r.running = nil
}

func (r *libtestReader) readLine(line string) {
	header := failureLine.FindStringSubmatch(line)
	switch result := resultLine.FindStringSubmatch(line); {
	case header != nil && r.ended[header[1]]: // it failed, whatever its own output made it seem
		r.endFailure()
		r.failure = &outcome{name: header[1], status: stack.Failed}
	case r.failure != nil && line != "failures:":
		// The end is what tells, as it holds the panic.
		r.failure.output += line + "\n"
		r.failure.output = r.failure.output[max(0, len(r.failure.output)-stack.MaxTestOutput):]
	case strings.HasPrefix(line, "test result: "):
		r.finished++
	case startLine.MatchString(line):
		r.started++
	case result != nil:
		r.ended[result[1]] = true
		r.report(outcome{name: result[1], status: statuses[result[2]]})
	default:
		r.endFailure()
	}
}

var backtraceHint = regexp.MustCompile("(?m)^note: run with `RUST_BACKTRACE=1`.*\n")

func (r *libtestReader) endFailure() {
	if r.failure != nil {
		r.failure.output = strings.TrimSpace(strings.ToValidUTF8(backtraceHint.ReplaceAllString(r.failure.output, ""), ""))
		r.report(*r.failure)
		r.failure = nil
	}
}
