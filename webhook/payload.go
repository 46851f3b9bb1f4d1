package webhook

import (
	"errors"
	"io"
	"sync"

	"golang.org/x/sync/semaphore"
)

// A payload has to be read before its signature can be checked, so anyone can
// make the server hold one. Each may take ownMemory, which nearly all real ones
// fit in; whatever they need beyond that comes out of sharedMemory, and only as
// the bytes arrive. A flood of large payloads thus cannot shut out small ones.
const (
	firstBuffer  = 16 << 10
	ownMemory    = 64 << 10
	sharedMemory = 64 << 20
)

var errNoMemory = errors.New("the memory for large payloads is in use")

var firstBuffers = sync.Pool{New: func() any { return new([firstBuffer]byte) }}

// payload is a request's body, held within those limits.
type payload struct {
	shared   *semaphore.Weighted
	keep     bool   // false: read only for the signature's sake
	data     []byte // good until release
	first    *[firstBuffer]byte
	borrowed int64
}

func (p *payload) read(r io.Reader) error {
	if !p.keep {
		_, err := io.Copy(io.Discard, r)
		return err
	}
	p.first = firstBuffers.Get().(*[firstBuffer]byte)
	p.data = p.first[:0]
	for {
		if len(p.data) == cap(p.data) && !p.grow() {
			return errNoMemory
		}
		n, err := r.Read(p.data[len(p.data):cap(p.data)])
		p.data = p.data[:len(p.data)+n]
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (p *payload) grow() bool {
	size := 2 * cap(p.data)
	if more := int64(size-ownMemory) - p.borrowed; more > 0 {
		if !p.shared.TryAcquire(more) {
			return false
		}
		p.borrowed += more
	}
	p.data = append(make([]byte, 0, size), p.data...)
	return true
}

func (p *payload) release() {
	if p.first != nil {
		firstBuffers.Put(p.first)
	}
	p.shared.Release(p.borrowed)
}
