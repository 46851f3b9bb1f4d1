package python_test

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence/fencetest"
	"github.com/fencepost/fencepost/internal/sandbox"
)

func TestCases(t *testing.T) { fencetest.Run(t, "testdata/*.txtar") }

func TestTheWriterCanRunTheTestsAndLeavesNoTrace(t *testing.T) {
	for name, want := range map[string]string{"project": "4 failed", "django": "Ran 2 tests", "workspace": "Ran 2 tests"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, _, err := fencetest.Load(t, "testdata/"+name+".txtar").Open(t)
			if err != nil {
				t.Fatal(err)
			}
			workspace, err := f.NewWorkspace(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			output := sandbox.NewCapture(1 << 16)
			_, err = workspace.Run(t.Context(), sandbox.Spec{Args: []string{"sh", "-c", workspace.TestCommands()[0]}, Stdout: output, Stderr: output})
			if err != nil || !strings.Contains(output.String(), want) {
				t.Fatalf("want %q in:\n%s\n%v", want, output, err)
			}
			if offered, err := workspace.Offered(t.Context()); err != nil || offered != f.Frozen() {
				t.Errorf("the run left a change in the delivery: %v", err)
			}
		})
	}
}
