package rust_test

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/fence/fencetest"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/testbed"
)

func TestCases(t *testing.T) {
	t.Parallel()
	fencetest.Run(t, "testdata/*.txtar")
}

func TestWhatIsFenced(t *testing.T) {
	want := map[string]string{
		"src/lib.rs": "", "src/testing.rs": "", "src/fixtures/mod.rs": "", "src/latest.rs": "", "src/table.rs": "", "examples/show.rs": "",
		"data/table.csv": "", "README.md": "", "settings.toml": "",

		"src/checks.rs":          "a test",
		"src/checks/deeper.rs":   "a test helper",
		"src/expected.rs":        "a test helper",
		"src/odd/name.rs":        "a test helper",
		"src/unix_checks.rs":     "a test helper",
		"support/src/lib.rs":     "a test helper",
		"answers/one.txt":        "test data",
		"tests/input/Cargo.toml": "test data",
		"src/snapshots/a.snap":   "test data",
		"probe.rs":               "a build script",
		"Cargo.lock":             "a dependency manifest",
		"vendor/dep/src/lib.rs":  "a vendored dependency",
		"support/.cargo/config":  "cargo's configuration",
	}
	c := fencetest.Load(t, "testdata/layout.txtar")
	c["head"] = testbed.Files{}
	for name := range want {
		c["head"][name] = c["base"][name] + "// changed\n"
	}
	verdict, err := c.Judge(t)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, breach := range verdict.Fence.Breaches {
		got[breach.Path], _, _ = strings.Cut(breach.What, " was ")
	}
	for name := range want {
		if got[name] != want[name] {
			t.Errorf("%s is %q, want %q", name, got[name], want[name])
		}
	}
}

// The writer finds the suite's tests in its scripts and none of the suite's
// solution. It moves the waiting doctest onto the function that it writes.
func TestWriterWorksAroundTheSuitesTests(t *testing.T) {
	t.Parallel()
	c := fencetest.Load(t, "testdata/suite.txtar")
	f, _, err := c.Open(t)
	if err != nil {
		t.Fatal(err)
	}
	workspace, err := f.NewWorkspace(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	shell := func(script, input string) string {
		t.Helper()
		var output strings.Builder
		result, err := workspace.Run(t.Context(), sandbox.Spec{
			Args: []string{"sh", "-ec", script}, Stdin: strings.NewReader(input), Stdout: &output, Stderr: &output,
		})
		if err != nil || result.ExitCode != 0 {
			t.Fatalf("%s: %v\n%s", script, err, &output)
		}
		return output.String()
	}
	shown := shell("cat src/*.rs", "")
	if !strings.Contains(shown, "fn squares") || !strings.Contains(shown, "shapes::corners()") || strings.Contains(shown, "pow") || strings.Contains(shown, "2 + 2") {
		t.Errorf("the writer is shown:\n%s", shown)
	}
	shell("cat > src/lib.rs", c["suite"]["src/lib.rs"])
	shell("echo 'pub fn area(side: u8) -> u8 { side * side }' >> src/area.rs", "")
	shell(workspace.TestCommands()[0], "")

	verdict, _, err := workspace.Judge(t.Context())
	if err != nil || verdict.Outcome != fence.Done || verdict.Suite.Passed != 4 || len(verdict.Changes) != 2 {
		t.Errorf("got %+v, %v", verdict, err)
	}

	shell("sed -i 's/area(3), 9/area(3), 6/' src/area.rs", "")
	if breaches, err := workspace.Breaches(t.Context()); err != nil || len(breaches) != 1 || breaches[0].Path != "src/area.rs" {
		t.Errorf("got %+v, %v", breaches, err)
	}
}
