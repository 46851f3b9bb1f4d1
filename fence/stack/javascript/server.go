package javascript

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// stopGrace is how long a run that has shown enough may take to end by itself, which spares starting the runner again.
const stopGrace = 2 * time.Second

// order is the Order of witness/orders.cjs.
type order struct {
	File      string   `json:"file"`
	Pattern   string   `json:"pattern,omitempty"`
	Rewritten []string `json:"rewritten,omitempty"`
}

// server is a sandbox in which Jest or Vitest has started, and runs one file afresh for each order.
type server struct {
	orders *os.File
	idle   chan struct{}
	ended  chan struct{}
	cancel context.CancelFunc
	// scripts are those that can be blanked. A runner that has loaded one itself would keep it beside its blank.
	scripts []string

	mu      sync.Mutex
	results *results // of the order under way
}

func (b *build) serve(ctx context.Context, s *suite, mounts []sandbox.Mount) (_ *server, err error) {
	pipe := filepath.Join(b.dir, rand.Text())
	if err := unix.Mkfifo(pipe, 0o600); err != nil {
		return nil, err
	}
	v := &server{idle: make(chan struct{}, 1), ended: make(chan struct{})}
	for _, mount := range mounts {
		v.scripts = append(v.scripts, inRepository(mount.Target))
	}
	if v.orders, err = os.OpenFile(pipe, os.O_RDWR, 0); err != nil {
		return nil, err
	}
	ctx, v.cancel = context.WithCancel(ctx)
	go func() {
		defer close(v.ended)
		// However it fails, its runs show nothing, and the blanks get builds of their own.
		_, _, _ = b.start(ctx, s, s.runner.command(s.pkg.dir, nil), v.take, append(mounts, sandbox.Mount{Source: pipe, Target: ordersPipe}))
	}()
	return v, nil
}

func (v *server) take(m message) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if m.Kind == "idle" {
		v.results = nil
		if slices.ContainsFunc(m.Loaded, func(file string) bool { return slices.Contains(v.scripts, inRepository(file)) }) {
			v.cancel()
			return
		}
		select {
		case v.idle <- struct{}{}:
		default:
		}
	} else if v.results != nil {
		v.results.take(m)
	}
}

// run reports whether the order was carried out. If not, the server must be stopped.
func (v *server) run(ctx context.Context, asked order, into *results) bool {
	v.mu.Lock()
	v.results = into
	v.mu.Unlock()
	go func() { _ = json.NewEncoder(v.orders).Encode(asked) }()
	if v.awaitIdle(ctx) {
		return true
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	return v.awaitIdle(grace)
}

func (v *server) awaitIdle(ctx context.Context) bool {
	select {
	case <-v.idle:
		return true
	case <-v.ended:
	case <-ctx.Done():
	}
	return false
}

func (v *server) stop() {
	v.cancel()
	<-v.ended
	_ = v.orders.Close()
}
