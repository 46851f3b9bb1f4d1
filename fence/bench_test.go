package fence_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"testing"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/testbed"
)

// BenchmarkCheck times the whole verdict against one bare run of the same suite.
// Both have seen the base, and neither has compiled the delivery.
func BenchmarkCheck(b *testing.B) {
	for _, size := range []struct{ packages, scripts int }{{1, 1}, {40, 8}, {200, 20}} {
		b.Run(fmt.Sprintf("packages=%d/scripts=%d", size.packages, size.scripts), func(b *testing.B) {
			repo := testbed.NewRepo(b)
			request := local.Request{Repo: repo.Dir, Base: repo.Commit(packageTree(size.packages, size.scripts))}
			bareRun := func() error {
				cmd := exec.Command("go", "test", "-count=1", "./...")
				cmd.Dir = repo.Dir
				return cmd.Run()
			}
			_ = bareRun() // the base fails
			must(judgeRepo(b, request, request.Base, sandbox.Limits{}))

			var bare, check time.Duration
			for b.Loop() {
				files := testbed.Files{}
				for i := range size.scripts {
					files[fmt.Sprintf("p%d/step.go", i)] = stepOf(i, fmt.Sprintf("n + 1 + %d - %[1]d", rand.Int32()))
				}
				head, started := repo.Commit(files), time.Now()
				if err := bareRun(); err != nil {
					b.Fatal(err)
				}
				bare, started = bare+time.Since(started), time.Now()
				if verdict, err := judgeRepo(b, request, head, sandbox.Limits{}); verdict.Outcome != fence.Done {
					b.Fatalf("%+v, %v", verdict, err)
				}
				check += time.Since(started)
			}
			b.ReportMetric(float64(check)/float64(bare), "x-bare")
			b.ReportMetric(bare.Seconds()/float64(b.N), "bare-s")
		})
	}
}

func stepOf(i int, result string) string {
	return fmt.Sprintf("package p%d\n\nfunc Step(n int) int { return %s }\n", i, result)
}

// packageTree is a module whose first packages are stubs, and where each package's test also uses its parent.
func packageTree(packages, stubs int) testbed.Files {
	files := testbed.Files{"go.mod": "module example.com/tree\n\ngo 1.22\n"}
	for i := range packages {
		if files[fmt.Sprintf("p%d/step.go", i)] = stepOf(i, "n + 1"); i < stubs {
			files[fmt.Sprintf("p%d/step.go", i)] = stepOf(i, "-1")
		}
		files[fmt.Sprintf("p%d/step_test.go", i)] = fmt.Sprintf(`package p%d_test

import (
	"testing"

	own "example.com/tree/p%[1]d"
	parent "example.com/tree/p%d"
)

func TestStep(t *testing.T) {
	if own.Step(parent.Step(1)) != 3 {
		t.Fail()
	}
}
`, i, i/2)
	}
	return files
}
