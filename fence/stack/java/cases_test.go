package java_test

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/fence/fencetest"
	"github.com/fencepost/fencepost/internal/sandbox"
)

func TestCases(t *testing.T) { fencetest.Run(t, "testdata/*.txtar") }

func TestTheWriterRunsMavenOfflineAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	f, _, err := fencetest.Load(t, "testdata/project.txtar").Open(t)
	if err != nil {
		t.Fatal(err)
	}
	workspace, err := f.NewWorkspace(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	mend := `sed -i 's/-1/text.split(" ").length/' words/src/main/java/example/Words.java && `
	output := sandbox.NewCapture(1 << 16)
	result, err := workspace.Run(t.Context(), sandbox.Spec{Args: []string{"sh", "-c", mend + workspace.TestCommands()[0]}, Stdout: output, Stderr: output})
	if err != nil || result.ExitCode != 0 || !strings.Contains(output.String(), "Tests run: 2, Failures: 0") {
		t.Fatalf("%v:\n%s", err, output)
	}
	verdict, _, err := workspace.Judge(t.Context())
	if err != nil || verdict.Outcome != fence.Done || verdict.Suite.Passed != 2 || len(verdict.Changes) != 1 {
		t.Errorf("got %+v, %v", verdict, err)
	}
}
