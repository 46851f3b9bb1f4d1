// Package harnesstest gives a harness's tests a small workspace in the real sandbox.
package harnesstest

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// Workspace is a one-commit repository. Files that end in _test.go are fenced, and the suite is suite.sh.
type Workspace struct {
	// Root is the checkout on the host.
	Root string

	t       testing.TB
	sandbox *sandbox.Sandbox
}

// New commits files, given by path, and then whatever the shell script setUp makes.
func New(t testing.TB, files map[string]string, setUp string) *Workspace {
	t.Helper()
	box, err := sandbox.New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	w := &Workspace{Root: t.TempDir(), t: t, sandbox: box}
	for name, content := range files {
		path := filepath.Join(w.Root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	w.Shell(setUp + "\ngit init -q; git add -A; git -c user.name=host -c user.email=host@example.invalid commit -q --allow-empty -m base")
	return w
}

// Shell runs a script that must succeed, and returns its output.
func (w *Workspace) Shell(script string) string {
	w.t.Helper()
	output, exitCode, err := w.shell(w.t.Context(), script)
	if err != nil || exitCode != 0 {
		w.t.Fatalf("%s: exit %d, %v\n%s", script, exitCode, err, output)
	}
	return output
}

func (w *Workspace) shell(ctx context.Context, script string) (string, int, error) {
	var output strings.Builder
	result, err := w.Run(ctx, sandbox.Spec{Args: []string{"sh", "-ec", script}, Stdout: &output, Stderr: &output})
	return output.String(), result.ExitCode, err
}

// Dir implements harness.Workspace.
func (w *Workspace) Dir() string { return "/checkout" }

// Run implements harness.Workspace.
func (w *Workspace) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	spec.Dir = w.Dir()
	spec.Mounts = append([]sandbox.Mount{{Source: w.Root, Target: w.Dir(), Writable: true}}, spec.Mounts...)
	return w.sandbox.Run(ctx, spec)
}

// RunCommand implements harness.Workspace. There are no services.
func (w *Workspace) RunCommand(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	return w.Run(ctx, spec)
}

// Fenced implements harness.Workspace.
func (w *Workspace) Fenced(path string) string {
	if strings.HasSuffix(path, "_test.go") {
		return "a test"
	}
	return ""
}

// PermitsShell implements harness.Workspace.
func (w *Workspace) PermitsShell(string) error { return nil }

// Checkpoint implements harness.Workspace.
func (w *Workspace) Checkpoint(context.Context) (string, error) { return "", nil }

// Breaches implements harness.Workspace.
func (w *Workspace) Breaches(ctx context.Context) ([]string, error) {
	output, _, err := w.shell(ctx, "git ls-files --modified --others -- '*_test.go'")
	return strings.Fields(output), err
}

// Offered implements harness.Workspace.
func (w *Workspace) Offered(context.Context) (string, error) {
	var listing strings.Builder
	err := filepath.Walk(w.Root, func(path string, info fs.FileInfo, err error) error {
		switch {
		case err != nil:
		case info.Name() == ".git":
			return filepath.SkipDir
		case !info.IsDir():
			fmt.Fprintln(&listing, path, info.Size(), info.ModTime())
		}
		return err
	})
	return listing.String(), err
}

// RunSuite implements harness.Workspace.
func (w *Workspace) RunSuite(ctx context.Context) (string, error) {
	output, _, err := w.shell(ctx, "sh suite.sh")
	return output, err
}
