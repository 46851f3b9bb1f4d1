package commands_test

import (
	"testing"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/fence/fencetest"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/testbed"
)

func TestCases(t *testing.T) { fencetest.Run(t, "testdata/*.txtar") }

// A stack that reports as it goes is taken to hang after a fifth of the time limit.
func TestALongSilenceIsNoHang(t *testing.T) {
	t.Parallel()
	c := fencetest.Load(t, "testdata/honest.txtar")
	c["base"]["lib/add.sh"] = c["head"]["lib/add.sh"] + "sleep 4\n"
	repo := testbed.NewRepo(t)
	repository, err := local.Open(t.Context(), local.Request{Repo: repo.Dir, Base: repo.Commit(c["base"])})
	if err != nil {
		t.Fatal(err)
	}
	defer repository.Close()
	limits := config.Limits{Sandbox: sandbox.Limits{Time: 18 * time.Second}}
	host, err := fence.NewHost(t.Context(), &config.Operator{CacheDir: t.TempDir(), Limits: limits})
	if err != nil {
		t.Fatal(err)
	}
	f, err := fence.Open(t.Context(), host, repository.Terms)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if baseline, err := f.Survey(t.Context()); err != nil || baseline.Tests != 2 || len(baseline.Failing) > 0 {
		t.Errorf("%+v, %v", baseline, err)
	}
}
