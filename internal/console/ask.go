package console

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

var answers = sync.OnceValue(func() *bufio.Reader { return bufio.NewReader(os.Stdin) })

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// InputIsTerminal reports whether a person can type an answer.
func InputIsTerminal() bool { return isTerminal(os.Stdin) }

// Interactive reports whether a person can see all that the command says, and answer it.
func (c *Console) Interactive() bool {
	return InputIsTerminal() && isTerminal(c.stderr) && (c.json || isTerminal(os.Stdout))
}

// Ask returns a line of standard input, trimmed. It reports false at the end of the input, or of ctx.
func (c *Console) Ask(ctx context.Context, prompt string) (line string, answered bool) {
	if ctx.Err() != nil {
		return "", false
	}
	line = c.hear(ctx, prompt, func() (string, error) { return answers().ReadString('\n') })
	if !InputIsTerminal() || !strings.HasSuffix(line, "\n") { // nothing echoed the line's end
		_, _ = fmt.Fprintln(c.stderr)
	}
	return strings.TrimSpace(line), line != ""
}

// AskSecret returns a line that is not echoed. With no terminal it asks nothing, and returns "".
func (c *Console) AskSecret(ctx context.Context, prompt string) string {
	stdin := int(os.Stdin.Fd())
	state, err := term.GetState(stdin)
	if err != nil {
		return ""
	}
	line := c.hear(ctx, prompt, func() (string, error) {
		typed, err := term.ReadPassword(stdin)
		return string(typed), err
	})
	_ = term.Restore(stdin, state) // after an interruption, echo would stay off
	_, _ = fmt.Fprintln(c.stderr)
	return strings.TrimSpace(line)
}

// hear returns what is read, or nothing if ctx ends first.
func (c *Console) hear(ctx context.Context, prompt string, read func() (string, error)) string {
	c.Warn("")
	_, _ = fmt.Fprint(c.stderr, prompt)
	heard := make(chan string, 1)
	go func() {
		line, _ := read()
		heard <- line
	}()
	select {
	case line := <-heard:
		return line
	case <-ctx.Done():
		return ""
	}
}

// Confirm asks a question. Anything but yes is no, the end of the input too.
func (c *Console) Confirm(ctx context.Context, question string) bool {
	said, _ := c.Ask(ctx, question+" [y/N] ")
	return strings.EqualFold(said, "y") || strings.EqualFold(said, "yes")
}
