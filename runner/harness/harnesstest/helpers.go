package harnesstest

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/harness/program"
)

// WantIn fails the test for each text that got does not hold.
func WantIn(t *testing.T, got string, all ...string) {
	t.Helper()
	for _, want := range all {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%.2000s", want, got)
		}
	}
}

// Installed returns the path of a program that scripts/tools/agents installs.
func Installed(t testing.TB, command string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	path := filepath.Join(cache, "fencepost-tests/agents/node_modules/.bin", command)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		t.Fatalf("%v; run scripts/tools/agents, as `make test` does", err)
	}
	return path
}

// Impatient has a program stopped as soon as its turn is over. The test must not be parallel.
func Impatient(t *testing.T) {
	usual := program.Grace
	program.Grace = time.Millisecond
	t.Cleanup(func() { program.Grace = usual })
}

// WantFault fails the test unless err is a fault with those words and a next step.
func WantFault(t *testing.T, err error, words string) {
	t.Helper()
	if f, ok := errors.AsType[*fault.Fault](err); !ok || !strings.Contains(f.Cause, words) || f.Next == "" {
		t.Errorf("got %v, want a fault with %q and a next step", err, words)
	}
}

// Image returns a small picture.
func Image(t testing.TB) record.Image {
	t.Helper()
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	return record.Image{Name: "screen.png", MediaType: "image/png", Data: data.Bytes()}
}
