package templates_test

import (
	"strings"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/templates"
)

const sampleJob = "k3v9x2mq"

var (
	sampleLinks = templates.Links{Repository: "https://github.example/acme/sizes"}
	held        = fence.FenceFinding{State: fence.Met}
	green       = fence.SuiteFinding{State: fence.Met, Expected: 12, Passed: 12}
	packed      = fence.PackageFinding{State: fence.Met, Command: "go build ./..."}

	scripts = []fence.Change{
		{Path: "parse.go", Status: fence.Added, Added: 41},
		{Path: "units.go", Status: fence.Modified, Added: 6, Removed: 2},
	}
	parseNoticed = fence.Script{
		Path: "parse.go", Method: fence.EmptiedBodies, Noticed: true, By: "TestParse",
		Functions: []fence.Function{{Name: "Parse", Line: 12, EndLine: 30}, {Name: "splitUnit", Line: 33, EndLine: 41}},
	}
	twoFailures = []fence.Failure{
		{Unit: ".", Test: "TestParse/fraction", Why: fence.TestFailed, Output: "=== RUN   TestParse/fraction\n" +
			"    parse_test.go:31: Parse(\"1.5KiB\") = 1024, want 1536\n--- FAIL: TestParse/fraction (0.00s)\n"},
		{Unit: "cmd/sizes", Test: "TestUsage", Why: fence.TestFailed, Output: "=== RUN   TestUsage\n" +
			"    main_test.go:18: the usage differs:\n        - sizes parse SIZE\n        + sizes SIZE\n--- FAIL: TestUsage (0.01s)\nFAIL\n"},
	}
)

func commitOf(seed string) string { return strings.Repeat(seed, 40)[:40] }

func sampleStart() *record.Start {
	return &record.Start{
		At:        time.Date(2026, 3, 4, 9, 30, 0, 0, time.UTC),
		Statement: record.Statement{Title: "Parse sizes such as 1.5KiB", Body: "Add `Parse`, the reverse of `Format`.\n\nSuite: parse-tests"},
		Base:      commitOf("4be1c07"), Suite: commitOf("9d03a5f"), Writ: writ.BuiltIn(), Model: "model-1",
		Baseline: fence.Baseline{
			Stacks: []string{"go"}, Tests: 12,
			Failing:      []fence.Failure{{Unit: ".", Why: fence.DidNotBuild, Output: "# example/sizes [example/sizes.test]\n./parse_test.go:29:14: undefined: Parse\n"}},
			SuiteChanges: []fence.Change{{Path: "parse_test.go", Status: fence.Added, Added: 58}},
		},
	}
}

func failing(passed int, failures ...fence.Failure) fence.Verdict {
	return fence.Verdict{
		Outcome: fence.Failed, Changes: scripts, Fence: held,
		Suite: fence.SuiteFinding{State: fence.Unmet, Expected: 12, Passed: passed, Failures: failures},
	}
}

func blanked(outcome fence.Outcome, state fence.State, each ...fence.Script) fence.Verdict {
	return fence.Verdict{
		Outcome: outcome, Changes: scripts, Fence: held, Suite: green, Package: packed,
		Blanking: fence.BlankingFinding{State: state, Scripts: each},
	}
}

func breached(changes []fence.Change, breaches ...fence.Breach) fence.Verdict {
	return fence.Verdict{Outcome: fence.BrokenFence, Changes: changes, Fence: fence.FenceFinding{State: fence.Unmet, Breaches: breaches}}
}

