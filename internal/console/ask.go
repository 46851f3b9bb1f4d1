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

// Interactive reports whether a person can see all that the command says, and answer it.
func (c *Console) Interactive() bool {
	return isTerminal(os.Stdin) && isTerminal(c.stderr) && (c.json || isTerminal(os.Stdout))
}

// Ask returns a line of standard input, trimmed. It reports false at the end of the input, or of ctx.
func (c *Console) Ask(ctx context.Context, prompt string) (line string, answered bool) {
	if ctx.Err() != nil {
		return "", false
	}
	c.Warn("")
	_, _ = fmt.Fprint(c.stderr, prompt)
	read := make(chan string, 1)
	go func() {
		line, _ := answers().ReadString('\n')
		read <- line
	}()
	select {
	case line = <-read:
	case <-ctx.Done():
	}
	if !isTerminal(os.Stdin) || !strings.HasSuffix(line, "\n") { // nothing echoed the line's end
		_, _ = fmt.Fprintln(c.stderr)
	}
	return strings.TrimSpace(line), line != ""
}

// Confirm asks a question. Anything but yes is no, the end of the input too.
func (c *Console) Confirm(ctx context.Context, question string) bool {
	said, _ := c.Ask(ctx, question+" [y/N] ")
	return strings.EqualFold(said, "y") || strings.EqualFold(said, "yes")
}
