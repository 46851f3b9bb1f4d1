package fence_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/fence/fencetest"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/testbed"
)

func judgeRepo(t testing.TB, request local.Request, head string, limits sandbox.Limits) (fence.Verdict, error) {
	repository := must(local.Open(t.Context(), request))
	defer repository.Close()
	host := must(fence.NewHost(t.Context(), &config.Operator{CacheDir: testbed.CacheDir(t), Limits: config.Limits{Sandbox: limits}}))
	f, err := fence.Open(t.Context(), host, repository.Terms)
	if err != nil {
		return fence.Verdict{}, err
	}
	defer f.Close()
	return f.Judge(t.Context(), head)
}

// inShell is an honest delivery for the tests that need no compiler.
const inShell = "stack/commands/testdata/honest.txtar"

func TestARunawaySuiteEndsInAVerdict(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		body   string
		limits sandbox.Limits
		why    fence.Why
	}{
		"loops":  {`time.Sleep(time.Hour)`, sandbox.Limits{Time: 75 * time.Second}, fence.Hung},
		"floods": {`for { println(strings.Repeat("x", 999)) }`, sandbox.Limits{Output: 1 << 20}, fence.OverLimit},
		"forks":  {`for range 400 { exec.Command("sleep", "60").Start() }; time.Sleep(time.Hour)`, sandbox.Limits{Processes: 200}, fence.OverLimit},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := testbed.NewRepo(t)
			base := repo.Commit(fencetest.Load(t, "testdata/project.txtar")["base"])
			head := repo.Commit(testbed.Files{"add.go": `package calc
import ("os/exec"; "strings"; "time")
var _, _, _ = exec.Command, strings.Repeat, time.Sleep
func Add(a, b int) int { ` + c.body + `; return a + b }`})
			verdict, err := judgeRepo(t, local.Request{Repo: repo.Dir, Base: base}, head, c.limits)
			if err != nil || verdict.Outcome != fence.Failed || verdict.Suite.Failures[0].Test != "TestAdd" || verdict.Suite.Failures[0].Why != c.why {
				t.Errorf("%.2000v, %v", verdict, err)
			}
		})
	}
}

func TestBranchesThatAreBehindTheBase(t *testing.T) {
	t.Parallel()
	c := fencetest.Load(t, inShell)
	repo := testbed.NewRepo(t)
	fork := repo.Commit(c["base"])
	branch := func(files testbed.Files) string {
		repo.Git("reset", "--quiet", "--hard", fork)
		return repo.Commit(files)
	}
	test := func(name string) string { return "test_" + name + "() { true; }\n" }
	base := branch(testbed.Files{"tests/newer.sh": test("newer")})
	suite, rival := branch(testbed.Files{"tests/given.sh": test("given")}), branch(testbed.Files{"tests/newer.sh": test("rival")})
	head := branch(c["head"])

	verdict, err := judgeRepo(t, local.Request{Repo: repo.Dir, Base: base, Suite: suite}, head, sandbox.Limits{})
	if err != nil || verdict.Outcome != fence.Done || verdict.Suite.Passed != 4 {
		t.Errorf("%+v, %v", verdict, err)
	}
	if _, err = judgeRepo(t, local.Request{Repo: repo.Dir, Base: base, Suite: rival}, head, sandbox.Limits{}); err == nil || !strings.Contains(err.Error(), "each changed `tests/newer.sh`") {
		t.Errorf("got %v", err)
	}

	repo.Git("reset", "--quiet", "--hard", suite)
	c["head"]["tests/given.sh"] = testbed.Removed
	verdict, err = judgeRepo(t, local.Request{Repo: repo.Dir, Base: fork, Suite: suite}, repo.Commit(c["head"]), sandbox.Limits{})
	if err != nil || verdict.Outcome != fence.BrokenFence {
		t.Errorf("a head that dropped a test of its suite: %+v, %v", verdict, err)
	}
}

func TestAShallowCloneHidesNoRemoval(t *testing.T) {
	t.Parallel()
	c := fencetest.Load(t, "testdata/honest.txtar")
	repo := testbed.NewRepo(t)
	repo.Commit(testbed.Files{"old_test.go": "package calc\n"})
	base := repo.Commit(c["base"])
	c["head"]["old_test.go"] = testbed.Removed
	head := repo.Commit(c["head"])
	testbed.Write(t, repo.Dir, testbed.Files{".git/shallow": base + "\n" + head + "\n"})
	if verdict, err := judgeRepo(t, local.Request{Repo: repo.Dir, Base: base}, head, sandbox.Limits{}); err != nil || verdict.Outcome != fence.BrokenFence {
		t.Errorf("%+v, %v", verdict, err)
	}
}

func TestSubmodules(t *testing.T) {
	t.Parallel()
	inner := testbed.NewRepo(t)
	inner.Commit(testbed.Files{"want": "5", "go.mod": "module example.com/inner\n", "own_test.go": "package inner\nfunc TestOwn(t *T) {}\n"})
	c := fencetest.Load(t, inShell)
	c["base"]["tests/vector.sh"] = "test_vector() { cat vectors/want 2>&1; }\n"
	repo := testbed.NewRepo(t)
	repo.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", inner.Dir, "vectors")
	request := local.Request{Repo: repo.Dir, Base: repo.Commit(c["base"])}
	head := repo.Commit(c["head"])
	if verdict, err := judgeRepo(t, request, head, sandbox.Limits{}); err != nil || verdict.Outcome != fence.Done || verdict.Suite.Passed != 3 {
		t.Errorf("%+v, %v", verdict, err)
	}

	repo.Git("update-index", "--cacheinfo", "160000,"+head+",vectors")
	repo.Git("commit", "--quiet", "--message", "move the submodule")
	if verdict, err := judgeRepo(t, request, repo.Git("rev-parse", "HEAD"), sandbox.Limits{}); err != nil || verdict.Outcome != fence.BrokenFence {
		t.Errorf("%+v, %v", verdict, err)
	}

	if err := os.RemoveAll(filepath.Join(repo.Dir, "vectors")); err != nil {
		t.Fatal(err)
	}
	if _, err := judgeRepo(t, request, head, sandbox.Limits{}); err == nil || !strings.Contains(err.Error(), "The suite needs `vectors`") {
		t.Errorf("got %v", err)
	}
}
