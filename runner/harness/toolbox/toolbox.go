// Package toolbox holds the tools that the host runs for a model: those that read, edit and
// run in the sandbox, and those that end a turn. The built-in harness offers all of them, and
// an outside program gets the ones that it lacks.
package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
)

const (
	maxOutputBytes = 30_000
	maxLabelRunes  = 100
)

// Box is the tools of one role, for one turn. It is not safe for concurrent use.
type Box struct {
	ws          harness.Workspace
	role        harness.Role
	outputLimit int
	tested      string         // the tree that the turn began with, or that the suite last ran on
	ending      *harness.Reply // set by one of the role's endings
}

// Open begins a turn for a model whose context holds that many tokens.
func Open(ctx context.Context, ws harness.Workspace, role harness.Role, contextTokens int64) (b *Box, err error) {
	b = &Box{ws: ws, role: role, outputLimit: int(min(maxOutputBytes, contextTokens/3))}
	b.tested, err = b.tree(ctx)
	return b, err
}

// OutputLimit is how many bytes one result may hold: about a ninth of a small context.
func (b *Box) OutputLimit() int { return b.outputLimit }

// Ending returns how the model ended its turn, or nil if it has yet to.
func (b *Box) Ending() *harness.Reply { return b.ending }

// Result is what the model is told of a call.
type Result struct {
	Text   string
	Failed bool
	Ran    bool // the call was well formed, and came within the turn
}

// TurnOver answers a call that comes too late.
var TurnOver = Result{Text: "Not run: your turn had already ended.", Failed: true}

// mistake is a failure that the model is told of and can correct.
type mistake string

func (m mistake) Error() string { return string(m) }

func mistakef(format string, args ...any) error { return mistake(fmt.Sprintf(format, args...)) }

// Perform runs one call. An error is the host's own, and ends the turn.
func (b *Box) Perform(ctx context.Context, call gateway.Call) (Result, error) {
	if b.ending != nil {
		return TurnOver, nil
	}
	t, args, err := parse(toolsOf(b.role), call)
	result := Result{Ran: err == nil}
	if err == nil {
		result.Text, err = t.run(b, ctx, args)
	}
	if err == nil && t.edits {
		err = b.checkpoint(ctx)
	}
	result.Failed = err != nil
	if told, other := b.tell(err); told != "" {
		result.Text, err = told, other
	}
	return result, err
}

// tell parts what the model is to be told from what ends the turn.
func (b *Box) tell(err error) (string, error) {
	if slip, ok := errors.AsType[mistake](err); ok {
		return harness.Clip(string(slip), b.outputLimit), nil
	}
	return "", err
}

func (b *Box) checkpoint(ctx context.Context) error {
	if b.role == harness.Reviewer {
		return nil
	}
	reverted, err := b.ws.Checkpoint(ctx)
	if reverted != "" && err == nil {
		return mistake(reverted)
	}
	return err
}

// BeforeWrite returns why a program's own tool may not write a file, or "". With scratch
// set, a file outside the checkout may be written.
func (b *Box) BeforeWrite(ctx context.Context, name string, scratch bool) (string, error) {
	switch {
	case b.ending != nil:
		return TurnOver.Text, nil
	case b.role == harness.Reviewer:
		return "Refused: a reviewer changes nothing.", nil
	}
	_, err := b.writable(ctx, name)
	if scratch && errors.Is(err, errOutside) {
		return "", nil
	}
	return b.tell(err)
}

// AfterChange returns what the model must be told once a program's own tool may have changed the checkout.
func (b *Box) AfterChange(ctx context.Context) (string, error) {
	if err := b.checkpoint(ctx); err != nil {
		return b.tell(err)
	}
	warning, err := b.breachWarning(ctx)
	return strings.TrimSpace(warning), err
}

// Changes lists the changed files, briefly.
func (b *Box) Changes(ctx context.Context) (string, error) {
	status, err := b.program(ctx, nil, b.outputLimit/8, "git", "status", "--short")
	return strings.TrimRight(status.output, "\n"), err
}

// Label names a call in one short, printable line.
func Label(call gateway.Call) string {
	var subject string
	for _, argument := range gjson.GetMany(call.Arguments, "command", "pattern", "path", "file_path", "glob", "test") {
		subject = cmp.Or(subject, argument.Str)
	}
	text := call.Name + " " + subject
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return shorten(strings.Join(words, " "), maxLabelRunes)
}

func shorten(line string, maxRunes int) string {
	if short := fmt.Sprintf("%.*s", maxRunes, line); len(short) < len(line) {
		return short + "…"
	}
	return line
}
