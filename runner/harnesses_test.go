package runner_test

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/runner/harness/harnesstest"
)

func TestClaudeCodeWritesAndCodexReviews(t *testing.T) {
	host := func(tool string, args model.Args) model.Step {
		return model.Do(model.Tool("mcp__fencepost__"+tool, args))
	}
	write := func(expression string) model.Step {
		return model.Do(model.Tool("Bash", model.Args{"command": adding(expression)}))
	}
	suite, handIn := host("run_suite", nil), host("commit_ready", model.Args{"summary": "Wrote add."})
	server := playing(t,
		model.Play{Steps: []model.Step{write("$1 * $2"), suite, handIn, write(sum), suite, handIn}},
		model.Play{Role: model.Reviewer, Steps: []model.Step{
			model.Do(model.Tool("mcp__fencepost.read", model.Args{"path": "lib/add.sh"})),
			model.Do(model.Tool("mcp__fencepost.submit_review", model.Args{"verdict": "approved", "summary": "It adds."})),
		}})
	holder := func(protocol model.Protocol, harness, command string) config.Holder {
		h := server.Holder(protocol)
		h.Harness, h.Program = harness, harnesstest.Installed(t, command)
		return h
	}
	tr, _ := onAdder(t, holder(model.Messages, "claude-code", "claude"))
	tr.operator.Holders["codex"], tr.operator.Reviewer = holder(model.Responses, "codex", "codex"), "codex"

	rec := tr.run(t.Context(), t, fence.Failed, fence.Done, fence.Done)
	harnesstest.WantIn(t, server.Requests()[3].Last().Text, "got 6, want 5")
	harnesstest.WantIn(t, heardBy(server, model.Reviewer), "1\tadd() { echo $(("+sum)
	var billed float64
	for _, r := range server.Requests() {
		billed += r.Usage.Dollars()
	}
	if cost := rec.Ending.Spend.Cost; cost < billed-1e-9 || cost > billed+1e-9 {
		t.Errorf("the record has $%v, and the provider billed $%v", cost, billed)
	}
}

func TestACommandIsRefusedAWritThatLimitsTheShell(t *testing.T) {
	tr, _ := onAdder(t, script(adding(sum)))
	tr.Writ.Grants = writ.Grants{{Action: writ.Shell, Patterns: []string{"sh run.sh"}}}
	if refusal := tr.run(t.Context(), t, record.Error).Ending.Fault; !strings.Contains(refusal.Cause, "cannot keep to the shell grant") {
		t.Errorf("got %+v", refusal)
	}
}
