package javascript

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	tokenLength = 36
	// maxReported bounds all that one run may send. Past it, the run never reports its end.
	maxReported = 256 << 20
)

// message is what the witness sends; see witness/channel.cjs.
type message struct {
	// token is the same for all of a session's messages, and known to no other code in the sandbox.
	token                string
	Kind                 string
	File, Project        string
	Titles, Loaded       []string
	Status, Text, Origin string
}

// channel is a named pipe that a sandbox, which has it on a read-only mount, can write and cannot read.
type channel struct {
	path   string
	writer *os.File // keeps the pipe from ending between one process and the next
	done   chan struct{}
}

// openChannel calls take with each message, from one goroutine, until close returns.
func openChannel(dir string, take func(message)) (*channel, error) {
	c := &channel{path: filepath.Join(dir, rand.Text()), done: make(chan struct{})}
	if err := unix.Mkfifo(c.path, 0o600); err != nil {
		return nil, err
	}
	reader, err := os.OpenFile(c.path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if c.writer, err = os.OpenFile(c.path, os.O_WRONLY, 0); err == nil {
		err = os.Chmod(c.path, 0o200)
	}
	if err != nil {
		return nil, errors.Join(err, reader.Close(), c.writer.Close())
	}
	go func() {
		defer close(c.done)
		readMessages(io.LimitReader(reader, maxReported), take)
		_ = reader.Close()
	}()
	return c, nil
}

// close waits for what is left in the pipe. The sandbox must have ended.
func (c *channel) close() {
	_ = c.writer.Close()
	<-c.done
	_ = os.Remove(c.path)
}

// readMessages joins the lines of each session. A line is a token, then `+` if
// the message goes on or `.` if it ends, then a piece of JSON.
func readMessages(pipe io.Reader, take func(message)) {
	partial := map[string][]byte{}
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		line := lines.Bytes()
		if len(line) <= tokenLength {
			continue
		}
		m := message{token: string(line[:tokenLength])}
		text := append(partial[m.token], line[tokenLength+1:]...)
		if partial[m.token] = text; line[tokenLength] == '+' {
			continue
		}
		if delete(partial, m.token); json.Unmarshal(text, &m) == nil {
			take(m)
		}
	}
}
