// Package program runs a holder's own program in the sandbox: with the gateway as its only way
// out, with a folder that lasts from turn to turn, and for no longer than it has anything to do.
package program

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/runner/gateway"
)

// Where things are inside the sandbox.
const (
	Dir      = "/run/fencepost"
	StateDir = Dir + "/state"
	Gateway  = "http://127.0.0.1:7411"

	gatewayPort = 7411
)

// Grace is how long a program may take to exit once its turn is over. Only tests change it.
var Grace = 15 * time.Second

// noTimeLimit leaves it to the context, which ends with the job's wall clock.
const noTimeLimit = math.MaxInt64 / 2

var errHung = errors.New("the program did not exit")

// Launch is one run of a program.
type Launch struct {
	sandbox.Spec
	// Files are shown read-only, each at its path.
	Files map[string][]byte
	// Proxy is nil for a program with no model. Its closing ends the turn, as does that of Answered.
	Proxy    *gateway.Proxy
	Answered <-chan struct{}
}

// AddImages shows images as files, and returns their paths.
func (l *Launch) AddImages(images []record.Image) []string {
	var paths []string
	for i, image := range images {
		_, format, _ := strings.Cut(image.MediaType, "/")
		paths = append(paths, fmt.Sprintf("%s/images/%d.%s", Dir, i+1, filepath.Base(format)))
		l.AddFile(paths[i], image.Data)
	}
	return paths
}

// AddFile adds to Files.
func (l *Launch) AddFile(path string, content []byte) {
	if l.Files == nil {
		l.Files = map[string][]byte{}
	}
	l.Files[path] = content
}

// Exit is how a run ended.
type Exit struct {
	sandbox.Result
	Hung bool // it was stopped, as it had not exited by the end of Grace
}

// String is a predicate, such as "exited with status 1".
func (e Exit) String() string {
	switch {
	case e.Hung:
		return "was stopped, as it was still running " + Grace.String() + " after the end of its turn"
	case e.Exceeded != "":
		return "was stopped at the sandbox's limit on " + string(e.Exceeded)
	}
	return "exited with status " + strconv.Itoa(e.ExitCode)
}

// Run runs a program by way of a workspace's Run or RunCommand. The state is brought up to date however it ends.
func (s *State) Run(ctx context.Context, run func(context.Context, sandbox.Spec) (sandbox.Result, error), l Launch) (Exit, error) {
	dir, err := os.MkdirTemp("", "fencepost-program-")
	if err != nil {
		return Exit{}, err
	}
	defer func() { _ = sandbox.RemoveAll(dir) }()
	state := filepath.Join(dir, "state")
	if err := s.lay(state); err != nil {
		return Exit{}, err
	}
	defer s.take(state)

	spec := l.Spec
	spec.Limits.Time = noTimeLimit
	spec.Mounts = append([]sandbox.Mount{{Source: state, Target: StateDir, Writable: true}}, spec.Mounts...)
	for path, content := range l.Files {
		source := filepath.Join(dir, strconv.Itoa(len(spec.Mounts)))
		if err := os.WriteFile(source, content, 0o600); err != nil {
			return Exit{}, err
		}
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: source, Target: path})
	}
	var closed <-chan struct{}
	if l.Proxy != nil {
		spec.Serve, closed = map[int]http.Handler{gatewayPort: l.Proxy}, l.Proxy.Closed()
		maps.Copy(spec.Serve, l.Serve)
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func(grace time.Duration) {
		select {
		case <-closed:
		case <-l.Answered:
		case <-ctx.Done():
		}
		select {
		case <-time.After(grace):
			stop(errHung)
		case <-ctx.Done():
		}
	}(Grace)
	result, err := run(ctx, spec)
	if err != nil && errors.Is(context.Cause(ctx), errHung) {
		return Exit{Hung: true}, nil
	}
	return Exit{Result: result}, err
}
