package golang

import (
	"slices"
	"testing"

	"github.com/fencepost/fencepost/fence/stack"
)

func TestBuildConstraintsFollowTheToolchainThatWillRun(t *testing.T) {
	for release, want := range map[string][]string{
		"go1.20.14":           {"!go1.21"},
		"go1.99rc1 X:nodwarf": {"go1.21", "go1.99"},
	} {
		p := &project{operator: settings{GOVERSION: release}, host: &stack.Host{Env: map[string]string{"GOEXPERIMENT": "arenas,jsonv2"}}}
		p.builds = p.buildContext()
		for _, constraint := range []string{"!go1.21", "go1.21", "go1.99", "go1.100"} {
			file := parsedFile{name: "a_test.go", text: []byte("//go:build " + constraint + " && goexperiment.jsonv2\n\npackage a\n")}
			if got := p.isBuilt(file); got != slices.Contains(want, constraint) {
				t.Errorf("under %s, a file for %s is built: %t", release, constraint, got)
			}
		}
	}
}
