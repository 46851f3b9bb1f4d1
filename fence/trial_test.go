package fence

import (
	"testing"

	"github.com/fencepost/fencepost/fence/stack"
)

func TestARunIsReusedOnlyIfItWouldRepeat(t *testing.T) {
	unbuilt := func(output string) *result { return &result{Status: stack.Failed, Why: DidNotBuild, Output: output} }
	for name, c := range map[string]struct {
		seen observation
		want bool
	}{
		"a compiler's error":  {observation{Broken: unbuilt("undefined: Add")}, true},
		"a build at a limit":  {observation{Broken: unbuilt("\nThe step was stopped at the sandbox's limit on time.")}, false},
		"a service not up":    {observation{Broken: unbuilt(""), Step: &stack.StepFailure{}}, false},
		"a test that is hung": {observation{Tests: map[string]cases{"TestAdd": {"": {Status: stack.Failed, Why: Hung}}}}, false},
	} {
		if got := (&trial{Units: map[string]*observation{".": &c.seen}}).isRepeatable(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
