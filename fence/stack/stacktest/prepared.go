package stacktest

import (
	"maps"
	"slices"
	"testing"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/testbed"
)

// Prepared returns the project in base, ready to build in real sandboxes, and a function that checks out base with changes.
func Prepared(t testing.TB, of stack.Stack, base, changes testbed.Files) (stack.Project, func() stack.Tree) {
	t.Helper()
	box, err := sandbox.New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	host := &stack.Host{
		Sandbox: box, Cache: testbed.CacheDir(t), Scratch: t.TempDir(), Holds: &disk.Holds{}, Progress: func(string) {},
		History: sandbox.Mount{Source: t.TempDir(), Target: git.ObjectsTarget},
	}
	t.Cleanup(host.Holds.Release)
	projects, err := of.Find(t.Context(), Source(t, base), host)
	if err == nil {
		err = projects[0].Prepare(t.Context(), nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return projects[0], func() stack.Tree {
		tree := stack.Tree{ID: "changed", Dir: t.TempDir(), Changed: slices.Sorted(maps.Keys(changes))}
		testbed.Write(t, tree.Dir, base)
		testbed.Write(t, tree.Dir, changes)
		return tree
	}
}

// Emptied returns the blank of a new script.
func Emptied(project stack.Project, path, text string) *stack.Emptied {
	blank := &stack.Emptied{Path: path, Text: []byte(text)}
	for _, body := range project.Blank(path, nil, blank.Text).Bodies {
		blank.Edits = append(blank.Edits, body.Edits...)
	}
	return blank
}

// StatusWith returns how one test ends with a blank switched on, or "" if it does not run.
func StatusWith(t testing.TB, build stack.Switched, blank *stack.Emptied, unit stack.Unit, test string) (status stack.Status) {
	t.Helper()
	if _, err := build.RunWith(t.Context(), blank, unit, []string{test}, func(event stack.Event) { status = event.Status }); err != nil {
		t.Fatal(err)
	}
	return status
}
