// Package console is a command's voice: results on standard output, and
// progress on standard error, live when that is a terminal. It also hears answers.
package console

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"
)

// Console is safe for concurrent use.
type Console struct {
	json   bool
	stdout io.Writer
	stderr *os.File
	live   bool

	mu      sync.Mutex
	doing   string
	since   time.Time
	redraws *time.Timer
}

// New returns a console. With asJSON, standard output gets one JSON object and nothing else.
func New(asJSON bool) *Console {
	// Nothing is ever coloured. Whoever sets NO_COLOR gets no other escape sequence either.
	live := isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" && os.Getenv("NO_COLOR") == ""
	return &Console{json: asJSON, stdout: os.Stdout, stderr: os.Stderr, live: live}
}

// Progress says what is happening now. The line may hold untrusted text.
func (c *Console) Progress(line string) {
	line = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, line)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.live {
		_, _ = fmt.Fprintln(c.stderr, line)
		return
	}
	c.settle()
	c.doing, c.since = line, time.Now()
	c.draw()
}

const clearLine = "\r\x1b[K"

// draw shows the current step with its running time, and sets itself to do so again.
func (c *Console) draw() {
	if c.doing == "" {
		return
	}
	// With wrapping off, a long line can still be drawn over.
	_, _ = fmt.Fprintf(c.stderr, "%s\x1b[?7l%5.1fs  %s\x1b[?7h", clearLine, time.Since(c.since).Seconds(), c.doing)
	if c.redraws == nil {
		c.redraws = time.AfterFunc(time.Hour, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.draw()
		})
	}
	c.redraws.Reset(100 * time.Millisecond)
}

// settle leaves the current step on the screen, with the time that it took.
func (c *Console) settle() {
	if c.doing != "" {
		c.draw()
		_, _ = fmt.Fprintln(c.stderr)
		c.doing = ""
	}
}

// Say shows finished text: on standard output, unless that is kept for JSON.
func (c *Console) Say(text string) {
	if c.json {
		c.Warn(text)
	} else {
		c.write(c.stdout, text)
	}
}

// Warn shows finished text on standard error.
func (c *Console) Warn(text string) { c.write(c.stderr, text) }

func (c *Console) write(to io.Writer, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settle()
	if text != "" {
		_, _ = fmt.Fprintln(to, strings.TrimRight(text, "\n"))
	}
}

// Result gives a command's result in the form that was asked for.
func (c *Console) Result(value any, text string) error {
	if !c.json {
		c.Say(text)
		return nil
	}
	c.Warn("")
	return json.NewEncoder(c.stdout).Encode(value)
}
