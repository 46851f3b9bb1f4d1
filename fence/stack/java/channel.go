package java

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

const (
	messageMark = "#fencepost "
	// maxLine is far above the longest message. More than this on one line is noise.
	maxLine = 1 << 20
)

// channel is the host's end of the class of that name.
type channel struct {
	key     string
	receive func(kind string, fields []string)
	// noise takes all else that the step prints.
	noise *sandbox.Capture
	// broken is set once a line has the mark and not the next message's signature.
	broken   bool
	received int
	line     []byte
}

func newChannel(receive func(kind string, fields []string)) *channel {
	return &channel{key: rand.Text(), receive: receive, noise: sandbox.NewCapture(stack.MaxStepOutput)}
}

// orders returns the step's standard input.
func (c *channel) orders(values url.Values) io.Reader {
	text := bytes.NewBufferString(c.key + "\n")
	for name, list := range values {
		for _, value := range list {
			text.WriteString(name + " " + url.QueryEscape(value) + "\n")
		}
	}
	return text
}

func (c *channel) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		if c.line = append(c.line, part...); part[len(part)-1] == '\n' || len(c.line) > maxLine {
			c.take(string(c.line))
			c.line = c.line[:0]
		}
	}
	return len(data), nil
}

func (c *channel) take(line string) {
	signed, marked := strings.CutPrefix(strings.TrimSuffix(line, "\n"), messageMark)
	if !marked {
		if line != "\n" {
			_, _ = io.WriteString(c.noise, line)
		}
		return
	}
	signature, message, _ := strings.Cut(signed, " ")
	want := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %s %s", c.received, message, c.key)))
	if signature != strings.TrimLeft(want, "0") {
		c.broken = true
		return
	}
	c.received++
	fields := strings.Split(message, " ")
	for i := range fields {
		fields[i], _ = url.QueryUnescape(fields[i])
	}
	// The padding spares each receiver from counting its fields.
	c.receive(fields[0], append(fields[1:], "", "", "", "", ""))
}
