package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/local"
)

// Repository installs a repository's dependencies, runs its tests and packages it, as a job would.
func Repository(ctx context.Context, f *fence.Fence) []Finding {
	baseline, err := f.Survey(ctx)
	if err != nil {
		return []Finding{{Subject: "install", Err: err}}
	}
	findings := []Finding{{Subject: "install", Summary: strings.Join(baseline.Stacks, ", ")}, checkTests(baseline)}
	packed, err := f.PackageBase(ctx)
	if err == nil && packed.State != fence.Met {
		err = fault.New("`%s` fails before any work.", packed.Command).Then("Fix that, or no delivery can be done.").With(packed.Output)
	}
	return append(findings, Finding{Subject: "package", Summary: packed.Command, Err: err})
}

func checkTests(baseline fence.Baseline) Finding {
	finding := Finding{Subject: "tests", Summary: fmt.Sprintf("%d run in the sandbox and none fails", baseline.Tests)}
	if len(baseline.Excused) > 0 {
		finding.Summary += fmt.Sprintf(", but for %d known to", len(baseline.Excused))
	}
	var detail strings.Builder
	for _, failure := range baseline.Failing {
		fmt.Fprintf(&detail, "%s: %s\n%s\n", fence.TestName(failure.Unit, failure.Test), failure.Why, failure.Output)
	}
	switch {
	case len(baseline.Failing) > 0:
		finding.Err = fault.New("Not every test passes in the sandbox, and a job would have to mend these.").
			Then("If they fail for want of something, declare it in `%s`, or name them there under `known_failures`.", config.RepositoryFile).
			With(detail.String())
	case baseline.Tests == 0:
		finding.Err = fault.New("No tests were found.").Then("Add some; a job needs a suite.")
	}
	return finding
}

// Writs checks a repository's writs.
func Writs(ctx context.Context, repository *local.Repository) Finding {
	names, err := repository.CheckWrits(ctx)
	return Finding{Subject: "writs", Summary: cmp.Or(strings.Join(names, ", "), "none, so the built-in one applies"), Err: err}
}
