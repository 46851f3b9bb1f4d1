package fence_test

import (
	"slices"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/fence/fencetest"
)

func TestEnvironmentCases(t *testing.T) { fencetest.Run(t, "testdata/environment/*.txtar") }

func TestWhatTheSetUpWritesIsNotDelivered(t *testing.T) {
	t.Parallel()
	c := fencetest.Load(t, "testdata/environment/setup-mended.txtar")
	c["base"]["gen/limit.awk"] = `BEGIN { print "package calc\nconst Limit = 6" }`
	w := workspaceOf(t, c)
	shell(t, w, `grep -q 6 limit.go; grep -q generated STAMP; sed -i s/6/7/ gen/limit.awk; sh scripts/generate.sh`)
	if verdict, _, err := w.Judge(t.Context()); err != nil || verdict.Outcome != fence.Done || !slices.Equal(changedPaths(verdict), []string{"gen/limit.awk"}) {
		t.Errorf("%+v, %v", verdict, err)
	}
}
