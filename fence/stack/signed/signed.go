// Package signed is the host's end of a witness that shares its output with
// delivered code. The witness is given a key before that code loads, and signs what it says.
package signed

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
)

// Sign returns a claim's signature: the SHA-256, in hex, of the claim, a space and the key.
func Sign(key, claim string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(claim+" "+key)))
}

// Sequence checks messages that are signed with their number, so that none can be added, repeated or kept back.
type Sequence struct {
	Key      string
	accepted int
}

// Accept reports whether message is the next. Its signature may lack its leading zeros.
func (s *Sequence) Accept(signature, message string) bool {
	if strings.TrimLeft(signature, "0") != strings.TrimLeft(Sign(s.Key, fmt.Sprintf("%d %s", s.accepted, message)), "0") {
		return false
	}
	s.accepted++
	return true
}

// maxLine is far above the longest message. The rest of a longer line is dropped.
const maxLine = 1 << 20

// Lines is a writer that calls Each with every line, less its end. The bytes are good only during that call.
type Lines struct {
	Each    func(line []byte)
	pending []byte
}

func (l *Lines) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		text, ends := bytes.CutSuffix(part, []byte("\n"))
		if l.pending = append(l.pending, text[:min(len(text), maxLine-len(l.pending))]...); ends {
			l.Each(l.pending)
			l.pending = l.pending[:0]
		}
	}
	return len(data), nil
}
