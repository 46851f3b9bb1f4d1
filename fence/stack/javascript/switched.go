package javascript

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// switched runs single test files, with each blank mounted over its script.
type switched struct {
	*build
	ctx    context.Context // outlasts a run
	blanks []*stack.Emptied

	mu   sync.Mutex
	idle []*rig // the longest unused first
}

// rig is what one run at a time needs: its own copy of each script that can be blanked, and its runner.
type rig struct {
	suite  *suite
	copies map[string]string // the file on the host, by the script's path
	on     *stack.Emptied
	server *server
	unfit  bool // its runner did not come to take orders
}

func (p *project) BuildSwitched(ctx context.Context, tree stack.Tree, units []stack.Unit, blanks []*stack.Emptied) (stack.Switched, error) {
	// Each run is to find services fresh, and each blank to go through the build.
	if len(p.host.Services) > 0 || !slices.ContainsFunc(units, func(unit stack.Unit) bool { return !p.needsBuild(p.suites[unit.Name]) }) {
		return nil, nil
	}
	b, err := p.build(ctx, tree, nil)
	if err != nil {
		return nil, err
	}
	return &switched{build: b, ctx: ctx, blanks: blanks}, nil
}

func (p *project) RewritesScripts() {}

func (s *switched) RunWith(ctx context.Context, blank *stack.Emptied, unit stack.Unit, only []string, report func(stack.Event)) (stack.Process, error) {
	if s.project.needsBuild(s.project.suites[unit.Name]) {
		return stack.Process{}, nil
	}
	r, err := s.borrow(s.project.suites[unit.Name])
	if err != nil {
		return stack.Process{}, err
	}
	defer s.giveBack(r)
	results := newResults(ctx, s.build, r.suite, only, report)
	run := s.runByOrder
	if r.suite.runner.kind == nodeTest {
		run = s.runByNode
	}
	for _, file := range results.wantedFiles() {
		if ended, err := run(ctx, r, blank, file, results); !ended || ctx.Err() != nil {
			return stack.Process{}, err
		}
	}
	results.finished = true
	return results.finish(sandbox.Result{}, ""), nil
}

// runByNode starts a process for the file, as node:test always does.
func (s *switched) runByNode(ctx context.Context, r *rig, blank *stack.Emptied, file *testFile, into *results) (ended bool, err error) {
	line, ok := r.suite.runner.nodeOnFile(r.suite.pkg.dir, file.Path, into.patternFor(file))
	if _, err := r.switchTo(blank); err != nil || !ok {
		return false, err
	}
	result, _, err := s.start(ctx, r.suite, line, into.take, r.mounts())
	return err == nil && result.Exceeded == "", err
}

func (s *switched) runByOrder(ctx context.Context, r *rig, blank *stack.Emptied, file *testFile, into *results) (ended bool, err error) {
	if r.server == nil && !r.unfit {
		// The runner's configuration may import the scripts.
		if _, err := r.switchTo(nil); err != nil {
			return false, err
		}
		if r.server, err = s.serve(s.ctx, r.suite, r.mounts()); err != nil {
			return false, err
		}
		resume := stack.Pause(ctx)
		r.unfit = !r.server.awaitIdle(ctx)
		resume()
	}
	rewritten, err := r.switchTo(blank)
	asked := order{File: path.Join(stack.Checkout, file.Path), Pattern: into.patternFor(file), Rewritten: rewritten}
	if ended = err == nil && !r.unfit && r.server.run(ctx, asked, into); !ended {
		r.stop()
	}
	return ended, err
}

func (s *switched) borrow(wanted *suite) (*rig, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.idle, func(r *rig) bool { return r.suite == wanted }); i >= 0 {
		r := s.idle[i]
		s.idle = slices.Delete(s.idle, i, i+1)
		return r, nil
	}
	dir, err := os.MkdirTemp(s.dir, "scripts-")
	if err != nil {
		return nil, err
	}
	r := &rig{suite: wanted, copies: map[string]string{}}
	for _, blank := range s.blanks {
		r.copies[blank.Path] = filepath.Join(dir, stack.Digest(blank.Path))
		if err := os.WriteFile(r.copies[blank.Path], blank.Text, 0o700); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// giveBack keeps only as many runners waiting as can run at once.
func (s *switched) giveBack(r *rig) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.idle = append(s.idle, r); len(s.idle) > runtime.NumCPU() {
		s.idle[0].stop()
		s.idle = s.idle[1:]
	}
}

func (s *switched) Writes(name string) bool { return isInstalled(name) }

func (s *switched) Close() {
	for _, r := range s.idle {
		r.stop()
	}
	s.build.Close()
}

func (r *rig) mounts() (mounts []sandbox.Mount) {
	for script, file := range r.copies {
		mounts = append(mounts, sandbox.Mount{Source: file, Target: path.Join(stack.Checkout, script)})
	}
	return mounts
}

// switchTo returns the scripts that it rewrote, as a sandbox names them.
func (r *rig) switchTo(blank *stack.Emptied) (rewritten []string, err error) {
	if blank == r.on {
		return nil, nil
	}
	texts := map[string][]byte{}
	if r.on != nil {
		texts[r.on.Path] = r.on.Text
	}
	if r.on = blank; blank != nil {
		texts[blank.Path] = stack.Apply(blank.Text, blank.Edits)
	}
	for script, text := range texts {
		if err := os.WriteFile(r.copies[script], text, 0o700); err != nil {
			return nil, err
		}
		rewritten = append(rewritten, path.Join(stack.Checkout, script))
	}
	return rewritten, nil
}

func (r *rig) stop() {
	if r.server != nil {
		r.server.stop()
		r.server = nil
	}
}
