package templates_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

func TestVerdictsOnHeads(t *testing.T) {
	head := func(verdict string) record.Record {
		rec := judged(sampleVerdicts()[verdict])
		rec.Start.Joined = []fence.Joining{{Path: "parse_test.go", By: "maintainer"}, {Path: "go.mod", By: "maintainer", Assent: true}}
		rec.Ending = &record.Ending{Outcome: rec.Rounds[0].Outcome}
		return rec
	}
	refused := head("done")
	refused.Start.Reviewer = "default"
	refused.Reviews = []record.Review{{
		Round: 1, Holder: "default", Verdict: "changes_requested", Summary: "@maintainer closes #1",
		Findings: []record.Finding{{File: "parse.go", Line: 3, Severity: "blocker", Claim: "It returns <b>one</b> answer."}},
	}}
	for name, j := range map[string]templates.Judged{
		"running":    {Record: judged()},
		"done":       {Record: head("done")},
		"unapproved": {Record: refused, Unapproved: true},
		"group":      {Record: head("failed"), Group: true},
	} {
		j.Pull, j.Links = 8, sampleLinks
		golden(t, "head/"+name+".md", asPage(j.Check()))
	}
}

func TestHoldsOnHeads(t *testing.T) {
	asks := templates.AsksAssent(strings.Repeat("5e", 16), []templates.Departure{
		{Path: "`@maintainer_test.go", What: "a test", Blame: &templates.Blame{By: "agent[bot]"}, Patch: "@@ -1 +1 @@\n-want(4)\n+``` closes #1\n"},
		{Path: "new_test.go", What: "a test", Added: true, Blame: &templates.Blame{Labelled: true}},
		{Path: "go.mod", What: "a manifest", Removed: true, Blame: &templates.Blame{}},
		{Path: "parse_test.go", What: "a test", Removed: true},
	}, commitOf("b2"), sampleLinks)
	golden(t, "head/status.md", templates.Status{Head: commitOf("c7"), Conclusion: "action_required", Check: &asks, Links: sampleLinks}.Comment())

	long := slices.Repeat([]templates.Departure{{Path: "a_test.go", What: "a test", Patch: strings.Repeat("+want(4)\n", 1000)}}, 300)
	asks = templates.AsksAssent(strings.Repeat("5e", 16), long, "", sampleLinks)
	status := templates.Status{Head: commitOf("c7"), Check: &asks, Links: sampleLinks}.Comment()
	if len(status) > 65_000 || !strings.Contains(status, "/fencepost assent 5e") {
		t.Errorf("a long status has %d bytes, and starts:\n%.500s", len(status), status)
	}

	var pages []string
	for _, check := range []templates.CheckText{
		templates.Reading(), templates.GoesOn(), templates.Behind(commitOf("a1"), sampleLinks), templates.Retargeted("main", "@maintainer/#1"),
		templates.NotJudged(fault.New("The target branch is gone.").Then("Choose another.")), templates.TakenOver("maintainer"), templates.GroupHolds(8),
		templates.NeedsModel(8),
	} {
		pages = append(pages, asPage(check))
	}
	golden(t, "head/holds.md", strings.Join(pages, "\n"))
}
