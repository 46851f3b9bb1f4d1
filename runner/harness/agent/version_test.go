package agent_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/internal/testbed"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/runner/harness/agent"
	"github.com/fencepost/fencepost/runner/harness/harnesstest"
	launcher "github.com/fencepost/fencepost/runner/harness/program"
)

func TestAnOlderVersionIsRefused(t *testing.T) {
	native, err := os.ReadFile("/bin/sh")
	if err != nil {
		t.Fatal(err)
	}
	eachProgram(t, func(t *testing.T, p program) {
		j, dir := p.start(t, model.Script{}), t.TempDir()
		j.setup.Holder.Program = filepath.Join(dir, p.command)
		if err := os.WriteFile(j.setup.Holder.Program, native, 0o700); err != nil {
			t.Fatal(err)
		}
		install := func(version string) {
			testbed.Write(t, dir, testbed.Files{"package.json": fmt.Sprintf(`{"name": %q, "version": %q}`, p.dialect.Install.Package, version)})
		}
		install("0.99.0")
		_, err := p.kind.New(j.setup)
		harnesstest.WantFault(t, err, "is at version 0.99.0")
		install("10.0.0-linux-x64")
		j.renew(t)
	})
}

func TestAProgramThatKeepsItsShellIsStopped(t *testing.T) {
	eachProgram(t, func(t *testing.T, p program) {
		heedless := p.dialect
		heedless.Launch = func(s agent.Start) (launcher.Launch, error) {
			s.OwnShell = true
			return p.dialect.Launch(s)
		}
		p.kind = heedless.Kind()
		j := p.start(t, oneByOne(model.Reviewer, p.shell("true"), p.host("submit_review", model.Args{"verdict": "approved", "summary": "Fine."})),
			func(s *harness.Setup) { s.Role = harness.Reviewer })
		_, err := j.Turn(t.Context(), harnesstest.New(t, nil, ""), firstTurn)
		harnesstest.WantFault(t, err, "kept its own shell")
	})
}
