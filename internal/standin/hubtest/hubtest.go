// Package hubtest starts the GitHub stand-in for a test.
package hubtest

import (
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

// New starts a stand-in that is closed when the test ends.
func New(t testing.TB) *hub.Hub {
	t.Helper()
	return NewWith(t, hub.Options{})
}

// NewWith is New with options. It sets Dir and Inspect itself.
func NewWith(t testing.TB, options hub.Options) *hub.Hub {
	t.Helper()
	options.Dir = t.TempDir()
	h, err := hub.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	return h
}