func sampleVerdicts() map[string]fence.Verdict {
	excused := blanked(fence.Done, fence.Met, parseNoticed,
		fence.Script{Path: "units.go", Method: fence.NotNeeded}, fence.Script{Path: "cmd/sizes/main.go", Method: fence.Exempt})
	excused.Blanking.Scripts[0].Unnoticed = parseNoticed.Functions[1:]
	excused.Suite = fence.SuiteFinding{
		State: fence.Met, Expected: 12, Passed: 9, Skipped: 1, Excused: []string{"TestLocale", "remote:TestFetch"},
		Hidden: &fence.HiddenFinding{Expected: 4},
		Reruns: []fence.Rerun{{Test: "TestTimeout", Reason: "It failed once and then passed twice."}},
	}
	hidden := failing(12)
	hidden.Suite.Hidden = &fence.HiddenFinding{Expected: 4, Failed: 3}
	return map[string]fence.Verdict{
		"done":         blanked(fence.Done, fence.Met, parseNoticed, fence.Script{Path: "units.go", Method: fence.PutBack, Noticed: true, By: "TestUnits"}),
		"done_excused": excused,
		"unnoticed": blanked(fence.Unnoticed, fence.Unmet, parseNoticed,
			fence.Script{Path: "units.go", Method: fence.EmptiedBodies, Functions: []fence.Function{{Name: "Unit.Plural", Line: 22, EndLine: 27}}}),
		"failed":        failing(10, twoFailures...),
		"failed_hidden": hidden,
		"failed_build": failing(0, fence.Failure{Unit: ".", Why: fence.DidNotBuild, Output: "# example/sizes [example/sizes.test]\n" +
			"./parse.go:14:2: declared and not used: rest\n./parse.go:30:1: missing return\nFAIL\texample/sizes [build failed]\n"}),
		"failed_otherwise": failing(8,
			fence.Failure{Unit: ".", Test: "TestRoundTrip", Why: fence.NeverReported},
			fence.Failure{Unit: ".", Test: "TestHuge", Why: fence.Hung},
			fence.Failure{Unit: ".", Test: "TestNegative", Why: fence.NewlySkipped, Output: "    parse_test.go:50: not supported\n"},
			fence.Failure{Unit: "table", Test: "TestAll", Why: fence.OverLimit, Output: "memory"},
			fence.Failure{Unit: "cmd/sizes", Why: fence.BadExit}),
		"unpackable": {
			Outcome: fence.Unpackable, Changes: scripts, Fence: held, Suite: green,
			Package: fence.PackageFinding{State: fence.Unmet, Command: "go build ./...", Output: "# example/sizes/cmd/table\ncmd/table/main.go:9:12: undefined: sizes.Units\n"},
		},
		"broken_fence": breached([]fence.Change{scripts[0], {Path: "parse_test.go", Status: fence.Modified, Added: 1, Removed: 4}},
			fence.Breach{Path: "parse_test.go", What: "a test was changed"}),
		"statement_edited": breached(scripts, fence.Breach{Path: "statement", What: "the statement was edited during the job"}),
		"prototype_packed": {
			Outcome: fence.PrototypePacked, Changes: scripts, Fence: held,
			Copies: []fence.Copy{{Path: "parse.go", Prototype: "sketch/parse.go", Percent: 94}},
		},
	}
}

// judged returns a running job with one round for each verdict.
func judged(verdicts ...fence.Verdict) record.Record {
	rec := record.New(sampleJob)
	rec.Start = sampleStart()
	for i, verdict := range verdicts {
		n := i + 1
		rec.Rounds = append(rec.Rounds, record.Round{
			Number: n, Outcome: verdict.Outcome, Verdict: &verdict, Commit: commitOf([]string{"c71e2b8", "e5a90d4"}[i%2]),
			Spend: record.Spend{Cost: 0.21 * float64(n), WallClock: time.Duration(n) * 74 * time.Second},
			Account: record.Account{
				Summary:   "Added `Parse`, which splits the unit from the number and looks it up in the table that Format() uses.\n\nFractions are rounded down.",
				Unsettled: []string{"Whether \"1kb\" means 1,000 or 1,024 bytes. I chose 1,000."},
			},
		})
	}
	return rec
}

