package java_test

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/fence/fencetest"
	"github.com/fencepost/fencepost/internal/sandbox"
)

func TestCases(t *testing.T) {
	t.Parallel()
	fencetest.Run(t, "testdata/*.txtar")
}

// The writer runs Maven offline, and what that leaves behind is no part of its delivery.
func TestAWritersRound(t *testing.T) {
	t.Parallel()
	f, _, err := fencetest.Load(t, "testdata/project.txtar").Open(t)
	if err != nil {
		t.Fatal(err)
	}
	workspace, err := f.NewWorkspace(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	const words, spare = "words/src/main/java/example/Words.java", "words/src/main/java/example/Spare.java"
	script := `sed -i 's/-1/text.split(" ").length/' ` + words + `
		echo 'package example; class Spare { int spare() { return 7; } }' >` + spare + "\n" + workspace.TestCommands()[0]
	var output strings.Builder
	result, err := workspace.Run(t.Context(), sandbox.Spec{Args: []string{"sh", "-ec", script}, Stdout: &output, Stderr: &output})
	if err != nil || result.ExitCode != 0 {
		t.Fatalf("%v:\n%s", err, &output)
	}
	verdict, _, err := workspace.Judge(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	noticed := map[string]bool{}
	for _, script := range verdict.Blanking.Scripts {
		noticed[script.Path] = script.Noticed
	}
	if !strings.Contains(output.String(), "Tests run: 2, Failures: 0") || verdict.Outcome != fence.Unnoticed || len(verdict.Changes) != 2 || !noticed[words] || noticed[spare] {
		t.Errorf("got %+v after:\n%s", verdict, &output)
	}
}
