package templates

import (
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence"
)

// findings is a verdict, with the sums and selections that its wording needs.
type findings struct {
	fence.Verdict
	Failures failures

	Added, Removed int
	Noticed        []fence.Script
	Missed         []fence.Script // blanked, and no test failed
	PartlyMissed   []fence.Script // noticed, but not each of their functions
	NotBlanked     []fence.Script
}

func findingsOf(v *fence.Verdict) *findings {
	if v == nil {
		return nil
	}
	f := &findings{Verdict: *v, Failures: tellingFirst(v.Suite.Failures)}
	for _, change := range v.Changes {
		f.Added += change.Added
		f.Removed += change.Removed
	}
	for _, script := range v.Blanking.Scripts {
		switch {
		case script.Method == fence.NotNeeded || script.Method == fence.Exempt:
			f.NotBlanked = append(f.NotBlanked, script)
		case !script.Noticed:
			f.Missed = append(f.Missed, script)
		default:
			f.Noticed = append(f.Noticed, script)
			if len(script.Unnoticed) > 0 {
				f.PartlyMissed = append(f.PartlyMissed, script)
			}
		}
	}
	return f
}

// HiddenFailed counts the hidden tests that did not pass.
func (f *findings) HiddenFailed() int {
	if f.Suite.Hidden == nil {
		return 0
	}
	return f.Suite.Hidden.Failed
}

// OnlyStatementEdited reports whether a person broke the fence, and not the writer.
func (f *findings) OnlyStatementEdited() bool {
	return len(f.Fence.Breaches) == 1 && f.Fence.Breaches[0].Path == "statement"
}

type failures []fence.Failure

// tellingFirst puts failures with output ahead of those without: one crash
// leaves many tests unreported, and must not be lost behind them.
func tellingFirst(all []fence.Failure) failures {
	silent := func(f fence.Failure) bool { return f.Output == "" }
	telling := func(f fence.Failure) bool { return f.Output != "" }
	return append(slices.DeleteFunc(slices.Clone(all), silent), slices.DeleteFunc(slices.Clone(all), telling)...)
}

// Has reports whether any failure is of this kind.
func (all failures) Has(why fence.Why) bool {
	return slices.ContainsFunc(all, func(f fence.Failure) bool { return f.Why == why })
}

// Tests counts the tests that failed, with their subtests as part of them.
func (all failures) Tests() int {
	tests := map[[2]string]bool{}
	for _, f := range all {
		if name, _, _ := strings.Cut(f.Test, "/"); name != "" {
			tests[[2]string{f.Unit, name}] = true
		}
	}
	return len(tests)
}

// Outputs returns the failures whose output says more than its reason does, each output once.
func (all failures) Outputs() failures {
	var long failures
	seen := map[string]bool{}
	for _, f := range all {
		if seen[f.Output] {
			continue
		}
		seen[f.Output] = true
		why := reason(f.Output)
		_, after, _ := strings.Cut(signal(f.Output), why)
		if why != "" && (reason(after) != "" || len(why) > maxCodeBytes) {
			long = append(long, f)
		}
	}
	return long
}

// Share divides a number of bytes among the first n failures.
func (all failures) Share(bytes, n int) int { return bytes / max(1, min(n, len(all))) }
