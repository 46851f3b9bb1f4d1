// Package hubtest starts the GitHub stand-in for a test, and holds both it and
// its clients to GitHub's own OpenAPI descriptions, so that the two cannot just
// agree with each other.
//
// The test fails on any REST request, reply or webhook that breaks its schema,
// on a route that GitHub lacks, and on a field that the description does not
// name. Git and GraphQL traffic is outside the descriptions.
//
// scripts/github-openapi fetches the descriptions.
package hubtest

import (
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

// New starts a validated stand-in that is closed when the test ends.
func New(t testing.TB) *hub.Hub {
	t.Helper()
	return NewWith(t, hub.Options{})
}

// NewWith is New with options. It sets Dir and Inspect itself.
func NewWith(t testing.TB, options hub.Options) *hub.Hub {
	t.Helper()
	github, err := loadGitHub()
	if err != nil {
		t.Fatal(err)
	}
	options.Dir = t.TempDir()
	options.Inspect = func(x hub.Exchange) {
		if err := github.checkExchange(x); err != nil {
			t.Errorf("%s %s does not match GitHub's description: %v", x.Request.Method, x.Request.URL, err)
		}
	}
	h, err := hub.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := h.Close(); err != nil {
			t.Errorf("close the GitHub stand-in: %v", err)
		}
		for _, d := range h.Deliveries() {
			if err := github.checkDelivery(d); err != nil {
				t.Errorf("the webhook %s %s does not match GitHub's description: %v", d.Event, d.Action, err)
			}
		}
	})
	return h
}
