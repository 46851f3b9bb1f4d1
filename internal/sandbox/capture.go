package sandbox

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"
)

// Capture keeps the start and the end of a program's output, which is where the
// first error and the summary are. It is safe for concurrent use.
type Capture struct {
	mu                 sync.Mutex
	head, tail         []byte
	headSize, tailSize int
	total              int64
}

// NewCapture returns a Capture that keeps at most maxBytes of what it is given.
func NewCapture(maxBytes int) *Capture {
	return &Capture{headSize: maxBytes / 2, tailSize: maxBytes - maxBytes/2}
}

// Write never fails.
func (c *Capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += int64(len(p))
	n := min(len(p), c.headSize-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, last(p[n:], c.tailSize)...)
	// Sliding only at twice the size keeps many small writes linear.
	if len(c.tail) > 2*c.tailSize {
		c.tail = append(c.tail[:0], last(c.tail, c.tailSize)...)
	}
	return len(p), nil
}

// String returns the output as valid UTF-8. A line in the middle says how much
// was left out, if anything was.
func (c *Capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	head, tail := string(c.head), string(last(c.tail, c.tailSize))
	if c.total == int64(len(head)+len(tail)) {
		return strings.ToValidUTF8(head+tail, "\uFFFD")
	}
	head, tail = trimCutEnd(head), trimCutStart(tail)
	omitted := c.total - int64(len(head)+len(tail))
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[... %d bytes left out ...]\n%s", head, omitted, tail), "\uFFFD")
}

func last(p []byte, n int) []byte { return p[max(0, len(p)-n):] }

// trimCutEnd drops a final character whose last bytes were cut off.
func trimCutEnd(s string) string {
	for i := len(s) - 1; i >= max(0, len(s)-utf8.UTFMax); i-- {
		if utf8.RuneStart(s[i]) && !utf8.FullRuneInString(s[i:]) {
			return s[:i]
		}
	}
	return s
}

// trimCutStart drops what remains of a character whose first bytes were cut off.
func trimCutStart(s string) string {
	for i := 1; i < utf8.UTFMax && s != "" && !utf8.RuneStart(s[0]); i++ {
		s = s[1:]
	}
	return s
}