// ended ends a job after its last round, if it has any.
func ended(rec record.Record, ending record.Ending) record.Record {
	if n := len(rec.Rounds); n > 0 {
		last := &rec.Rounds[n-1]
		last.Last, ending.Spend = true, last.Spend
		if ending.Outcome == fence.Done {
			ending.Delivery = last.Commit
		}
	}
	rec.Ending = &ending
	return rec
}

func sampleRecords() map[string]record.Record {
	verdicts := sampleVerdicts()
	records := map[string]record.Record{"started": judged()}
	for name, verdict := range verdicts {
		records[name] = judged(verdict)
		if verdict.Outcome == fence.Done || verdict.Outcome == fence.Unnoticed || verdict.Outcome == fence.BrokenFence {
			records[name] = ended(records[name], record.Ending{Outcome: verdict.Outcome})
		}
	}
	failed := verdicts["failed"]
	records["done"] = ended(judged(failed, verdicts["done"]), record.Ending{Outcome: fence.Done})

	conflict := judged(failed)
	conflict.Rounds[0].Outcome, conflict.Rounds[0].Verdict, conflict.Rounds[0].Account = record.Conflict, nil, record.Account{}
	conflict.Rounds[0].Conflict = &record.Dispute{Test: "TestParse/kb", Why: "The statement says that kB is 1,000 bytes, and this test wants 1,024."}
	records["conflict"] = ended(conflict, record.Ending{Outcome: record.Conflict})

	addWritRecords(records, verdicts)

	dependency := judged(failed)
	dependency.Rounds[0] = conflict.Rounds[0]
	dependency.Rounds[0].Conflict = &record.Dispute{Test: "TestParse/locale", Why: "Decimal marks differ by language.", Dependency: "golang.org/x/text v0.14.0"}
	records["conflict_dependency"] = ended(dependency, record.Ending{Outcome: record.Conflict})

	ceiling := func(bound record.Bound) record.Ending { return record.Ending{Outcome: record.Ceiling, Bound: bound} }
	records["ceiling_rounds"] = ended(judged(failed, failed), ceiling(record.RoundsBound))
	records["ceiling_rounds"].Start.Writ.Bounds.Rounds = 2
	records["ceiling_repeated_tree"] = ended(judged(verdicts["unpackable"], verdicts["unpackable"]), ceiling(record.RepeatedTree))
	records["ceiling_cost"] = ended(judged(failed), ceiling(record.CostBound))
	records["ceiling_cost"].Ending.Spend.Cost = 5
	records["ceiling_wall_clock"] = ended(judged(), ceiling(record.WallClockBound))
	records["ceiling_wall_clock"].Ending.Spend = record.Spend{Cost: 0.004, WallClock: 30 * time.Minute}

	records["cancelled"] = ended(judged(failed), record.Ending{Outcome: record.Cancelled})
	records["error"] = ended(judged(failed), record.Ending{Outcome: record.Error, Fault: sampleFault()})
	records["no_tests"] = ended(record.New(sampleJob), record.Ending{
		Outcome: fence.Failed, Fault: fault.New("The suite has no tests.").Then("Write one that fails without the work."),
	})
	return records
}

func sampleFault() *fault.Fault {
	return fault.New("The modules that `go.mod` names could not be downloaded.").Then("Check that `go mod download` works on the base.").
		With("go: example/units@v1.4.0: unknown revision v1.4.0\n")
}

func sampleBrief() templates.BriefData {
	start := sampleStart()
	start.Baseline.Excused, start.Baseline.Hidden = []string{"TestLocale"}, 4
	return templates.BriefData{
		Wanted: templates.Wanted{Statement: start.Statement, Writ: start.Writ}, Baseline: start.Baseline, Commands: []string{"go test ./..."},
		GuidanceFile: "AGENTS.md", Guidance: "# Conventions\n\nWrap errors:\n\n```go\nfmt.Errorf(\"parse: %w\", err)\n```\n",
	}
}
