package python

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/signed"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// stopGrace is how long a run that has shown enough may take to end by itself, which spares starting the runner again.
const stopGrace = 2 * time.Second

// switched runs tests in forks of one runner that has loaded nothing of the repository's, one run at a time.
type switched struct {
	*build
	ctx context.Context // outlasts a run

	server  *forkServer
	blanks  []*stack.Emptied
	blanked []*stack.Emptied // those that may be on disk
}

func (p *project) BuildSwitched(ctx context.Context, tree stack.Tree, _ []stack.Unit, blanks []*stack.Emptied) (stack.Switched, error) {
	if len(p.host.Services) > 0 {
		return nil, nil // each run is to find them fresh
	}
	if p.CollectStatic != nil || changesNativeCode(tree) {
		return nil, nil
	}
	b, err := p.newBuild(ctx, tree)
	if err != nil {
		return nil, err
	}
	return &switched{build: b, ctx: ctx, blanks: blanks}, nil
}

func (p *project) RewritesScripts() {}

// order is the witness's Order.
type order struct {
	Key   string            `json:"key"`
	Only  []string          `json:"only"`
	Write map[string][]byte `json:"write"`
}

func (s *switched) RunWith(ctx context.Context, blank *stack.Emptied, _ stack.Unit, only []string, report func(stack.Event)) (stack.Process, error) {
	asked := order{Key: rand.Text(), Only: only, Write: map[string][]byte{}}
	for _, earlier := range s.blanked {
		asked.Write[path.Join(stack.Checkout, earlier.Path)] = earlier.Text
	}
	restored := len(s.blanked)
	if blank != nil {
		s.blanked, asked.Write[path.Join(stack.Checkout, blank.Path)] = append(s.blanked, blank), stack.Apply(blank.Text, blank.Edits)
	}
	if s.server == nil {
		s.server = s.serve()
	}
	reader := newReader(s.build, plan{Key: asked.Key, Only: only}, report)
	if s.server.run(ctx, asked, reader) {
		s.blanked = s.blanked[restored:] // only now is it sure that the order was read
	} else {
		s.server.stop()
		s.server = nil
	}
	return reader.finish(sandbox.Result{}, ""), nil
}

func (s *switched) Writes(name string) bool {
	return stack.HasPart(name, "__pycache__", ".pytest_cache") || slices.ContainsFunc(s.blanks, func(blank *stack.Emptied) bool { return blank.Path == name })
}

func (s *switched) Close() {
	if s.server != nil {
		s.server.stop()
	}
}

// forkServer is the sandbox in which that runner waits for orders.
type forkServer struct {
	orders *io.PipeWriter
	idle   []byte // the line that follows each run
	ended  chan struct{}
	cancel context.CancelFunc

	mu      sync.Mutex
	reader  *reader
	runOver chan struct{}
}

func (s *switched) serve() *forkServer {
	asked := s.plan(nil)
	asked.Idle = rand.Text()
	first, _ := json.Marshal(asked) // it holds only strings
	input, orders := io.Pipe()
	ctx, cancel := context.WithCancel(s.ctx)
	server := &forkServer{orders: orders, idle: []byte(asked.Idle), ended: make(chan struct{}), cancel: cancel}
	go func() {
		defer close(server.ended)
		defer func() { _ = input.Close() }()
		// However it fails, the runs show nothing, and the blanks get builds of their own.
		_, _ = s.host.RunTests(ctx, s.tree.Dir, s.step(io.MultiReader(bytes.NewReader(append(first, '\n')), input), &signed.Lines{Each: server.read}, nil))
	}()
	return server
}

func (f *forkServer) read(line []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.reader == nil:
	case bytes.Equal(line, f.idle):
		f.reader = nil
		close(f.runOver)
	default:
		f.reader.read(line)
	}
}

// run reports whether the server is fit for another order.
func (f *forkServer) run(ctx context.Context, asked order, to *reader) bool {
	over := make(chan struct{})
	f.mu.Lock()
	f.reader, f.runOver = to, over
	f.mu.Unlock()
	go func() { _ = json.NewEncoder(f.orders).Encode(asked) }()
	select {
	case <-over:
		return true
	case <-f.ended:
		return false
	case <-ctx.Done():
	}
	select {
	case <-over:
		return true
	case <-f.ended:
	case <-time.After(stopGrace):
	}
	return false
}

func (f *forkServer) stop() {
	f.cancel()
	_ = f.orders.Close()
	<-f.ended
}
