package java

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/url"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/signed"
	"github.com/fencepost/fencepost/internal/sandbox"
)

const messageMark = "#fencepost "

// channel is the host's end of the class of that name.
type channel struct {
	signed.Lines
	signed.Sequence
	receive func(kind string, fields []string)
	// noise takes all else that the step prints.
	noise *sandbox.Capture
	// broken is set once a line has the mark and not the next message's signature.
	broken bool
}

func newChannel(receive func(kind string, fields []string)) *channel {
	c := &channel{Sequence: signed.Sequence{Key: rand.Text()}, receive: receive, noise: sandbox.NewCapture(stack.MaxStepOutput)}
	c.Each = c.take
	return c
}

// orders returns the step's standard input.
func (c *channel) orders(values url.Values) io.Reader {
	text := bytes.NewBufferString(c.Key + "\n")
	for name, list := range values {
		for _, value := range list {
			text.WriteString(name + " " + url.QueryEscape(value) + "\n")
		}
	}
	return text
}

func (c *channel) take(line []byte) {
	rest, marked := bytes.CutPrefix(line, []byte(messageMark))
	if !marked {
		if len(line) > 0 {
			_, _ = c.noise.Write(append(line, '\n'))
		}
		return
	}
	signature, message, _ := strings.Cut(string(rest), " ")
	if !c.Accept(signature, message) {
		c.broken = true
		return
	}
	fields := strings.Split(message, " ")
	for i := range fields {
		fields[i], _ = url.QueryUnescape(fields[i])
	}
	// The padding spares each receiver from counting its fields.
	c.receive(fields[0], append(fields[1:], "", "", "", "", ""))
}
