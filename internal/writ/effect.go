package writ

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fencepost/fencepost/internal/yamlfile"
)

// withoutEffect finds the settings that are valid, and can change nothing about a job.
func (f *File) withoutEffect() []error {
	w := f.unfilled
	onBound, onInvariant := f.root.At("remedies", "on_bound_breach"), f.root.At("remedies", "on_invariant_breach")
	warnings := slices.Concat(idleRemedy(w.OnBoundBreach, onBound), idleRemedy(w.OnInvariantBreach, onInvariant), f.idleGrants())
	if w.OnBoundBreach.Revert && w.Bounds.Files == 0 && w.Bounds.ChangedLines == 0 {
		warnings = append(warnings, onBound.Get("do").Fault("has no effect: only `bounds.edits` can be reverted, and the other bounds always halt.").
			Then("Set `bounds.edits`, or write `do: halt`."))
	}
	limitsPaths := slices.ContainsFunc(w.Grants, func(g Grant) bool { return g.Action == Edit || g.Action == Read })
	if w.OnInvariantBreach != (Remedy{}) && len(w.Invariants) == 0 && !limitsPaths {
		warnings = append(warnings, onInvariant.KeyFault("has no effect: there is no invariant or `edit` grant to breach.").Then("Add one, or remove the remedy."))
	}
	return warnings
}

func idleRemedy(remedy Remedy, at *yamlfile.Node) (warnings []error) {
	if !remedy.Revert && remedy.Strikes > 0 {
		warnings = append(warnings, at.Get("strikes").KeyFault("has no effect: `halt` ends the job at the first breach.").Then("Write `do: revert`, or remove it."))
	}
	if !remedy.Revert && remedy.InformHolder {
		warnings = append(warnings, at.Get("inform").KeyFault("cannot reach the holder: `halt` leaves it no further round.").Then("Write `do: revert`, or `inform: issuer`."))
	}
	if remedy.Revert && remedy.Strikes == 1 {
		warnings = append(warnings, at.Get("strikes").Fault("is 1, so the first breach halts and nothing is ever reverted.").Then("Raise it, or write `do: halt`."))
	}
	return warnings
}

func (f *File) idleGrants() (warnings []error) {
	grants := f.unfilled.Grants
	var readable []string
	for _, g := range grants {
		if g.Action == Read {
			readable = append(readable, g.Patterns...)
		}
	}
	for i, at := range grantsIn(f.root) {
		g := grants[i]
		if g.Assent && grants.givesFreely(g) {
			warnings = append(warnings, at.Get("requires").KeyFault("has no effect: another grant permits the same with no assent.").Then("Remove one of the two."))
		}
		for j, pattern := range g.Patterns {
			if g.Action == Shell && !g.Assent && pattern != AnyCommand && grants.HasAnyCommand() {
				warnings = append(warnings, at.Get("commands").Children()[j].Fault("has no effect: `*` already grants every command.").Then("Remove one of the two."))
			}
			if g.Action == Edit && len(readable) > 0 && !slices.ContainsFunc(readable, func(read string) bool { return mayOverlap(read, pattern) }) {
				warnings = append(warnings, at.Get("paths").Children()[j].Fault("has no effect: it lies outside the `read` grant, so its files are not in the checkout.").Then("Add it to the `read` grant."))
			}
		}
	}
	return warnings
}

// givesFreely reports whether grants that need no assent plainly cover all of one that does.
func (g Grants) givesFreely(waiting Grant) bool {
	if waiting.Action == OpenPR {
		return slices.ContainsFunc(g, func(other Grant) bool { return other.Action == OpenPR && !other.Assent })
	}
	free, _ := g.Patterns(waiting.Action)
	return !slices.ContainsFunc(waiting.Patterns, func(pattern string) bool {
		return !slices.ContainsFunc(free, func(other string) bool {
			if waiting.Action == Shell {
				return other == pattern || other == AnyCommand
			}
			folder, everything := strings.CutSuffix(strings.TrimSuffix(other, "/*"), "**")
			return other == pattern || everything && (folder == "" || strings.HasSuffix(folder, "/")) && strings.HasPrefix(pattern, folder)
		})
	})
}

// mayOverlap is false only when two patterns start in folders that are apart.
func mayOverlap(a, b string) bool {
	a, _ = doublestar.SplitPattern(a + "/")
	b, _ = doublestar.SplitPattern(b + "/")
	return a == "." || b == "." || strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}
