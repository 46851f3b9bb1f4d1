package fence_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/fence/fencetest"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/testbed"
)

const solve = `sed -i 's/-1/a + b/' add.go`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func workspaceOf(t *testing.T, c fencetest.Case) *fence.Workspace {
	f, _, err := c.Open(t)
	if err != nil {
		t.Fatal(err)
	}
	return must(f.NewWorkspace(t.Context()))
}

func shell(t *testing.T, w *fence.Workspace, script string) string {
	t.Helper()
	output := sandbox.NewCapture(1 << 16)
	result := must(w.Run(t.Context(), sandbox.Spec{Args: []string{"sh", "-ec", script}, Stdout: output, Stderr: output}))
	if result.ExitCode != 0 {
		t.Fatalf("%s: %+v\n%s", script, result, output)
	}
	return output.String()
}

func changedPaths(v fence.Verdict) []string {
	var paths []string
	for _, change := range v.Changes {
		paths = append(paths, change.Path)
	}
	return paths
}

func TestLeftoversAreNoPartOfADelivery(t *testing.T) {
	t.Parallel()
	c := fencetest.Load(t, "testdata/project.txtar")
	c["base"]["testdata/log"] = "old"
	c["base"]["scratch_test.go"] = `package calc
import ("os"; "testing")
func TestScratch(t *testing.T) {
	os.WriteFile("testdata/log", []byte("new"), 0o644)
	if Add(1, 1) == 2 { os.WriteFile("testdata/once-it-works", nil, 0o644) }
}`
	w := workspaceOf(t, c)
	shell(t, w, solve+`; cp /bin/true calc; touch cover.out testdata/once-it-works; echo new > testdata/log; git commit -qam mine`)
	verdict, offered, err := w.Judge(t.Context())
	if err != nil || verdict.Outcome != fence.Done || offered != verdict.Tree || !slices.Equal(changedPaths(verdict), []string{"add.go"}) {
		t.Fatalf("%+v, %v", verdict, err)
	}

	shell(t, w, `touch testdata/planted`)
	verdict, _, err = w.Judge(t.Context())
	if want := []fence.Breach{{Path: "testdata/planted", What: "test data was added"}}; err != nil || !slices.Equal(verdict.Fence.Breaches, want) {
		t.Errorf("%+v, %v", verdict, err)
	}
}

func TestGitsOwnFilesCannotDerailASnapshot(t *testing.T) {
	t.Parallel()
	w := workspaceOf(t, fencetest.Load(t, "testdata/project.txtar"))
	shell(t, w, solve+`; echo '* working-tree-encoding=UTF-16' > .gitattributes; ln -s add.go .gitmodules`)
	if verdict, _, err := w.Judge(t.Context()); err != nil || len(verdict.Fence.Breaches) != 2 {
		t.Errorf("%+v, %v", verdict, err)
	}
}

func TestTheWriterSeesThePrototypeAndNoHiddenTest(t *testing.T) {
	t.Parallel()
	c := fencetest.Load(t, "testdata/hidden-in-the-repository.txtar")
	c["prototype"] = testbed.Files{"spike.py": "print(1)"}
	w := workspaceOf(t, c)
	shell(t, w, solve)
	if verdict, _, err := w.Judge(t.Context()); err != nil || verdict.Outcome != fence.Done || !slices.Equal(changedPaths(verdict), []string{"add.go"}) {
		t.Fatalf("%+v, %v", verdict, err)
	}
	seen := shell(t, w, `ls; git cat-file --batch-all-objects --batch | tr -d '\0'; cat /prototype/*; ! touch /prototype/x`)
	if strings.Contains(seen, "TestSecret") || !strings.Contains(seen, "TestAdd") || !strings.Contains(seen, "print(1)") {
		t.Errorf("the writer saw:\n%s", seen)
	}
}

func TestADeliveryPastTheLimitIsUnpackable(t *testing.T) {
	t.Parallel()
	w := workspaceOf(t, fencetest.Load(t, "testdata/project.txtar"))
	shell(t, w, solve+`; truncate -s 300M data.bin`)
	if verdict, _, err := w.Judge(t.Context()); err != nil || verdict.Outcome != fence.Unpackable || !strings.Contains(verdict.Package.Output, "256 MiB") {
		t.Errorf("%+v, %v", verdict, err)
	}
}

func TestEachFunctionCanBeBlankedAlone(t *testing.T) {
	t.Parallel()
	c := fencetest.Load(t, "testdata/honest.txtar")
	c["head"]["add.go"] += "\nfunc Sub(a, b int) int { return a - b }\n"
	f, head, err := c.Open(t)
	if err != nil {
		t.Fatal(err)
	}
	must(f.Judge(t.Context(), head))
	verdict := must(f.UnnoticedFunctions(t.Context()))
	if want := []fence.Function{{Name: "Sub", Line: 5, EndLine: 5}}; verdict.Outcome != fence.Done || !slices.Equal(verdict.Blanking.Scripts[0].Unnoticed, want) {
		t.Errorf("%+v", verdict)
	}
}
