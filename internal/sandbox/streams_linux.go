package sandbox

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"sync/atomic"
)

// streams connects a step to its caller's streams. It always does so through
// pipes: given a file of the host, a step could reopen it or change its mode.
type streams struct {
	stdout, stderr io.Writer
	complaint      *Capture // standard error, in case it is bubblewrap that speaks
	left           atomic.Int64
	stop           context.CancelCauseFunc
}

func newStreams(spec Spec, stop context.CancelCauseFunc) *streams {
	s := &streams{complaint: NewCapture(messageSize), stop: stop}
	s.left.Store(spec.Limits.Output)
	s.stdout, s.stderr = &meter{s, orDiscard(spec.Stdout)}, &meter{s, io.MultiWriter(s.complaint, orDiscard(spec.Stderr))}
	if spec.Stdout != nil && reflect.ValueOf(spec.Stdout).Comparable() && spec.Stdout == spec.Stderr {
		s.stdout = s.stderr
	}
	return s
}

func orDiscard(w io.Writer) io.Writer {
	if w == nil {
		return io.Discard
	}
	return w
}

// meter is one pipe's share of the output limit.
type meter struct {
	*streams
	to io.Writer
}

func (m *meter) Write(p []byte) (int, error) {
	size := int64(len(p))
	allowed := min(size, max(0, m.left.Add(-size)+size))
	if allowed < size {
		m.stop(exceeded(OutputLimit))
	}
	if allowed > 0 {
		if _, err := m.to.Write(p[:allowed]); err != nil {
			m.stop(fmt.Errorf("deliver the step's output: %w", err))
			return 0, err
		}
	}
	return len(p), nil
}

// feed copies input to the step in the background. The step need not read it all.
func (s *streams) feed(stdin io.WriteCloser, input io.Reader) {
	go func() {
		defer func() { _ = stdin.Close() }()
		for buffer := make([]byte, 32<<10); input != nil; {
			n, err := input.Read(buffer)
			if _, unwanted := stdin.Write(buffer[:n]); unwanted != nil || err == io.EOF {
				return
			}
			if err != nil {
				s.stop(fmt.Errorf("read the step's input: %w", err))
				return
			}
		}
	}()
}
