package rust

import (
	"bytes"
	"encoding/json"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// program is a target as cargo's messages name it.
type program struct{ root, name string }

// cargoReport reads the messages of `cargo --message-format=json`.
type cargoReport struct {
	workspace string
	pending   []byte
	seen      map[string]bool

	programs                 map[program]string
	failedRoots, failedFiles map[string]bool
	errors, stderr           *sandbox.Capture
}

func newCargoReport(workspace string) *cargoReport {
	return &cargoReport{
		workspace: workspace, seen: map[string]bool{}, programs: map[program]string{}, failedRoots: map[string]bool{}, failedFiles: map[string]bool{},
		errors: sandbox.NewCapture(stack.MaxStepOutput), stderr: sandbox.NewCapture(stack.MaxStepOutput / 2),
	}
}

func (r *cargoReport) Write(data []byte) (int, error) {
	r.pending = append(r.pending, data...)
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 {
		end += len(r.pending) - len(data) + 1
		for line := range bytes.Lines(r.pending[:end]) {
			r.read(line)
		}
		r.pending = r.pending[end:]
	}
	return len(data), nil
}

func (r *cargoReport) read(line []byte) {
	var m struct {
		Target struct {
			Name string
			Root string `json:"src_path"`
		}
		Profile    struct{ Test bool }
		Executable string
		Message    struct {
			Level, Rendered string
			Spans           []struct {
				File    string `json:"file_name"`
				Primary bool   `json:"is_primary"`
			}
		}
	}
	if json.Unmarshal(line, &m) != nil {
		return // a macro may print anything
	}
	root := inCheckout(r.workspace, m.Target.Root)
	if m.Profile.Test && m.Executable != "" {
		r.programs[program{root, m.Target.Name}] = m.Executable
	}
	if !strings.HasPrefix(m.Message.Level, "error") {
		return
	}
	r.failedRoots[root] = true
	for _, span := range m.Message.Spans {
		if span.Primary {
			r.failedFiles[inCheckout(r.workspace, span.File)] = true
		}
	}
	// A library is compiled twice, and says everything twice.
	if digest := stack.Digest(m.Message.Rendered); !r.seen[digest] {
		r.seen[digest] = true
		_, _ = io.WriteString(r.errors, m.Message.Rendered)
	}
}

// inCheckout returns the repository's path for one that a compiler, run in a workspace's folder, has printed.
func inCheckout(workspace, name string) string {
	if path.IsAbs(name) {
		return strings.TrimPrefix(path.Clean(name), stack.Checkout+"/")
	}
	return path.Join(workspace, name)
}

var progressLine = regexp.MustCompile(`(?m)^ +(Compiling|Locking|Adding|Finished) .*\n`)

func (r *cargoReport) String() string {
	return r.errors.String() + progressLine.ReplaceAllString(r.stderr.String(), "")
}
